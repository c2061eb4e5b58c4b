#include "tests/server/layers/oracle.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "common/data/elements.h"
#include "tests/server/layers/builder.h"

namespace tuner {
namespace {

struct Number {
  double value;
  bool real = true;
};

// Visits `point` with every coordinate below `sizes` on `axes`, the last fastest.
void Walk(Numbers point, const Numbers& axes, const Numbers& sizes,
          const std::function<void(const Numbers&)>& visit, size_t depth = 0) {
  if (depth == axes.size()) return visit(point);
  for (int64_t c = 0; c < sizes[axes[depth]]; ++c) {
    point[axes[depth]] = c;
    Walk(point, axes, sizes, visit, depth + 1);
  }
}

int64_t ElementAt(const L::View& view, const Numbers& point) {
  return std::inner_product(point.begin(), point.end(), view.strides().begin(), view.offset());
}

double Whole(double value, v1::DataType type) {
  const auto whole = static_cast<int64_t>(value);
  if (type == kBool) return value != 0;
  return type == kU8   ? static_cast<uint8_t>(whole)
         : type == kI8 ? static_cast<int8_t>(whole)
                       : whole;
}

Number Apply(L::Op op, const std::vector<Number>& x) {
  const double a = x[0].value, b = x.back().value;
  const bool real = x[0].real || x.back().real;
  const auto truth = [](bool holds) { return Number{holds ? 1.0 : 0.0, false}; };
  // clang-format off
  switch (op) {
    case L::OP_ADD: return {a + b, real};
    case L::OP_SUB: return {a - b, real};
    case L::OP_MUL: return {a * b, real};
    case L::OP_DIV: return {real ? a / b : b == 0 ? 0 : std::trunc(a / b), real};
    case L::OP_MIN: return {std::isnan(b) ? b : std::min(a, b), real};
    case L::OP_MAX: return {std::isnan(b) ? b : std::max(a, b), real};
    case L::OP_POW: return {real ? std::pow(a, b) : std::trunc(std::pow(a, b)), real};
    case L::OP_NEG: return {-a, real};
    case L::OP_ABS: return {std::abs(a), real};
    case L::OP_SELECT: return {a != 0 ? x[1].value : b, x[1].real || x[2].real};
    case L::OP_EQUAL: return truth(a == b);
    case L::OP_LESS: return truth(a < b);
    case L::OP_LESS_EQUAL: return truth(a <= b);
    case L::OP_AND: return truth(a != 0 && b != 0);
    case L::OP_OR: return truth(a != 0 || b != 0);
    case L::OP_NOT: return truth(a == 0);
    case L::OP_EXP: return {std::exp(a)};
    case L::OP_LOG: return {std::log(a)};
    case L::OP_SQRT: return {std::sqrt(a)};
    case L::OP_ERF: return {std::erf(a)};
    case L::OP_TANH: return {std::tanh(a)};
    case L::OP_SIGMOID: return {0.5 + 0.5 * std::tanh(a / 2)};
    case L::OP_FLOOR: return {std::floor(a)};
    case L::OP_CEIL: return {std::ceil(a)};
    case L::OP_SIN: return {std::sin(a)};
    case L::OP_COS: return {std::cos(a)};
    default: throw std::logic_error("not an element-wise operation");
  }
  // clang-format on
}

class Oracle {
 public:
  Oracle(const L& layer, const Inputs& inputs)
      : layer_(layer), sizes_(layer.sizes().begin(), layer.sizes().end()) {
    for (int i = 0; i < layer.inputs_size(); ++i)
      inputs_.push_back(&inputs.at("in" + std::to_string(i)));
  }

  Number At(uint32_t n, const Numbers& point) {
    const L::Node& node = layer_.nodes(n);
    if (node.op() == L::OP_ATTENTION) return {Attention(n, point)};
    if (node.op() >= L::OP_POOL_MAX) return Pool(node, point);
    if (node.op() >= L::OP_ROW_SUM) return Row(n, point);
    std::vector<Number> x;
    for (const uint32_t operand : node.operands()) x.push_back(At(operand, point));
    switch (node.op()) {
      case L::OP_LOAD:
        return Load(node, point, x);
      case L::OP_REAL:
        return {node.real()};
      case L::OP_INTEGER:
        return {static_cast<double>(node.integer()), false};
      case L::OP_COORDINATE:
        return {static_cast<double>(point[node.integer()]), false};
      case L::OP_CAST:
        if (!IsReal(node.type())) return {Whole(x[0].value, node.type()), false};
        return {DecodeElement(node.type(), EncodeElement(node.type(), x[0].value))};
      default:
        return Apply(node.op(), x);
    }
  }

 private:
  double Read(uint32_t input, const Numbers& point, int64_t beyond = 0) const {
    const L::View& view = layer_.inputs(input);
    const int64_t element = ElementAt(view, point) + beyond;
    if (element < 0 || element * SizeOf(view.type()) >= inputs_[input]->size()) {
      throw std::logic_error("a buffer is too short for its view");
    }
    return DecodeElement(view.type(), *inputs_[input], element);
  }

