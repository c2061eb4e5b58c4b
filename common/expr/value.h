#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace tuner {

// A parameter's value or an expression's result. Python's True and False are 1 and 0.
using Value = std::variant<int64_t, double, std::string>;

// As a macro's body: a string without quotes, a real always with its point or exponent.
std::string ToString(const Value& value);

}  // namespace tuner
