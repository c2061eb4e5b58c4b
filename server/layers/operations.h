// What each of a layer's operations takes and gives.
#pragma once

#include <cstdint>

#include "tuner/v1/layer.pb.h"

namespace tuner::layers {

// In the order in which they widen.
enum class Kind : uint8_t { kTruth, kInteger, kReal };

enum class Group : uint8_t {
  // Loads, constants and coordinates.
  kSource,
  // Its result is of one kind with its operands, and at least an integer.
  kArithmetic,
  kComparison,
  kLogic,
  kRealFunction,
  kCast,
  kSelect,
  kRow,
  kPool,
  kAttention,
};

struct Operation {
  Group group;
  int least_operands;
  int most_operands;
  // The least kind of its result.
  Kind kind;
  // Of arithmetic and real functions, on the host.
  double (*function)(double, double) = nullptr;
};

// These throw InputError for what a layer cannot have.
const Operation& OperationOf(v1::Layer::Op op);
Kind KindOf(v1::DataType type);

// Whether it gives a whole row one value.
bool IsRowTotal(v1::Layer::Op op);

}  // namespace tuner::layers
