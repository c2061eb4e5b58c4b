// Turns a layer's results at many M into a few kernels, each with its ranges of M.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace tuner {

inline constexpr int64_t kLargestM = int64_t{1} << 30;

// What was measured at one M.
struct TunedM {
  int64_t m;
  // Not empty. By the kernels' numbers.
  std::map<int, double> times;
};

struct MRange {
  bool operator==(const MRange&) const = default;

  int64_t first;
  int64_t last;
  int kernel;
};

// `points` are in the order of M. The ranges cover every M up to kLargestM with at most `most`
// kernels. An M that was not tuned goes with the next larger one, whose tiles also hold its rows,
// and one beyond them all gets the kernel that did the most rows in a given time.
std::vector<MRange> ChooseRanges(const std::vector<TunedM>& points, size_t most);

}  // namespace tuner
