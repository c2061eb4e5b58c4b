#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/base/error.h"
#include "common/expr/expression.h"
#include "server/search/space.h"
#include "tuner/v1/status.pb.h"

namespace tuner {

// Calls `function`, and puts `where` before the text of any InputError.
template <typename Function>
auto At(const std::string& where, Function function) {
  try {
    return function();
  } catch (const InputError& error) {
    throw InputError("{}: {}", where, error.what());
  }
}

// One of a job's expressions. Its errors name its file and line.
class Formula {
 public:
  Formula(const v1::Formula& formula, const Scope& scope);

  Value Evaluate(std::span<const Value> variables = {}) const;
  double Number(std::span<const Value> variables = {}) const;
  // A whole number from `least` to `most`.
  int64_t Integer(int64_t least, int64_t most, std::span<const Value> variables = {}) const;
  // The bytes of the result as one element of `type`.
  std::string Element(v1::DataType type, std::span<const Value> variables = {}) const;

  const Expression& expression() const { return expression_; }

 private:
  std::string where_;
  Expression expression_;
};

Value ToValue(const v1::Scalar& scalar);
v1::Scalar ToScalar(const Value& value);

v1::Configuration ToConfiguration(const std::string& family, const Space& space,
                                  const Config& config);
// Nothing if it is not a point of `space`.
std::optional<Config> FindConfig(const Space& space, const v1::Configuration& configuration);

}  // namespace tuner
