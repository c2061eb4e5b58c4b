#pragma once

#include <cstdint>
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

// A random index below `count`. Unlike the standard distributions, it is the same everywhere.
inline size_t RandomIndex(Rng& rng, size_t count) { return rng() % count; }

}  // namespace tuner
