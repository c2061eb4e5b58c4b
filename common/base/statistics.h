#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace tuner {

// `values` is not empty.
inline double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// The standard error of the median, judged from the median deviation so that outliers do not count.
inline double MedianError(std::vector<double> values) {
  const double median = Median(values);
  for (double& value : values) value = std::abs(value - median);
  constexpr double kDeviationsPerMad = 1.4826;
  constexpr double kMedianOverMeanError = 1.2533;
  return kMedianOverMeanError * kDeviationsPerMad * Median(values) /
         std::sqrt(static_cast<double>(values.size()));
}

}  // namespace tuner
