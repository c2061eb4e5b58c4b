#include "server/search/encoder.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tuner {
namespace {

// The weights that are expected of each kind of input. A parameter's are for a space with
// kUsualParameters, and those of products, ratios and features are shared among all of the kind.
constexpr float kUsualParameters = 8;
constexpr float kSwitchWeight = 0.34;
constexpr float kIdentityWeight = 0.03;
constexpr float kMagnitudeWeight = 0.6;
constexpr float kProductsWeight = 1.6;
constexpr float kRatiosWeight = 1;
constexpr float kTotalProductWeight = 0.4;
constexpr float kFeaturesWeight = 2.5;
constexpr float kAlignmentWeight = 0.1;

constexpr float kMagnitudeSlopeVariance = 0.6;
constexpr float kFeatureSlopeVariance = 4;
// Hardware favours powers of two, the more so the fewer of a parameter's values are. This is the
// belief about being none, were all values such. Results soon overrule it where it is wrong.
constexpr Input kNoPowerOfTwo = {.weight = 0.12, .slope = 1, .slope_variance = 0.3};

constexpr size_t kMaxFactors = 10;
constexpr size_t kMaxEvaluated = 4096;
// No wave is wider than this, so no greater alignment matters.
constexpr uint64_t kWidestWave = 64;

double Identity(double x) { return x; }
double Logarithm(double x) { return std::log2(x); }
bool IsCount(double x) { return x >= 1 && x < 0x1p63 && x == std::floor(x); }
double NoPowerOfTwo(double x) {
  return IsCount(x) && !std::has_single_bit(static_cast<uint64_t>(x));
}
double Alignment(double x) {
  return IsCount(x) ? std::countr_zero(static_cast<uint64_t>(x) | kWidestWave) : 0;
}

std::vector<float> Map(std::span<const double> numbers, double (*function)(double)) {
  std::vector<float> results(numbers.size());
  std::ranges::transform(numbers, results.begin(), function);
  return results;
}

}  // namespace

Encoder::Encoder(const Space& space, std::vector<Expression> features,
                 std::span<const Config> samples)
    : space_(space), features_(std::move(features)) {
  std::vector<size_t> varying;
  for (size_t p = 0; p < space.parameters().size(); ++p) {
    if (space.parameters()[p].values.size() > 1) varying.push_back(p);
  }
  std::vector<Term> logarithms;
  for (const size_t p : varying) {
    const float weight = std::sqrt(kUsualParameters / varying.size());
    if (auto logarithm = AddParameter(p, weight, samples))
      logarithms.push_back(std::move(*logarithm));
  }
  AddProducts(std::move(logarithms), samples);
  for (size_t f = 0; f < features_.size(); ++f) AddFeature(f, samples);
  if (inputs_.empty()) Add({.categorical = true}, {}, samples);
}

std::optional<Encoder::Term> Encoder::AddParameter(size_t parameter, float weight,
                                                   std::span<const Config> samples) {
  const std::vector<Value>& values = space_.parameters()[parameter].values;
  Term indices{parameter};
  std::vector<double> numbers;
  for (const Value& value : values) {
    indices.values.push_back(static_cast<float>(indices.values.size()));
    if (const std::optional<double> number = ToNumber(value); number && std::isfinite(*number))
      numbers.push_back(*number);
  }
  const bool ordered = numbers.size() == values.size();
  const bool positive = ordered && std::ranges::min(numbers) > 0;
  const bool graded = ordered && values.size() > 2;
  Add({.weight = weight * (graded ? kIdentityWeight : kSwitchWeight), .categorical = true},
      {{indices}}, samples);
  // Among counts, 0 mostly means "none" or "leave it to the compiler", and goes just below 1.
  const bool counts = std::ranges::all_of(numbers, [](double x) { return x == 0 || IsCount(x); });
  if (counts) std::ranges::replace(numbers, 0.0, 0.5);
  const Term magnitudes{parameter, Map(numbers, positive || counts ? Logarithm : Identity)};
  if (graded) {
    Add({.weight = weight * kMagnitudeWeight, .slope_variance = kMagnitudeSlopeVariance},
        {{magnitudes}}, samples);
    const Term odd{parameter, Map(numbers, NoPowerOfTwo)};
    const float share = static_cast<float>(std::ranges::count(odd.values, 1)) / values.size();
    Add({share * weight * kNoPowerOfTwo.weight, share * kNoPowerOfTwo.slope,
         share * kNoPowerOfTwo.slope_variance},
        {{odd}}, samples);
  }
  return positive ? std::optional(magnitudes) : std::nullopt;
}

