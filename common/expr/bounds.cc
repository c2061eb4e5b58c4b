#include "common/expr/bounds.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "common/expr/functions.h"

namespace tuner {
namespace expr {
namespace {

using enum Operator;

// From here on a double no longer holds every integer.
constexpr double kExactLimit = 0x1p53;

constexpr Interval kFalse{0, 0, 1};
constexpr Interval kTrue{1, 1, 1};
constexpr Interval kEither{0, 1, 1};

// Moves an end outwards where it may have been rounded.
Interval Between(double low, double high, int64_t factor = 0) {
  if (std::abs(low) >= kExactLimit) low -= std::abs(low) * 1e-12;
  if (std::abs(high) >= kExactLimit) high += std::abs(high) * 1e-12;
  const Interval interval{low, high, factor};
  return interval.known() ? interval : Interval{};
}

Interval Point(Datum value) {
  if (!value.numeric()) return {};
  const bool has_factor = value.kind == Datum::kInteger && value.integer != INT64_MIN;
  return Between(value.number(), value.number(),
                 has_factor ? std::max<int64_t>(std::abs(value.integer), 1) : 0);
}

int64_t CommonFactor(Interval a, Interval b) {
  return a.factor > 0 && b.factor > 0 ? std::gcd(a.factor, b.factor) : 0;
}

Interval Either(Interval a, Interval b) {
  return Between(std::min(a.low, b.low), std::max(a.high, b.high), CommonFactor(a, b));
}

bool IsTrue(Interval a) { return a.low > 0 || a.high < 0; }
bool IsFalse(Interval a) { return a.low == 0 && a.high == 0; }
Interval Decide(bool surely, bool surely_not) {
  return surely ? kTrue : surely_not ? kFalse : kEither;
}
Interval Negate(Interval a) { return Decide(IsFalse(a), IsTrue(a)); }

// Whether `fixed` is one number, which no value of `other` divides.
bool Indivisible(Interval fixed, Interval other) {
  return fixed.low == fixed.high && other.factor > 1 &&
         static_cast<int64_t>(fixed.low) % other.factor != 0;
}

// For a function that is monotonic in each argument.
template <typename Function>
Interval Corners(Interval a, Interval b, int64_t factor, Function function) {
  const auto [low, high] = std::minmax({function(a.low, b.low), function(a.low, b.high),
                                        function(a.high, b.low), function(a.high, b.high)});
  return Between(low, high, factor);
}

Interval Combine(Operator op, Interval a, Interval b) {
  if (!a.known() || !b.known()) return {};
  int64_t factor = 0;
  switch (op) {
    case kAdd:
      return Between(a.low + b.low, a.high + b.high, CommonFactor(a, b));
    case kSubtract:
      return Between(a.low - b.high, a.high - b.low, CommonFactor(a, b));
    case kMultiply:
      if (__builtin_mul_overflow(a.factor, b.factor, &factor)) factor = 1;
      return Corners(a, b, factor, std::multiplies());
    case kDivide:
      return IsTrue(b) ? Corners(a, b, 0, std::divides()) : Interval{};
    case kFloorDivide: {
      const Interval quotient = Combine(kDivide, a, b);
      // A real quotient may have been rounded up to a whole number.
      const bool exact = CommonFactor(a, b) > 0 && std::max(-a.low, a.high) < kExactLimit;
      return Between(std::floor(quotient.low) - !exact, std::floor(quotient.high), exact);
    }
    case kModulo:
      if (b.low <= 0) return {};
      if (a.low >= 0 && a.high < b.low) return {a.low, a.high, b.factor > 0 ? a.factor : 0};
      return {Indivisible(a, b) ? 1.0 : 0.0, b.high, CommonFactor(a, b)};
    case kPower: {
      if (a.low < 1) return {};
      const Interval power = Corners(a, b, 0, [](double x, double y) { return std::pow(x, y); });
      // std::pow need not round correctly.
      return Between(power.low * (1 - 1e-12), power.high * (1 + 1e-12));
    }
    case kEqual:
      return Decide(a.low == b.high && a.high == b.low,
                    a.high < b.low || b.high < a.low || Indivisible(a, b) || Indivisible(b, a));
    case kNotEqual:
      return Negate(Combine(kEqual, a, b));
    case kLess:
      return Decide(a.high < b.low, a.low >= b.high);
    case kLessEqual:
      return Negate(Combine(kLess, b, a));
    case kGreater:
      return Combine(kLess, b, a);
    case kGreaterEqual:
      return Negate(Combine(kLess, a, b));
    default:
      return {};
  }
}

// The function called `name` of a list, given its value so far and the next element.
Interval Fold(std::string_view name, Interval a, Interval b) {
  if (name == "sum") return Combine(kAdd, a, b);
  if (name == "prod") return Combine(kMultiply, a, b);
  if (!a.known() || !b.known()) return {};
  if (name == "min") return {std::min(a.low, b.low), std::min(a.high, b.high), CommonFactor(a, b)};
  if (name == "max") return {std::max(a.low, b.low), std::max(a.high, b.high), CommonFactor(a, b)};
  return {};
}

Interval BoundCall(const Node& node, Frame& frame, std::span<const Interval* const> open) {
  const std::string_view name = node.function->name;
  std::span<const Node> items = node.children;
  if (items.size() == 1 && items[0].kind == Node::kList) items = items[0].children;
  Interval a = Bound(items[0], frame, open);
  for (const Node& item : items.subspan(1)) a = Fold(name, a, Bound(item, frame, open));
  if (name == "min" || name == "max" || name == "sum" || name == "prod") return a;
  if (name == "ceil" || name == "floor" || name == "int" || name == "round") {
    return Between(std::floor(a.low), std::ceil(a.high), 1);
  }
  if (name == "abs")
    return Between(std::max({0.0, a.low, -a.high}), std::max(a.high, -a.low), a.factor);
  return {};
}

}  // namespace

Interval Bound(const Node& node, Frame& frame, std::span<const Interval* const> open) {
  if (std::none_of(node.variables.rbegin(), node.variables.rend(),
                   [&](int i) { return open[i]; })) {
    return Point(Evaluate(node, frame));
  }
  const auto child = [&](int i) { return Bound(node.children[i], frame, open); };
  switch (node.kind) {
    case Node::kVariable:
      return *open[node.slot];
    case Node::kBinary:
      return Combine(node.op, child(0), child(1));
    case Node::kNot:
      return Negate(child(0));
    case Node::kAnd: {
      const Interval first = child(0);
      if (IsFalse(first) || !first.known()) return first;
      return IsTrue(first) ? child(1) : Either({0, 0, first.factor}, child(1));
    }
    case Node::kOr: {
      const Interval first = child(0);
      if (IsTrue(first)) return first;
      return IsFalse(first) ? child(1) : Either(first, child(1));
    }
    case Node::kIf: {
      const Interval condition = child(0);
      if (IsTrue(condition)) return child(1);
      return IsFalse(condition) ? child(2) : Either(child(1), child(2));
    }
    case Node::kCall:
      return BoundCall(node, frame, open);
    default:
      return {};
  }
}

}  // namespace expr

Interval Interval::Around(std::span<const Value> values) {
  std::optional<Interval> all;
  for (const Value& value : values) {
    const Interval one = expr::Point(expr::Datum::View(value));
    all = all ? expr::Either(*all, one) : one;
  }
  return all.value_or(Interval{});
}

}  // namespace tuner
