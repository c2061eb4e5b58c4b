#include "server/search/untried.h"

namespace tuner {

std::optional<Config> Untried::TakeNext() {
  while (const Config* config = cursor_.Next()) {
    if (taken_.insert(*config).second) return *config;
  }
  return std::nullopt;
}

std::optional<Config> Untried::TakeRandom(Rng& rng) {
  constexpr int kDraws = 32;
  for (int draw = 0; draw < kDraws; ++draw) {
    Config config = space_->Sample(rng);
    if (taken_.insert(config).second) return config;
  }
  // Nearly all are taken, and only enumeration can tell when the last one is.
  return TakeNext();
}

}  // namespace tuner
