#pragma once

#include <vector>

#include "tuner/v1/program.pb.h"

namespace tuner {

// A header that is handed to hipRTC or NVRTC in memory.
struct StandIn {
  const char* name;
  const char* text;
};

// The headers that a user's .hip or .cu file expects and the run-time compiler lacks: the other
// vendor's, and the small ones of C. None hides a file of `source`.
std::vector<StandIn> StandIns(const v1::SourceTree& source, v1::Backend backend);

}  // namespace tuner
