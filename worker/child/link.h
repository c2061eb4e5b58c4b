#pragma once

#include <chrono>
#include <optional>

#include "tuner/v1/child.pb.h"

namespace tuner {

// A child's end of its connection to the daemon. If the daemon has gone, these end the process.

v1::ChildRequest ReceiveRequest();
bool RequestArrivesWithin(std::chrono::seconds time);
void SendReply(const v1::ChildReply& reply);

}  // namespace tuner
