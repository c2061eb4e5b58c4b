#include "server/layers/ranges.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

namespace tuner::layers {
namespace {

using L = v1::Layer;

// Some units in the last place of fp32, which is what the chips' functions promise.
constexpr double kRounding = 5e-7;
constexpr double kHalfRounding = 0x1p-10;
constexpr double kLargestHalf = 65504;

double Size(const Range& r) { return std::max(std::abs(r.low), std::abs(r.high)); }
bool IsFinite(const Range& r) { return Size(r) <= FLT_MAX; }

Range Join(const Range& a, const Range& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high), std::max(a.error, b.error)};
}

// The functions are monotonic on either side of 0. The last point is rarely a whole number, which
// matters for an exponent.
std::vector<double> Corners(const Range& r) {
  return {r.low, r.high, std::clamp(0.0, r.low, r.high),
          IsFinite(r) ? std::lerp(r.low, r.high, 0.37) : r.high};
}

// Nothing if the function makes a NaN, or an infinity of finite numbers.
std::optional<Range> Apply(double (*function)(double, double), const Range& a, const Range& b,
                           bool same) {
  Range result{HUGE_VAL, -HUGE_VAL};
  for (const double x : Corners(a)) {
    for (const double y : same ? std::vector{x} : Corners(b)) {
      const double value = function(x, y);
      if (std::isnan(value)) return std::nullopt;
      if (std::abs(value) > FLT_MAX && std::isfinite(x) && std::isfinite(y)) return std::nullopt;
      result = Join(result, {value, value});
      const double error = std::abs(function(x + a.error, y) - value) +
                           std::abs(function(x, y + b.error) - value) + kRounding * std::abs(value);
      if (std::isfinite(error)) result.error = std::max(result.error, error);
    }
  }
  return result;
}

// Nothing if it overflows.
std::optional<Range> Narrow(Range r, v1::DataType type) {
  const auto whole = [&](double low, double high) {
    const bool fits = r.low >= low && r.high <= high;
    return fits ? Range{std::trunc(r.low), std::trunc(r.high)} : Range{low, high};
  };
  switch (type) {
    case v1::DATA_TYPE_F16:
      if (IsFinite(r) && Size(r) > kLargestHalf) return std::nullopt;
      return r;
    case v1::DATA_TYPE_I64:
      return whole(-0x1p63, 0x1p63);
    case v1::DATA_TYPE_I32:
      return whole(INT32_MIN, INT32_MAX);
    case v1::DATA_TYPE_I8:
      return whole(INT8_MIN, INT8_MAX);
    case v1::DATA_TYPE_U8:
      return whole(0, UINT8_MAX);
    case v1::DATA_TYPE_BOOL:
      return Range{0, 1};
    default:
      return r;
  }
}

// Follows the ranges of one choice of inputs through the nodes.
class Propagation {
 public:
  Propagation(const Analysis& a, const std::vector<Range>& inputs) : a_(a), inputs_(inputs) {
    for (int n = 0; n < a.layer.nodes_size(); ++n) {
      const bool used = a.nodes[n].outer || a.nodes[n].inner;
      nodes_.push_back(used ? Settle(Of(a.layer.nodes(n), a.nodes[n].kind)) : Range{});
    }
    for (const L::Output& output : a.layer.outputs()) {
      outputs.push_back(Settle(Narrow(nodes_[output.node()], output.view().type())));
      if (!IsFinite(outputs.back())) ++troubles;
    }
  }

  std::vector<Range> outputs;
  int troubles = 0;

 private:
  // Goes on from a harmless range, so that troubles further on are counted apart.
  Range Settle(const std::optional<Range>& range) {
    if (range) return *range;
    ++troubles;
    return {1, 2, 1e-4};
  }

