#include "server/layers/statements.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <string_view>
#include <utility>

namespace tuner::layers {
namespace {

using fmt::format;
using L = v1::Layer;

const char* KindWord(Kind kind) {
  return kind == Kind::kReal ? "Real" : kind == Kind::kInteger ? "Integer" : "Truth";
}

std::string Convert(const std::string& value, Kind from, Kind to) {
  if (from == to) return value;
  if (to == Kind::kTruth) return format("({} != 0)", value);
  if (from == Kind::kReal) return format("Truncate({})", value);
  return format("({}){}", KindWord(to), value);
}

std::string IntegerLiteral(int64_t value) {
  return format("(i64){:#x}u", static_cast<uint64_t>(value));
}

std::string Declare(Kind kind, std::string_view name, std::string_view element) {
  return format("VALUE({}, {}, {}) ", KindWord(kind), name, element);
}

const char* TotalOperation(L::Op op) {
  return op == L::OP_ROW_MAX ? "MAX" : op == L::OP_ROW_MIN ? "MIN" : "ADD";
}

}  // namespace

std::string TypeWord(v1::DataType type) {
  return v1::DataType_Name(type).substr(std::string_view("DATA_TYPE_").size());
}

std::string RealLiteral(float value) {
  if (std::isfinite(value)) return format("({:.9e}f)", value);
  return format("FLOAT_FROM_BITS({:#x}u)", std::bit_cast<uint32_t>(value));
}

std::string Statements::Coordinates() const {
  std::string text;
  for (const auto& [list, index] : {std::pair(&layout_.outer, "place"), {&layout_.row, "along"}}) {
    int64_t below = 1;
    for (auto d = list->rbegin(); d != list->rend(); ++d) {
      const int64_t width = layout_.packed && d->axis == layout_.packed->axis ? width_ : 1;
      const std::string wrap = d + 1 == list->rend() ? "" : format(" % {}u", d->size / width);
      text += format("const int c{} = {} / {}u{} * {}; ", d->axis, index, below, wrap, width);
      below *= d->size / width;
    }
  }
  return text;
}

bool Statements::IsHeld(uint32_t n) const {
  return holds_ && a_.layer.nodes(n).op() == L::OP_LOAD && a_.nodes[n].outer && !a_.nodes[n].late;
}

std::string Statements::HeldReads(bool weights) const {
  std::string declarations, loops;
  for (uint32_t n = 0; n < a_.nodes.size(); ++n) {
    if (!IsHeld(n)) continue;
    const L::Node& node = a_.layer.nodes(n);
    if (weights != (a_.layer.inputs(node.input()).weights() && node.operands().empty())) continue;
    declarations += format("Words held{}[ITEMS]; ", n);
    // A gather waits for its index, so all other loads go first.
    const std::string loop = format("EACH_ITEM {{ AT_ITEM {}{}}} ",
                                    Values({node.operands().begin(), node.operands().end()}, false),
                                    Read(n, format("held{}[item]", n)));
    (node.operands().empty() ? declarations : loops) += loop;
  }
  return declarations + loops;
}

std::string Statements::RowTotals() const {
  std::string text;
  for (uint32_t n = 0; n < a_.nodes.size(); ++n) {
    const L::Node& node = a_.layer.nodes(n);
    if (!IsRowTotal(node.op()) || !a_.nodes[n].outer) continue;
    const Kind kind = a_.nodes[n].kind;
    text += format(
        "START_ROW({0}, {1}, t{2}) EACH_ITEM {{ AT_ITEM {3}"
        "EACH_ELEMENT TOTAL(t{2}) = valid ? {0}_{1}(TOTAL(t{2}), {4}) : TOTAL(t{2}); }} "
        "END_ROW({0}, {1}, t{2}) ",
        TotalOperation(node.op()), KindWord(kind), n, Values({node.operands(0)}, false),
        Operand(node.operands(0), kind));
  }
  return text;
}

bool Statements::IsOfRows(const View& output) const {
  return std::ranges::any_of(
      layout_.row, [&](Dimension d) { return d.size > 1 && output.strides(d.axis) == 0; });
}

std::string Statements::Outputs() const {
  return format("EACH_ITEM {{ AT_ITEM {}}} FIRST_ITEM {{ AT_ITEM {}}}", OutputsHere("valid"),
                OutputsHere("leads", true));
}

std::string Statements::OutputsHere(const char* condition, bool of_rows) const {
  std::vector<uint32_t> roots;
  std::string writes;
  for (int i = 0; i < a_.layer.outputs_size(); ++i) {
    const L::Output& output = a_.layer.outputs(i);
    const View& view = output.view();
    if (IsOfRows(view) != of_rows) continue;
    roots.push_back(output.node());
    const int64_t step = StepOf(view, layout_);
    writes += format("WRITE({}, out{} + {}, {}, {}, {}, {}) ", TypeWord(view.type()), i,
                     Address(view), step == 0 ? 1 : width_, RunOf(view, layout_, width_), step,
                     Operand(output.node(), KindOf(view.type())));
  }
  return roots.empty() ? "" : format("{}if ({}) {{ {}}} ", Values(roots, false), condition, writes);
}

std::string Statements::Mask() const {
  const auto node = std::ranges::find(a_.layer.nodes(), L::OP_ATTENTION, &L::Node::op);
  if (node->operands().empty() || !a_.nodes[node->operands(0)].inner) return "";
  return format("{}EACH_ELEMENT mask = {};", Values({node->operands(0)}, true),
                Operand(node->operands(0), Kind::kReal));
}

std::string Statements::Values(const std::vector<uint32_t>& roots, bool inner) const {
  std::vector<bool> needed(a_.nodes.size());
  for (const uint32_t root : roots) needed[root] = true;
  for (int n = a_.layer.nodes_size() - 1; n >= 0; --n) {
    const L::Node& node = a_.layer.nodes(n);
    // The last three groups have their operands evaluated elsewhere.
    if (!needed[n] || OperationOf(node.op()).group >= Group::kRow || (!inner && IsHeld(n)))
      continue;
    for (const uint32_t operand : node.operands()) needed[operand] = true;
  }
  std::string text;
  for (uint32_t n = 0; n < needed.size(); ++n) {
    if (needed[n]) text += Value(n, inner);
  }
  return text;
}

std::string Statements::Value(uint32_t n, bool inner) const {
  const L::Op op = a_.layer.nodes(n).op();
  if (op == L::OP_LOAD) return Load(n, !inner && IsHeld(n));
  if (OperationOf(op).group == Group::kPool) return Pool(n);
  return Declare(a_.nodes[n].kind, format("v{}", n), Element(n));
}

std::string Statements::Operand(uint32_t n, Kind kind) const {
  return Convert(format("v{}[e]", n), a_.nodes[n].kind, kind);
}

std::string Statements::Element(uint32_t n) const {
  const L::Node& node = a_.layer.nodes(n);
  const Group group = OperationOf(node.op()).group;
  Kind kind = a_.nodes[n].kind;
  if (node.op() == L::OP_REAL) return RealLiteral(node.real());
  if (node.op() == L::OP_INTEGER) return IntegerLiteral(node.integer());
  if (node.op() == L::OP_COORDINATE) {
    const bool packed = layout_.packed && layout_.packed->axis == node.integer();
    return format("c{}{}", node.integer(), packed ? " + e" : "");
  }
  if (group == Group::kCast) {
    return format("FROM_{0}(TO_{0}({1}))", TypeWord(node.type()), Operand(node.operands(0), kind));
  }
  if (node.op() == L::OP_ROW_MEAN) return format("TOTAL(t{}) / {}.f", n, a_.row_length);
  if (group == Group::kRow) return format("TOTAL(t{})", n);
  if (group == Group::kAttention) return "attended[e]";

  if (group == Group::kComparison) {
    for (const uint32_t operand : node.operands()) kind = std::max(kind, a_.nodes[operand].kind);
  }
  std::vector<std::string> operands;
  for (const uint32_t operand : node.operands()) {
    const bool chooses = group == Group::kSelect && operands.empty();
    operands.push_back(Operand(operand, chooses ? Kind::kTruth : kind));
  }
  std::string name = L::Op_Name(node.op());
  if (group == Group::kArithmetic) name = format("{}_{}", name.substr(3), KindWord(kind));
  return format("{}({})", name, fmt::join(operands, ", "));
}

std::string Statements::Load(uint32_t n, bool held) const {
  const L::Node& node = a_.layer.nodes(n);
  const View& view = a_.layer.inputs(node.input());
  const Kind kind = a_.nodes[n].kind;
  const std::string words = held ? format("held{}[item]", n) : format("w{}", n);
  std::string element =
      format("ELEMENT({}, {}, {})", words, TypeWord(view.type()), RunOf(view, layout_, width_));
  for (const View::Bound& bound : view.bounds()) {
    element =
        format("(c{0} >= {1} && c{0} < {2} ? {3} : {4})", bound.axis(),
               std::max<int64_t>(bound.begin(), 0), bound.end(), element,
               kind == Kind::kReal ? RealLiteral(node.real())
                                   : Convert(IntegerLiteral(node.integer()), Kind::kInteger, kind));
  }
  return (held ? "" : format("Words {}; {}", words, Read(n, words))) +
         Declare(kind, format("v{}", n), element);
}

std::string Statements::Read(uint32_t n, const std::string& words) const {
  const L::Node& node = a_.layer.nodes(n);
  const View& view = a_.layer.inputs(node.input());
  std::string index;
  if (!node.operands().empty()) {
    const uint32_t operand = node.operands(0);
    index = Convert(format("v{}[0]", operand), a_.nodes[operand].kind, Kind::kInteger);
  }
  return format("READ({}, {}, in{} + {}, {}, {}) ", words, TypeWord(view.type()), node.input(),
                Address(view, index), RunOf(view, layout_, width_), StepOf(view, layout_));
}

// A point outside the view's bounds gets the address of the nearest inside them.
std::string Statements::Address(const View& view, const std::string& index) const {
  std::vector<std::pair<std::string, int64_t>> terms;
  // No partial sum is larger than this.
  double reach = std::abs(view.offset()) +
                 std::abs(view.gather_stride()) * static_cast<double>(view.gather_size());
  for (const auto* list : {&layout_.outer, &layout_.row}) {
    for (auto [axis, size] : *list) {
      if (view.strides(axis) == 0) continue;
      std::string coordinate = format("c{}", axis);
      for (const View::Bound& bound : view.bounds()) {
        if (std::cmp_not_equal(bound.axis(), axis)) continue;
        const int64_t width = layout_.packed && axis == layout_.packed->axis ? width_ : 1;
        coordinate = format("Clamp({}, {}, {})", coordinate, std::max<int64_t>(bound.begin(), 0),
                            bound.end() - width);
      }
      terms.emplace_back(coordinate, view.strides(axis));
      for (const L::Window& window : a_.layer.windows()) {
        if (std::cmp_equal(window.axis(), axis)) size = std::max(size, window.extent());
      }
      size = std::max(size, a_.layer.attention().keys());
      reach += std::abs(view.strides(axis)) * static_cast<double>(size);
    }
  }
  if (!index.empty()) {
    terms.emplace_back(format("Gathered({}, {})", index, view.gather_size()), view.gather_stride());
  }
  std::string text = format("({}", view.offset());
  for (const auto& [coordinate, stride] : terms) {
    text += format(" + {}{} * {}", reach > INT32_MAX ? "(i64)" : "", coordinate, stride);
  }
  return text + ")";
}

// A tap in the padding is evaluated at the nearest point inside, and then ignored.
std::string Statements::Pool(uint32_t n) const {
  const L::Node& node = a_.layer.nodes(n);
  std::string taps, coordinates, inside = "true", padded = "true";
  int64_t below = a_.taps;
  for (const L::Window& w : a_.layer.windows()) {
    below /= w.size();
    taps += format("const int p{0} = c{0} * {1} - {2} + tap / {3} % {4} * {5}; ", w.axis(),
                   w.stride(), w.pad_begin(), below, w.size(), w.dilation());
    coordinates += format("const int c{0} = Clamp(p{0}, 0, {1}); ", w.axis(), w.extent() - 1);
    inside += format(" && p{0} >= 0 && p{0} < {1}", w.axis(), w.extent());
    padded += format(" && p{} < {}", w.axis(), w.extent() + w.pad_end());
  }

  const uint32_t operand = node.operands(0);
  const Kind kind = a_.nodes[n].kind;
  const std::string value = format("v{}", n);
  std::string start, update, end;
  if (node.op() == L::OP_POOL_MAX) {
    start = Declare(kind, value, format("MAX_START_{}", KindWord(kind)));
    update = format("{0}[e] = inside ? MAX_{1}({0}[e], {2}) : {0}[e];", value, KindWord(kind),
                    Operand(operand, kind));
  } else if (node.op() == L::OP_POOL_ARGMAX) {
    start = Declare(kind, value, "0") + Declare(a_.nodes[operand].kind, format("t{}", n), "0");
    update =
        format("if (inside && (n{0} == 0 || v{1}[e] > t{0}[e])) t{0}[e] = v{1}[e], v{0}[e] = {2};",
               n, operand, Operand(node.operands(1), kind));
  } else {
    start = format("VALUE(Total_Real, t{}, 0) ", n);
    update = format("t{}[e] += inside ? {} : 0;", n, Operand(operand, kind));
    end = Declare(kind, value, format("t{0}[e] * (1.f / (n{0} > 0 ? n{0} : 1))", n));
  }
  return format(
      "{0}int n{1} = 0; EACH_TAP {{ {2}const bool inside = {3}; {{ {4}{5}EACH_ELEMENT {6} }} "
      "n{1} += {7}; }} {8}",
      start, n, taps, inside, coordinates,
      Values({node.operands().begin(), node.operands().end()}, true), update,
      node.op() == L::OP_POOL_PADDED_MEAN ? padded : "inside", end);
}

}  // namespace tuner::layers
