#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "server/search/space.h"

namespace tuner {

// Each parameter's name, and an expression for its values.
using ParameterTexts = std::vector<std::pair<std::string, std::string>>;

inline std::shared_ptr<const Space> MakeSpace(const ParameterTexts& parameters,
                                              const std::vector<std::string>& constraints = {}) {
  Scope scope;
  std::vector<Parameter> parsed;
  for (const auto& [name, values] : parameters) {
    scope.variables.push_back(name);
    parsed.push_back({name, Expression(values, {}).EvaluateList()});
  }
  std::vector<Constraint> rules;
  rules.reserve(constraints.size());
  for (const std::string& text : constraints)
    rules.push_back({Expression(text, scope), "<" + text + ">"});
  return std::make_shared<Space>(std::move(parsed), std::move(rules));
}

// One parameter for each letter, all with the same values.
inline ParameterTexts Letters(std::string_view letters, const std::string& values) {
  ParameterTexts parameters;
  for (const char letter : letters) parameters.emplace_back(std::string(1, letter), values);
  return parameters;
}

}  // namespace tuner