  std::optional<Range> Of(const L::Node& node, Kind kind) const {
    const Operation& operation = OperationOf(node.op());
    const auto operand = [&](int i) {
      return i < node.operands_size() ? nodes_[node.operands(i)] : Range{};
    };
    const Range x = operand(0);
    switch (operation.group) {
      case Group::kSource:
        return OfSource(node, kind);
      case Group::kComparison:
      case Group::kLogic:
        return Range{0, 1};
      case Group::kSelect:
        return Join(operand(1), operand(2));
      case Group::kCast: {
        const bool rounds = node.type() == v1::DATA_TYPE_F16 && x.error > 0 && IsFinite(x);
        return Narrow({x.low, x.high, x.error + (rounds ? kHalfRounding * Size(x) : 0)},
                      node.type());
      }
      case Group::kRow:
        return OfRow(node, x);
      case Group::kPool:
        return OfPool(node.op(), operand(node.operands_size() - 1));
      case Group::kAttention:
        return OfAttention(x);
      default:
        break;
    }
    if (node.op() == L::OP_SIN || node.op() == L::OP_COS) return Range{-1, 1, x.error + kRounding};
    const bool same = node.operands_size() == 2 && node.operands(0) == node.operands(1);
    std::optional<Range> result = Apply(operation.function, x, operand(1), same);
    if (!result) return std::nullopt;
    if (node.op() == L::OP_FLOOR || node.op() == L::OP_CEIL) result->error = 0;
    return kind == Kind::kInteger ? Narrow(*result, v1::DATA_TYPE_I64) : result;
  }

  std::optional<Range> OfSource(const L::Node& node, Kind kind) const {
    const double constant = kind == Kind::kReal ? node.real() : static_cast<double>(node.integer());
    if (std::isnan(constant)) return std::nullopt;
    if (node.op() == L::OP_COORDINATE)
      return Range{0, static_cast<double>(a_.layer.sizes(node.integer()))};
    if (node.op() != L::OP_LOAD) return Range{constant, constant};
    const Range& range = inputs_[node.input()];
    return a_.layer.inputs(node.input()).bounds().empty() ? range
                                                          : Join(range, {constant, constant});
  }

  // Of a mean of `count` values, summed in any order.
  static double MeanError(const Range& x, double count) {
    return x.error + kRounding * Size(x) * (1 + std::sqrt(count) / 4);
  }

  std::optional<Range> OfRow(const L::Node& node, const Range& x) const {
    if (node.op() == L::OP_ROW_MAX || node.op() == L::OP_ROW_MIN) return x;
    const auto count = static_cast<double>(a_.row_length);
    // A row may be minus infinity throughout.
    if (!IsFinite(x)) return std::nullopt;
    const double spread = x.high - x.low;
    const double relative = std::min(2 * x.error, 1e-2) + MeanError({0, 8}, count);
    switch (node.op()) {
      case L::OP_ROW_SUM:
        return Range{count * x.low, count * x.high,
                     count * x.error + std::sqrt(count) * MeanError(x, count)};
      case L::OP_SOFTMAX: {
        const double high = std::min(1.0, std::exp(spread) / count);
        return Range{spread > 80 ? 0 : std::exp(-spread) / count, high, high * relative};
      }
      case L::OP_LOG_SOFTMAX:
        return Range{-spread - std::log(count), 0, relative + kRounding * spread};
      case L::OP_NORMALIZE: {
        // A short row's values may by chance lie close together, and their errors then grow.
        const double deviation = spread * (count < 8 ? 1e-4 : count < 32 ? 1e-2 : 0.1);
        const double divisor = std::sqrt(deviation * deviation + node.real());
        if (!(divisor > 0) || (count == 1 && node.real() == 0)) return std::nullopt;
        return Range{-std::sqrt(count), std::sqrt(count),
                     2 * MeanError(x, count) / divisor + MeanError({0, 8}, count)};
      }
      default:
        return Range{x.low, x.high, MeanError(x, count)};
    }
  }

  std::optional<Range> OfPool(L::Op op, const Range& x) const {
    const bool may_be_empty = std::ranges::any_of(a_.layer.windows(), [&](const L::Window& w) {
      const int64_t last = (a_.layer.sizes(w.axis()) - 1) * w.stride() - w.pad_begin();
      return (w.size() - 1) * w.dilation() < w.pad_begin() || last >= w.extent() ||
             w.dilation() > w.extent();
    });
    if (op == L::OP_POOL_MAX) return may_be_empty ? Join(x, {-HUGE_VAL, -HUGE_VAL}) : x;
    const Range range{x.low, x.high, MeanError(x, static_cast<double>(a_.taps))};
    return may_be_empty || op == L::OP_POOL_PADDED_MEAN ? Join(range, {}) : range;
  }

