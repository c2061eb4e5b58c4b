#include "client/exports/m_ranges.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace tuner {
namespace {

// The guess at what a kernel loses where it was not timed: at least this share, and more with the
// logarithm of the distance from where it was.
constexpr double kUntimedLoss = 0.05;
constexpr double kLossByDistance = 0.5;

struct Option {
  double loss;
  int kernel;
};

double LogM(const TunedM& point) { return std::log(static_cast<double>(point.m)); }

Option Fastest(const TunedM& point) {
  const auto best =
      std::ranges::min_element(point.times, {}, [](auto entry) { return entry.second; });
  return {best->second, best->first};
}

// The kernels that won somewhere, by what each would lose at `point`, the largest loss first.
std::vector<Option> OptionsAt(const TunedM& point, const std::map<int, std::vector<double>>& wins) {
  const double best = Fastest(point).loss;
  const double here = LogM(point);
  std::vector<Option> options;
  for (const auto& [kernel, places] : wins) {
    if (const auto timed = point.times.find(kernel); timed != point.times.end()) {
      options.push_back({timed->second / best - 1, kernel});
      continue;
    }
    double distance = HUGE_VAL;
    // A few more rows may need a whole further wave of blocks, and a few less never do.
    for (const double place : places) {
      distance = std::min(distance, place > here ? place - here : 2 * (here - place));
    }
    options.push_back({kUntimedLoss + kLossByDistance * distance, kernel});
  }
  std::ranges::stable_sort(options, std::greater(), &Option::loss);
  return options;
}

}  // namespace

std::vector<MRange> ChooseRanges(const std::vector<TunedM>& points, size_t most) {
  std::map<int, std::vector<double>> wins;
  for (const TunedM& point : points) wins[Fastest(point).kernel].push_back(LogM(point));
  std::vector<std::vector<Option>> options;
  options.reserve(points.size());
  for (const TunedM& point : points) options.push_back(OptionsAt(point, wins));

  // Each round drops the kernel that is missed least. Every octave of M counts the same.
  while (wins.size() > most) {
    std::map<int, double> missed;
    for (const auto& [kernel, places] : wins) missed[kernel] = 0;
    for (size_t i = 0; i < points.size(); ++i) {
      const double span = LogM(points[i]) - (i == 0 ? -1 : LogM(points[i - 1]));
      const auto best = options[i].rbegin();
      missed[best->kernel] += span * (best[1].loss - best->loss);
    }
    const int dropped =
        std::ranges::min_element(missed, {}, [](auto e) { return e.second; })->first;
    wins.erase(dropped);
    for (std::vector<Option>& left : options) {
      std::erase_if(left, [&](const Option& option) { return option.kernel == dropped; });
    }
  }

  std::vector<MRange> ranges;
  for (size_t i = 0; i < points.size(); ++i) {
    const int kernel = options[i].back().kernel;
    if (ranges.empty() || ranges.back().kernel != kernel) {
      ranges.push_back({ranges.empty() ? 1 : ranges.back().last + 1, 0, kernel});
    }
    ranges.back().last = points[i].m;
  }
  // The last point's winner suits its own number of tiles. Further out, the rate of rows decides.
  std::pair<double, int> fastest = {0, 0};
  for (const TunedM& point : points) {
    for (const auto& [kernel, time] : point.times) {
      const double rate = static_cast<double>(point.m) / time;
      if (wins.contains(kernel)) fastest = std::max(fastest, {rate, kernel});
    }
  }
  if (ranges.back().kernel != fastest.second && ranges.back().last < kLargestM) {
    ranges.push_back({ranges.back().last + 1, 0, fastest.second});
  }
  ranges.back().last = kLargestM;
  return ranges;
}

}  // namespace tuner
