#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tuner/v1/status.pb.h"

namespace tuner {

// Enumerators as users see and type them: "memory_fault", "f32", "hip", "paused", "cold".
std::string Name(v1::Outcome outcome);
std::string Name(v1::DataType type);
std::string Name(v1::Backend backend);
std::string Name(v1::State state);
std::string Name(v1::Timing timing);
std::string Name(v1::SearchPolicy policy);

// "BLOCK=128 ITEMS=2".
std::string Describe(const v1::Configuration& config);

// A back end, and optionally one of its devices: "hip" or "hip:1".
struct DeviceSelector {
  // Throws InputError.
  static DeviceSelector Parse(std::string_view text);
  bool Matches(std::string_view device_id) const;

  v1::Backend backend;
  std::optional<int> index;
};

}  // namespace tuner
