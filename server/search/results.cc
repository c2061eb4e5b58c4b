#include "server/search/results.h"

#include <algorithm>
#include <set>

namespace tuner {

void Results::Record(const Config& config, double time) {
  const auto [found, is_new] = index_.try_emplace(config, entries_.size());
  const size_t index = found->second;
  if (is_new) {
    entries_.push_back({config, time});
  } else {
    entries_[index].time = time;
    std::erase(by_time_, index);
  }
  by_time_.insert(
      std::ranges::upper_bound(by_time_, time, {}, [&](size_t i) { return entries_[i].time; }),
      index);
}

std::vector<const Results::Entry*> Results::Select(size_t limit, Rng& rng) const {
  std::set<size_t> chosen(by_time_.begin(), by_time_.begin() + std::min(size(), limit * 2 / 5));
  for (size_t i = size(); i > 0 && chosen.size() < limit * 7 / 10; --i) chosen.insert(i - 1);
  while (chosen.size() < std::min(size(), limit)) chosen.insert(RandomIndex(rng, size()));
  std::vector<const Entry*> selection;
  selection.reserve(chosen.size());
  for (const size_t i : chosen) selection.push_back(&entries_[i]);
  std::ranges::stable_sort(selection, {}, &Entry::time);
  return selection;
}

}  // namespace tuner
