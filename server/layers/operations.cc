#include "server/layers/operations.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/base/error.h"
#include "common/data/names.h"

namespace tuner::layers {
namespace {

using L = v1::Layer;
using Function = double (*)(double, double);

Operation Arithmetic(int operands, Function function) {
  return {Group::kArithmetic, operands, operands, Kind::kInteger, function};
}

Operation RealFunction(Function function) {
  return {Group::kRealFunction, 1, 1, Kind::kReal, function};
}

}  // namespace

const Operation& OperationOf(L::Op op) {
  static const std::map<L::Op, Operation> kOperations = {
      {L::OP_LOAD, {Group::kSource, 0, 1, Kind::kTruth}},
      {L::OP_REAL, {Group::kSource, 0, 0, Kind::kReal}},
      {L::OP_INTEGER, {Group::kSource, 0, 0, Kind::kInteger}},
      {L::OP_COORDINATE, {Group::kSource, 0, 0, Kind::kInteger}},
      {L::OP_CAST, {Group::kCast, 1, 1, Kind::kTruth}},
      {L::OP_ADD, Arithmetic(2, [](double a, double b) { return a + b; })},
      {L::OP_SUB, Arithmetic(2, [](double a, double b) { return a - b; })},
      {L::OP_MUL, Arithmetic(2, [](double a, double b) { return a * b; })},
      {L::OP_DIV, Arithmetic(2, [](double a, double b) { return a / b; })},
      {L::OP_MIN, Arithmetic(2, [](double a, double b) { return std::min(a, b); })},
      {L::OP_MAX, Arithmetic(2, [](double a, double b) { return std::max(a, b); })},
      {L::OP_POW, Arithmetic(2, [](double a, double b) { return std::pow(a, b); })},
      {L::OP_NEG, Arithmetic(1, [](double a, double) { return -a; })},
      {L::OP_ABS, Arithmetic(1, [](double a, double) { return std::abs(a); })},
      {L::OP_SELECT, {Group::kSelect, 3, 3, Kind::kTruth}},
      {L::OP_EQUAL, {Group::kComparison, 2, 2, Kind::kTruth}},
      {L::OP_LESS, {Group::kComparison, 2, 2, Kind::kTruth}},
      {L::OP_LESS_EQUAL, {Group::kComparison, 2, 2, Kind::kTruth}},
      {L::OP_AND, {Group::kLogic, 2, 2, Kind::kTruth}},
      {L::OP_OR, {Group::kLogic, 2, 2, Kind::kTruth}},
      {L::OP_NOT, {Group::kLogic, 1, 1, Kind::kTruth}},
      {L::OP_EXP, RealFunction([](double a, double) { return std::exp(a); })},
      {L::OP_LOG, RealFunction([](double a, double) { return std::log(a); })},
      {L::OP_SQRT, RealFunction([](double a, double) { return std::sqrt(a); })},
      {L::OP_ERF, RealFunction([](double a, double) { return std::erf(a); })},
      {L::OP_TANH, RealFunction([](double a, double) { return std::tanh(a); })},
      {L::OP_SIGMOID, RealFunction([](double a, double) { return 1 / (1 + std::exp(-a)); })},
      {L::OP_FLOOR, RealFunction([](double a, double) { return std::floor(a); })},
      {L::OP_CEIL, RealFunction([](double a, double) { return std::ceil(a); })},
      {L::OP_SIN, RealFunction([](double a, double) { return std::sin(a); })},
      {L::OP_COS, RealFunction([](double a, double) { return std::cos(a); })},
      {L::OP_ROW_SUM, {Group::kRow, 1, 1, Kind::kInteger}},
      {L::OP_ROW_MEAN, {Group::kRow, 1, 1, Kind::kReal}},
      {L::OP_ROW_MAX, {Group::kRow, 1, 1, Kind::kInteger}},
      {L::OP_ROW_MIN, {Group::kRow, 1, 1, Kind::kInteger}},
      {L::OP_SOFTMAX, {Group::kRow, 1, 1, Kind::kReal}},
      {L::OP_LOG_SOFTMAX, {Group::kRow, 1, 1, Kind::kReal}},
      {L::OP_NORMALIZE, {Group::kRow, 1, 1, Kind::kReal}},
      {L::OP_POOL_MAX, {Group::kPool, 1, 1, Kind::kInteger}},
      {L::OP_POOL_MEAN, {Group::kPool, 1, 1, Kind::kReal}},
      {L::OP_POOL_PADDED_MEAN, {Group::kPool, 1, 1, Kind::kReal}},
      {L::OP_POOL_ARGMAX, {Group::kPool, 2, 2, Kind::kInteger}},
      {L::OP_ATTENTION, {Group::kAttention, 0, 1, Kind::kReal}},
  };
  const auto found = kOperations.find(op);
  if (found == kOperations.end()) {
    throw InputError("a layer has no operation numbered {}", static_cast<int>(op));
  }
  return found->second;
}

Kind KindOf(v1::DataType type) {
  switch (type) {
    case v1::DATA_TYPE_F32:
    case v1::DATA_TYPE_F16:
      return Kind::kReal;
    case v1::DATA_TYPE_I64:
    case v1::DATA_TYPE_I32:
    case v1::DATA_TYPE_I8:
    case v1::DATA_TYPE_U8:
      return Kind::kInteger;
    case v1::DATA_TYPE_BOOL:
      return Kind::kTruth;
    default:
      throw InputError("a layer's types are f32, f16, i64, i32, i8, u8 and bool, not {}",
                       Name(type));
  }
}

bool IsRowTotal(L::Op op) { return op >= L::OP_ROW_SUM && op <= L::OP_ROW_MIN; }

}  // namespace tuner::layers
