#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tuner/v1/status.pb.h"

// Figures as people read them. What is absent, or a time of 0, is empty. Names are not yet
// printable.
namespace tuner {

// "17.2 us", "1.25 ms".
std::string FormatTime(std::optional<double> microseconds);
// "4.2 s", "3 min 05 s".
std::string FormatDuration(double seconds);
// Three digits or all of the whole part: "0.512", "41.0", "18234".
std::string FormatFigure(std::optional<double> figure);
// "2.38x".
std::string FormatSpeedup(std::optional<double> speedup);
// "1 trial", "2 trials".
std::string Count(uint64_t count, std::string_view noun);

// "2 memory_fault, 1 timeout", the commonest first.
std::string DescribeFailures(const v1::TaskStatus& task);
std::string DescribeFailures(const v1::JobStatus& job);

// "AMD Instinct MI300X (gfx942, 304 compute units)".
std::string DescribeDevice(const v1::DeviceProfile& profile);
// "timed cold on DEVICE, with TOOLCHAIN", of a task that has a device.
std::string DescribeConditions(const v1::TaskStatus& task);
// "job 7 (scale.yaml) running: 20 trials in 4.2 s, 1 of 3 tasks done".
std::string DescribeJob(const v1::JobStatus& job);

}  // namespace tuner