  Number Load(const L::Node& node, const Numbers& point, const std::vector<Number>& x) const {
    const L::View& view = layer_.inputs(node.input());
    const bool real = IsReal(view.type());
    for (const L::View::Bound& bound : view.bounds()) {
      if (point[bound.axis()] >= bound.begin() && point[bound.axis()] < bound.end()) continue;
      return {real ? node.real() : static_cast<double>(node.integer()), real};
    }
    if (x.empty()) return {Read(node.input(), point), real};
    const auto size = static_cast<double>(view.gather_size());
    const double index = std::clamp(x[0].value < 0 ? x[0].value + size : x[0].value, 0.0, size - 1);
    return {Read(node.input(), point, static_cast<int64_t>(index) * view.gather_stride()), real};
  }

  Number Row(uint32_t n, const Numbers& point) {
    const L::Node& node = layer_.nodes(n);
    const Numbers axes(layer_.row_axes().begin(), layer_.row_axes().end());
    Numbers first = point;
    for (const int64_t axis : axes) first[axis] = 0;
    const Number x = At(node.operands(0), point);
    std::vector<double>& facts = known_[{n, first}];
    if (facts.empty()) {
      std::vector<double> row;
      Walk(first, axes, sizes_,
           [&](const Numbers& p) { row.push_back(At(node.operands(0), p).value); });
      const double sum = std::accumulate(row.begin(), row.end(), 0.0), mean = sum / row.size();
      const auto [least, most] = std::ranges::minmax(row);
      double weights = 0, squares = 0;
      for (const double value : row) {
        weights += std::exp(value - most);
        squares += (value - mean) * (value - mean);
      }
      facts = {sum, mean, most, least, most + std::log(weights), squares / row.size()};
    }
    if (node.op() == L::OP_SOFTMAX) return {std::exp(x.value - facts[4])};
    if (node.op() == L::OP_LOG_SOFTMAX) return {x.value - facts[4]};
    if (node.op() == L::OP_NORMALIZE)
      return {(x.value - facts[1]) / std::sqrt(facts[5] + node.real())};
    return {facts[node.op() - L::OP_ROW_SUM], x.real || node.op() == L::OP_ROW_MEAN};
  }

  Number Pool(const L::Node& node, const Numbers& point) {
    Numbers axes, sizes = sizes_;
    for (const L::Window& w : layer_.windows()) {
      axes.push_back(w.axis());
      sizes[w.axis()] = w.size();
    }
    double sum = 0, most = -HUGE_VAL, count = 0, padded_count = 0;
    Number chosen{-HUGE_VAL};
    Walk(point, axes, sizes, [&](Numbers p) {
      bool inside = true, padded = true;
      for (const L::Window& w : layer_.windows()) {
        int64_t& c = p[w.axis()];
        c = point[w.axis()] * w.stride() - w.pad_begin() + c * w.dilation();
        inside &= c >= 0 && c < w.extent();
        padded &= c < w.extent() + w.pad_end();
      }
      padded_count += padded;
      if (!inside) return;
      const double value = At(node.operands(0), p).value;
      if (value > most) chosen = At(*node.operands().rbegin(), p);
      most = std::max(most, value);
      sum += value;
      ++count;
    });
    if (node.op() == L::OP_POOL_MAX || node.op() == L::OP_POOL_ARGMAX) return chosen;
    return {sum / std::max(1.0, node.op() == L::OP_POOL_MEAN ? count : padded_count)};
  }

  double Attention(uint32_t n, const Numbers& p) {
    const L::Attention& a = layer_.attention();
    std::vector<double>& weights = known_[{n, {p[0], p[1], p[2]}}];
    if (weights.empty()) {
      for (int64_t key = 0; key < a.keys(); ++key) {
        double product = 0;
        for (int64_t d = 0; d < a.depth(); ++d) {
          product += Read(a.q(), {p[0], p[1], p[2], d}) * Read(a.k(), {p[0], p[1], key, d});
        }
        weights.push_back(product * a.scale());
        for (const uint32_t mask : layer_.nodes(n).operands()) {
          weights.back() += At(mask, {p[0], p[1], p[2], key}).value;
        }
      }
      const double most = std::ranges::max(weights);
      for (double& weight : weights) weight = std::isinf(most) ? 0 : std::exp(weight - most);
    }
    double sum = 0, total = 0;
    for (Numbers at = {p[0], p[1], 0, p[3]}; at[2] < a.keys(); ++at[2]) {
      sum += weights[at[2]] * Read(a.v(), at);
      total += weights[at[2]];
    }
    return total == 0 ? 0 : sum / total;
  }

  const L& layer_;
  Numbers sizes_;
  std::vector<const std::string*> inputs_;
  std::map<std::pair<uint32_t, Numbers>, std::vector<double>> known_;
};

}  // namespace

std::map<int64_t, double> Expected(const L& layer, const Inputs& inputs, int output) {
  Oracle oracle(layer, inputs);
  const L::View& view = layer.outputs(output).view();
  const Numbers sizes(layer.sizes().begin(), layer.sizes().end());
  Numbers axes(sizes.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::map<int64_t, double> expected;
  Walk(sizes, axes, sizes, [&](const Numbers& point) {
    const double value = oracle.At(layer.outputs(output).node(), point).value;
    expected[ElementAt(view, point)] = IsReal(view.type()) ? value : Whole(value, view.type());
  });
  return expected;
}

}  // namespace tuner
