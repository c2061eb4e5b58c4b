// Timing a package that has already run once. All times are in microseconds.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/model_commands.h"
#include "common/package/instance.h"

namespace tuner {

struct RunTimes {
  double mean = 0;
  double median = 0;
  double max = 0;
  double min = 0;
  double deviation = 0;
};

RunTimes TimeRuns(Device& device, Instance& instance, std::span<const std::string_view> inputs,
                  const RunOptions& run);

struct LayerTime {
  std::string name;
  uint32_t steps = 0;
  double time = 0;
};

// The slowest first. Each step is timed between events of its own, which also keep it from
// overlapping its neighbours, so the sum is more than a run takes.
std::vector<LayerTime> ProfileLayers(Device& device, Instance& instance);

}  // namespace tuner
