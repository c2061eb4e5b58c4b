#pragma once

#include <memory>
#include <optional>
#include <unordered_set>

#include "server/search/space.h"

namespace tuner {

// The valid configurations of a space that have not been taken.
class Untried {
 public:
  explicit Untried(std::shared_ptr<const Space> space)
      : space_(std::move(space)), cursor_(*space_) {}

  bool Has(const Config& valid) const { return !taken_.contains(valid); }
  size_t taken() const { return taken_.size(); }
  void Take(const Config& config) { taken_.insert(config); }

  // These take one, or return nothing if none is left.
  std::optional<Config> TakeNext();
  std::optional<Config> TakeRandom(Rng& rng);

 private:
  std::shared_ptr<const Space> space_;
  Space::Cursor cursor_;
  std::unordered_set<Config, ConfigHash> taken_;
};

}  // namespace tuner
