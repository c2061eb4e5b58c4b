#include "server/tasks/formulas.h"

#include <algorithm>

#include "common/data/elements.h"

namespace tuner {

Formula::Formula(const v1::Formula& formula, const Scope& scope)
    : where_(formula.where()),
      expression_(At(where_, [&] { return Expression(formula.text(), scope); })) {}

Value Formula::Evaluate(std::span<const Value> variables) const {
  return At(where_, [&] { return expression_.Evaluate(variables); });
}

double Formula::Number(std::span<const Value> variables) const {
  return At(where_, [&] { return expression_.EvaluateNumber(variables); });
}

int64_t Formula::Integer(int64_t least, int64_t most, std::span<const Value> variables) const {
  return At(where_, [&] {
    const int64_t value = expression_.EvaluateInteger(variables);
    if (value < least || value > most) {
      throw InputError("\"{}\" is {}, and must be from {} to {}", expression_.text(), value, least,
                       most);
    }
    return value;
  });
}

std::string Formula::Element(v1::DataType type, std::span<const Value> variables) const {
  return At(where_, [&] {
    const Value value = expression_.Evaluate(variables);
    if (const auto* integer = std::get_if<int64_t>(&value)) return EncodeElement(type, *integer);
    if (const auto* real = std::get_if<double>(&value)) return EncodeElement(type, *real);
    throw InputError("\"{}\" is text, and must be a number", expression_.text());
  });
}

Value ToValue(const v1::Scalar& scalar) {
  if (scalar.has_integer()) return scalar.integer();
  if (scalar.has_real()) return scalar.real();
  return scalar.text();
}

v1::Scalar ToScalar(const Value& value) {
  v1::Scalar scalar;
  if (const auto* integer = std::get_if<int64_t>(&value)) scalar.set_integer(*integer);
  if (const auto* real = std::get_if<double>(&value)) scalar.set_real(*real);
  if (const auto* text = std::get_if<std::string>(&value)) scalar.set_text(*text);
  return scalar;
}

v1::Configuration ToConfiguration(const std::string& family, const Space& space,
                                  const Config& config) {
  v1::Configuration configuration;
  configuration.set_family(family);
  for (size_t i = 0; i < config.size(); ++i) {
    v1::Configuration::Setting& setting = *configuration.add_settings();
    setting.set_name(space.parameters()[i].name);
    *setting.mutable_value() = ToScalar(space.parameters()[i].values[config[i]]);
  }
  return configuration;
}

std::optional<Config> FindConfig(const Space& space, const v1::Configuration& configuration) {
  if (std::cmp_not_equal(configuration.settings_size(), space.parameters().size()))
    return std::nullopt;
  std::vector<Value> values;
  // By name, since a records file may list them in any order.
  for (const auto& parameter : space.parameters()) {
    const auto setting = std::ranges::find(configuration.settings(), parameter.name,
                                           &v1::Configuration::Setting::name);
    if (setting == configuration.settings().end()) return std::nullopt;
    values.push_back(ToValue(setting->value()));
  }
  std::optional<Config> config = space.Find(values);
  return config && space.Contains(*config) ? config : std::nullopt;
}

}  // namespace tuner
