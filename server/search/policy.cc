#include "server/search/policy.h"

#include "server/search/model_policy.h"
#include "server/search/untried.h"

namespace tuner {
namespace {

// Random or exhaustive search, which results do not change.
class BlindPolicy : public Policy {
 public:
  BlindPolicy(std::shared_ptr<const Space> space, const PolicyOptions& options)
      : untried_(std::move(space)),
        in_order_(options.kind == PolicyKind::kExhaustive),
        rng_(options.seed) {}

  std::optional<Config> Propose() override {
    return in_order_ ? untried_.TakeNext() : untried_.TakeRandom(rng_);
  }
  void Claim(const Config& config) override { untried_.Take(config); }
  void Observe(const Config& config, const Observation&) override { untried_.Take(config); }
  void Advise(const std::string&, const History&) override {}

 private:
  Untried untried_;
  bool in_order_;
  Rng rng_;
};

}  // namespace

std::unique_ptr<Policy> MakePolicy(std::shared_ptr<const Space> space, PolicyOptions options) {
  if (options.kind == PolicyKind::kModel)
    return std::make_unique<ModelPolicy>(std::move(space), std::move(options));
  return std::make_unique<BlindPolicy>(std::move(space), options);
}

}  // namespace tuner
