#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "server/search/input.h"
#include "server/search/space.h"

namespace tuner {

// Turns configurations into the cost model's inputs: the parameters, quantities derived from
// their values, and the task's own features. It never looks at a name.
class Encoder {
 public:
  // `space` must outlive it. `samples` are typical configurations, which set the inputs' scales.
  Encoder(const Space& space, std::vector<Expression> features, std::span<const Config> samples);

  // There is at least one.
  const std::vector<Input>& inputs() const { return inputs_; }

  // Appends one value for each input.
  void Encode(const Config& config, std::vector<float>& point);

 private:
  // A function of one parameter, by the index of its value.
  struct Term {
    size_t parameter;
    std::vector<float> values;
  };
  // An input that is a sum of terms, and of a function of a feature if it has one.
  struct Column {
    std::vector<Term> terms;
    size_t feature = 0;
    double (*of_feature)(double) = nullptr;
    float centre = 0;
    float scale = 1;
  };

  // Returns the logarithms of its values, if they are all positive.
  std::optional<Term> AddParameter(size_t parameter, float weight, std::span<const Config> samples);
  void AddProducts(std::vector<Term> logarithms, std::span<const Config> samples);
  void AddFeature(size_t feature, std::span<const Config> samples);
  void Add(const Input& input, Column column, std::span<const Config> samples);

  const std::vector<double>& Features(const Config& config);
  static float Raw(const Column& column, const Config& config, std::span<const double> features);

  const Space& space_;
  std::vector<Expression> features_;
  std::vector<Input> inputs_;
  std::vector<Column> columns_;
  // A feature may be a whole analytical model, and the same configurations keep coming back.
  std::unordered_map<Config, std::vector<double>, ConfigHash> evaluated_;
};

}  // namespace tuner
