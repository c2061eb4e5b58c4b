#include "client/formats/gemm_log_tally.h"

#include <algorithm>
#include <cctype>
#include <span>

#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// The most tasks that a job may have.
constexpr size_t kMaxShapes = 20'000;
// Every status of the job carries the list.
constexpr size_t kMaxDamaged = 500;
constexpr size_t kMaxSkipped = 1000;
constexpr size_t kMaxValidators = 32;

// A layer that came with several M is tuned with M open, so that what was measured is what a header
// ships, and one binary serves them all.
void OpenM(v1::JobSpec& spec) {
  std::unordered_map<std::string, std::vector<v1::Gemm*>> layers;
  for (v1::Work& work : *spec.mutable_work()) {
    v1::Gemm layer = work.gemm();
    if (layer.batch() > 1 || layer.a().column_major()) continue;
    layer.clear_m();
    layers[work.library() + layer.SerializeAsString()].push_back(work.mutable_gemm());
  }
  for (const auto& [layer, gemms] : layers) {
    for (v1::Gemm* gemm : gemms) gemm->set_open_m(gemms.size() > 1);
  }
}

}  // namespace

void GemmTally::Add(Place place, const LoggedCall& logged, double calls) {
  const double flops = logged.call.Flops();
  if (calls == 0) return;
  if (!logged.untunable.empty()) {
    return Skip(place, logged.untunable, logged.untunable, calls, calls * flops);
  }
  try {
    const std::string key = std::string(logged.library) + ToGemm(logged.call).SerializeAsString();
    shapes_.try_emplace(key, Shape{shapes_.size(), place, logged.library, flops})
        .first->second.calls += calls;
  } catch (const InputError& error) {
    Skip(place, error.what(), error.what(), calls, calls * flops);
  }
}

void GemmTally::SkipDamaged(Place place, std::string_view text, std::string_view reason,
                            double lines) {
  constexpr std::string_view kRest = "this and later lines are cut short or mixed with others";
  const bool room = skipped_.size() < kMaxDamaged;
  Skip(place, room ? text : kRest, room ? reason : kRest, lines, 0);
}

void GemmTally::Skip(Place place, std::string_view key, std::string_view reason, double calls,
                     double flops) {
  if (skipped_.size() >= kMaxSkipped - 2 && !skipped_by_key_.contains(key)) {
    key = reason = "this and later lines cannot be tuned, for further reasons";
  }
  const auto [entry, is_new] = skipped_by_key_.emplace(key, skipped_.size());
  if (is_new) skipped_.push_back({place, ValidUtf8(reason.substr(0, 200))});
  skipped_[entry->second].calls += calls;
  skipped_[entry->second].flops += flops;
}

void GemmTally::AddValidator(std::string_view validator) {
  if (validator.empty() || validators_.size() == kMaxValidators) return;
  const std::string_view key = validator.substr(0, validator.find(',') + 1);
  const auto known = std::ranges::find_if(
      validators_, [&](const std::string& other) { return other.starts_with(key); });
  if (known == validators_.end()) {
    validators_.emplace_back(validator);
  } else if (*known != validator && std::isupper(static_cast<unsigned char>(key[0])) != 0) {
    throw InputError("the files have both Validator,{} and Validator,{}; tune each apart", *known,
                     validator);
  }
}

v1::JobSpec GemmTally::Finish() {
  std::vector<const std::pair<const std::string, Shape>*> shapes;
  shapes.reserve(shapes_.size());
  for (const auto& shape : shapes_) shapes.push_back(&shape);
  if (shapes.size() > kMaxShapes) {
    std::ranges::sort(shapes, {}, [](const auto* shape) {
      return std::pair(-shape->second.calls * shape->second.flops, shape->second.order);
    });
    const std::string reason = fmt::format("a job has only the {} heaviest shapes", kMaxShapes);
    for (const auto* light : std::span(shapes).subspan(kMaxShapes)) {
      const Shape& shape = light->second;
      Skip(shape.place, reason, reason, shape.calls, shape.calls * shape.flops);
    }
    shapes.resize(kMaxShapes);
  }
  std::ranges::sort(shapes, {}, [](const auto* shape) { return shape->second.order; });

  v1::JobSpec spec;
  for (const auto* entry : shapes) {
    const auto& [key, shape] = *entry;
    v1::Work& work = *spec.add_work();
    work.mutable_gemm()->ParseFromString(key.substr(shape.library.size()));
    work.set_library(std::string(shape.library));
    work.set_weight(shape.calls);
    work.set_where(Where(*shape.place.path, shape.place.line));
  }
  OpenM(spec);
  for (const Skipped& skipped : skipped_) {
    v1::Skipped& listed = *spec.add_skipped();
    listed.set_where(Where(*skipped.place.path, skipped.place.line));
    listed.set_reason(skipped.calls > 1
                          ? fmt::format("{} ({:.0f} calls)", skipped.reason, skipped.calls)
                          : skipped.reason);
    listed.set_flops(skipped.flops);
  }
  spec.mutable_options()->mutable_validators()->Assign(validators_.begin(), validators_.end());
  return spec;
}

}  // namespace tuner
