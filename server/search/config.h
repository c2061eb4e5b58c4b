#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "common/expr/value.h"

namespace tuner {

using Rng = std::mt19937_64;

// One point of a Space: for each parameter in order, the index of its value.
using Config = std::vector<uint32_t>;

struct Parameter {
  std::string name;
  std::vector<Value> values;
};

struct ConfigHash {
  size_t operator()(const Config& config) const {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(config.data()), config.size() * sizeof(uint32_t)});
  }
};

// Nothing for a string.
inline std::optional<double> ToNumber(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

// A random index below `count`. Unlike the standard distributions, it is the same everywhere.
inline size_t RandomIndex(Rng& rng, size_t count) { return rng() % count; }

}  // namespace tuner