// Threads a block, work a thread and tile sizes are products or ratios of parameters. Which ones
// is not known, so all pairs are offered.
void Encoder::AddProducts(std::vector<Term> logarithms, std::span<const Config> samples) {
  if (logarithms.size() > 2) Add({kTotalProductWeight}, {logarithms}, samples);
  std::ranges::stable_sort(logarithms, std::greater(),
                           [](const Term& term) { return term.values.size(); });
  const size_t count = std::min(logarithms.size(), kMaxFactors);
  const float pairs = static_cast<float>(count * (count - 1)) / 2;
  for (size_t a = 0; a < count; ++a) {
    Term inverse = logarithms[a];
    for (float& value : inverse.values) value = -value;
    for (size_t b = 0; b < a; ++b) {
      Add({kProductsWeight / pairs}, {{logarithms[a], logarithms[b]}}, samples);
      Add({kRatiosWeight / pairs}, {{inverse, logarithms[b]}}, samples);
    }
  }
}

void Encoder::AddFeature(size_t feature, std::span<const Config> samples) {
  bool positive = true;
  bool counts = true;
  for (const Config& sample : samples) {
    const double value = Features(sample)[feature];
    positive &= value > 0 || std::isnan(value);
    counts &= IsCount(value);
  }
  const float share = 1 / std::sqrt(static_cast<float>(features_.size()));
  Add({.weight = share * kFeaturesWeight, .slope_variance = share * kFeatureSlopeVariance},
      {.feature = feature, .of_feature = positive ? Logarithm : Identity}, samples);
  if (counts)
    Add({share * kAlignmentWeight}, {.feature = feature, .of_feature = Alignment}, samples);
}

void Encoder::Add(const Input& input, Column column, std::span<const Config> samples) {
  if (!input.categorical) {
    float low = HUGE_VALF;
    float high = -HUGE_VALF;
    double sum = 0;
    int count = 0;
    for (const Config& sample : samples) {
      const float value =
          Raw(column, sample, column.of_feature ? Features(sample) : std::span<const double>());
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
      sum += value;
      ++count;
    }
    // Less than this may be rounding, as in a product that a constraint holds constant.
    if (high - low <= 1e-5F * std::max(1.0F, std::abs(high)) || count == 0) return;
    column.centre = static_cast<float>(sum / count);
    column.scale = 1 / (high - low);
  }
  inputs_.push_back(input);
  columns_.push_back(std::move(column));
}

const std::vector<double>& Encoder::Features(const Config& config) {
  if (evaluated_.size() == kMaxEvaluated) evaluated_.clear();
  const auto [entry, is_new] = evaluated_.try_emplace(config);
  if (is_new) {
    const std::vector<Value> values = space_.Values(config);
    for (const Expression& feature : features_)
      entry->second.push_back(feature.TryNumber(values).value_or(NAN));
  }
  return entry->second;
}

float Encoder::Raw(const Column& column, const Config& config, std::span<const double> features) {
  float sum =
      column.of_feature ? static_cast<float>(column.of_feature(features[column.feature])) : 0;
  for (const Term& term : column.terms) sum += term.values[config[term.parameter]];
  return sum;
}

void Encoder::Encode(const Config& config, std::vector<float>& point) {
  const auto features = features_.empty() ? std::span<const double>() : Features(config);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    float value = (Raw(column, config, features) - column.centre) * column.scale;
    // What lies far beyond the samples would swamp the other inputs.
    if (!inputs_[i].categorical) value = std::isnan(value) ? 0 : std::clamp(value, -2.0F, 2.0F);
    point.push_back(value);
  }
}

}  // namespace tuner