  std::optional<Range> OfAttention(const Range& mask) const {
    if (!IsFinite(mask)) return std::nullopt;
    const L::Attention& attention = a_.layer.attention();
    const double score = std::abs(attention.scale()) * static_cast<double>(attention.depth()) *
                         Size(inputs_[attention.q()]) * Size(inputs_[attention.k()]);
    // The matrix instruction takes the weights in fp16.
    const bool is_half = a_.layer.inputs(attention.v()).type() == v1::DATA_TYPE_F16;
    const double relative = (is_half ? kHalfRounding / 2 : 0) + kRounding * (8 + score) +
                            std::min(mask.error + kRounding * Size(mask), 1e-3);
    const Range& v = inputs_[attention.v()];
    return Range{v.low, v.high,
                 relative * Size(v) + MeanError(v, static_cast<double>(attention.keys()))};
  }

  const Analysis& a_;
  const std::vector<Range>& inputs_;
  std::vector<Range> nodes_;
};

// The size of the smallest axis that the input serves to index, or 0.
int64_t IndexedSize(const L& layer, uint32_t input) {
  int64_t least = 0;
  for (const L::Node& gather : layer.nodes()) {
    if (gather.op() != L::OP_LOAD || gather.operands().empty()) continue;
    const L::Node* index = &layer.nodes(gather.operands(0));
    while (index->op() == L::OP_CAST) index = &layer.nodes(index->operands(0));
    if (index->op() != L::OP_LOAD || index->input() != input) continue;
    const int64_t size = layer.inputs(gather.input()).gather_size();
    least = least == 0 ? size : std::min(least, size);
  }
  return least;
}

// What an input might be drawn from. The first has both signs, and the second is positive.
std::vector<Range> Candidates(const L& layer, uint32_t input) {
  const v1::DataType type = layer.inputs(input).type();
  if (type == v1::DATA_TYPE_BOOL) return {{0, 1}};
  if (KindOf(type) == Kind::kReal) {
    return {{-1, 1}, {0.5, 1.5}, {2, 3}, {0.1, 0.4}, {-1.5, -0.5}, {1e-3, 2e-3}};
  }
  const Range all = *Narrow({-HUGE_VAL, HUGE_VAL}, type);
  if (const auto size = static_cast<double>(IndexedSize(layer, input)); size > 0) {
    return {{std::max(-size, all.low), std::min(size - 1, all.high)}};
  }
  return {{std::max(-4.0, all.low), 4}, {1, 4}, {0, 1}};
}

}  // namespace

Ranges ChooseRanges(const Analysis& a) {
  std::vector<std::vector<Range>> candidates;
  candidates.reserve(a.layer.inputs_size());
  for (int i = 0; i < a.layer.inputs_size(); ++i) candidates.push_back(Candidates(a.layer, i));

  std::vector<Range> best;
  int fewest = INT32_MAX;
  // From either start, changes one input at a time while that helps.
  for (size_t start = 0; start < 2 && fewest > 0; ++start) {
    std::vector<Range> inputs;
    inputs.reserve(candidates.size());
    for (const auto& list : candidates) inputs.push_back(list[std::min(start, list.size() - 1)]);
    int troubles = Propagation(a, inputs).troubles;
    for (size_t i = 0; i < inputs.size() && troubles > 0; ++i) {
      for (const Range& candidate : candidates[i]) {
        const Range before = std::exchange(inputs[i], candidate);
        const int now = Propagation(a, inputs).troubles;
        if (now >= troubles) inputs[i] = before;
        troubles = std::min(troubles, now);
      }
    }
    if (troubles < fewest) best = inputs;
    fewest = std::min(fewest, troubles);
  }
  return {.inputs = best, .outputs = Propagation(a, best).outputs, .finite = fewest == 0};
}

}  // namespace tuner::layers
