#include "common/expr/binder.h"

#include <algorithm>
#include <cctype>
#include <numbers>
#include <numeric>
#include <set>

#include "common/base/error.h"
#include "common/expr/functions.h"

namespace tuner::expr {
namespace {

const std::pair<std::string_view, Datum> kBuiltIns[] = {
    {"True", Datum::Integer(1)},           {"False", Datum::Integer(0)},
    {"inf", Datum::Real(HUGE_VAL)},        {"nan", Datum::Real(NAN)},
    {"pi", Datum::Real(std::numbers::pi)},
};

std::string_view WithoutModule(std::string_view name) {
  constexpr std::string_view kModule = "math.";
  return name.starts_with(kModule) ? name.substr(kModule.size()) : name;
}

// Levenshtein's, ignoring case.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool differs = std::tolower(letter) != std::tolower(static_cast<unsigned char>(b[j]));
      diagonal =
          std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + differs}));
    }
  }
  return row.back();
}

[[noreturn]] void ThrowUnknown(std::string_view what, std::string_view name,
                               const std::vector<std::string_view>& known) {
  const auto distance = [&](std::string_view other) {
    return EditDistance(WithoutModule(name), other);
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (distance(*nearest) > (WithoutModule(name).size() + 1) / 3)
    throw InputError("unknown {} `{}`", what, name);
  throw InputError("unknown {} `{}`; did you mean `{}`?", what, name, *nearest);
}

void BindCall(Node& node) {
  const auto function = std::ranges::find(Functions(), WithoutModule(node.name), &Function::name);
  if (function == Functions().end()) {
    std::vector<std::string_view> known;
    for (const Function& other : Functions()) known.push_back(other.name);
    ThrowUnknown("function", node.name, known);
  }
  const size_t count = node.children.size();
  if (count < function->min_arguments || count > function->max_arguments) {
    throw InputError("too {} arguments for `{}`", count < function->min_arguments ? "few" : "many",
                     node.name);
  }
  node.function = &*function;
}

class Binder {
 public:
  Binder(const Scope& scope, Frame& frame) : scope_(scope), frame_(frame) {}

  // Returns the lowest slot of a loop variable that the node reads, or kMaxLoops.
  int Bind(Node& node) {
    const int enclosing_loops = static_cast<int>(locals_.size());
    if (node.kind == Node::kName) BindName(node);
    if (node.kind == Node::kCall) BindCall(node);
    int lowest = node.kind == Node::kLocal ? node.slot : kMaxLoops;
    std::set<int> variables;
    if (node.kind == Node::kVariable) variables.insert(node.slot);
    for (Node& child : node.children) {
      lowest = std::min(lowest, Bind(child));
      variables.insert(child.variables.begin(), child.variables.end());
    }
    node.variables.assign(variables.begin(), variables.end());
    if (node.kind == Node::kFor) {
      if (enclosing_loops == kMaxLoops) throw InputError("at most {} `for`s may nest", kMaxLoops);
      node.slot = enclosing_loops;
      locals_.push_back(node.name);
      return lowest;
    }
    locals_.resize(enclosing_loops);
    ChooseEvaluator(node);
    // An error is folded like any value: it counts only if evaluation reaches it.
    if (variables.empty() && lowest >= enclosing_loops)
      node = {.kind = Node::kConstant, .constant = Evaluate(node, frame_)};
    return lowest;
  }

 private:
  void BindName(Node& node) {
    const auto local = std::find(locals_.rbegin(), locals_.rend(), node.name);
    const auto variable = std::ranges::find(scope_.variables, node.name);
    if (local != locals_.rend()) {
      node.kind = Node::kLocal;
      node.slot = static_cast<int>(locals_.rend() - local - 1);
    } else if (variable != scope_.variables.end()) {
      node.kind = Node::kVariable;
      node.slot = static_cast<int>(variable - scope_.variables.begin());
    } else {
      node.kind = Node::kConstant;
      node.constant = FindConstant(node.name);
    }
  }

  Datum FindConstant(const std::string& name) {
    if (const auto found = scope_.constants.find(name); found != scope_.constants.end())
      return Keep(found->second);
    if (const auto found = scope_.lists.find(name); found != scope_.lists.end()) {
      std::vector<Datum> list;
      for (const Value& value : found->second) {
        list.push_back(Keep(value));
        if (list.back().failed()) return list.back();
      }
      return frame_.arena.Keep(std::move(list));
    }
    std::vector<std::string_view> known(scope_.variables.begin(), scope_.variables.end());
    known.insert(known.end(), locals_.begin(), locals_.end());
    for (const auto& constant : scope_.constants) known.push_back(constant.first);
    for (const auto& list : scope_.lists) known.push_back(list.first);
    for (const auto& [built_in, value] : kBuiltIns) {
      if (built_in == WithoutModule(name)) return value;
      known.push_back(built_in);
    }
    ThrowUnknown("name", name, known);
  }

  Datum Keep(const Value& value) {
    const auto* string = std::get_if<std::string>(&value);
    return string ? frame_.arena.Keep(*string) : Datum::View(value);
  }

  const Scope& scope_;
  Frame& frame_;
  std::vector<std::string> locals_;
};

}  // namespace

void Bind(Node& root, const Scope& scope, Frame& frame) { Binder(scope, frame).Bind(root); }

}  // namespace tuner::expr
