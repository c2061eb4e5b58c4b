#include "server/search/costs.h"

#include <algorithm>

namespace tuner {

double TimeOrFailed(std::optional<double> time) {
  return time && std::isfinite(*time) ? *time : kFailed;
}

std::vector<float> RankCosts(std::span<const double> times) {
  // The smaller this is, the further the fastest are spread apart.
  constexpr double kEvenness = 0.6;
  std::vector<float> costs(times.size());
  if (times.empty() || times.front() == times.back()) return costs;
  const auto count = static_cast<double>(times.size());
  double mean = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    const auto rank =
        static_cast<double>(std::ranges::lower_bound(times, times[i]) - times.begin());
    costs[i] = static_cast<float>(std::log(rank / count + kEvenness));
    mean += costs[i] / count;
  }
  double variance = 0;
  for (const float cost : costs) variance += (cost - mean) * (cost - mean) / count;
  for (float& cost : costs) cost = static_cast<float>((cost - mean) / std::sqrt(variance));
  return costs;
}

}  // namespace tuner
