#include "client/formats/job_draft.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>
#include <span>

#include "client/formats/kernel_argument.h"
#include "client/formats/text.h"
#include "common/data/elements.h"
#include "common/data/names.h"

namespace tuner {
namespace {

constexpr int kMaxStructDepth = 8;

struct Tunable {
  std::string name;
  std::string values;
  std::string initial;
};

bool Mentions(const std::string& name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return boost::icontains(name, word); });
}

bool IsBlockSize(const Tunable& tunable) {
  return (Mentions(tunable.name, {"block", "threads", "group_size", "local_size"}) ||
          boost::istarts_with(tunable.name, "wg")) &&
         !Mentions(tunable.name, {"per_"});
}

// 1 for a block's y, 2 for its z, and otherwise 0.
size_t AxisOf(const std::string& name) {
  return boost::iends_with(name, "y") ? 1 : boost::iends_with(name, "z") ? 2 : 0;
}

Tunable Guess(const std::string& name, const std::string& type, const std::string& initial) {
  if (type == "typename" || type == "class") {
    const std::string chosen = initial.empty() ? "float" : initial;
    return {name, "[" + chosen + "]", chosen};
  }
  if (type == "bool" || Mentions(name, {"use_"})) {
    return {name, "[0, 1]", initial == "true" || initial == "1" ? "1" : "0"};
  }
  const auto number = ParseNumber<int64_t>(initial);
  if (!initial.empty() && !number) return {name, "[" + initial + "]", initial};
  const bool is_wide = IsBlockSize({name}) && AxisOf(name) == 0;
  std::set<int64_t> values =
      is_wide ? std::set<int64_t>{32, 64, 128, 256} : std::set<int64_t>{1, 2, 4};
  const int64_t first = number.value_or(is_wide ? 64 : 1);
  values.insert(first);
  return {name, fmt::format("[{}]", fmt::join(values, ", ")), fmt::to_string(first)};
}

class Draft {
 public:
  Draft(const Signature& kernel, const Outline& outline) : kernel_(kernel), outline_(outline) {
    for (const Declaration& parameter : kernel.template_parameters) {
      tunables_.push_back(Guess(parameter.name, parameter.type, parameter.initial));
    }
    for (const auto& [name, initial] : outline.open_macros)
      tunables_.push_back(Guess(name, "", initial));
    if (std::ranges::none_of(tunables_, IsBlockSize)) tunables_.push_back(Guess("BLOCK", "", ""));
    AddArguments(kernel.parameters, "  ", 0);
  }

  std::string Render(const std::string& file) const {
    std::vector<std::string> template_arguments;
    template_arguments.reserve(kernel_.template_parameters.size());
    for (const Declaration& each : kernel_.template_parameters)
      template_arguments.push_back(each.name);
    std::string name = kernel_.name;
    if (!template_arguments.empty())
      name += fmt::format("<{}>", fmt::join(template_arguments, ", "));
    std::string parameters;
    std::vector<std::string> defaults;
    std::vector<std::string> block = {"1"};
    std::string covered;
    for (const Tunable& tunable : tunables_) {
      parameters += fmt::format("  {}: {}\n", tunable.name, tunable.values);
      defaults.push_back(tunable.name + ": " + tunable.initial);
      if (IsBlockSize(tunable)) {
        const size_t axis = AxisOf(tunable.name);
        block.resize(std::max(block.size(), axis + 1), "1");
        if (block[axis] == "1") block[axis] = tunable.name;
      }
      if (Mentions(tunable.name, {"items", "per_thread"})) covered += " * " + tunable.name;
    }
    // With several sizes, a buffer may well hold their product.
    const int size = sizes_.size() > 2 ? 128 : sizes_.size() == 2 ? 1024 : 1 << 20;
    std::string sizes;
    for (const std::string& each : sizes_) sizes += fmt::format("  {}: {}\n", each, size);
    const std::span factors = std::span(sizes_).first(std::min<size_t>(sizes_.size(), 3));
    const std::string count =
        factors.empty() ? fmt::to_string(size) : fmt::to_string(fmt::join(factors, " * "));
    if (std::ranges::count(sizes_, "elements") == 0) sizes += "  elements: " + count + "\n";
    return fmt::format(
        R"yaml(# A first guess, from the kernel's signature and macros. Mend the lines marked CHECK, and then run
# `tunectl check` and `tunectl tune` on this file.
kernel:
  file: {}
  name: "{}"
  {}

sizes:  # CHECK: as in your real work
{}
parameters:  # CHECK: the values to try. Each is a macro or a template argument.
{}# constraints: ["{} <= 256"]

# What you would run untuned. Candidates must match its output, and beat its time.
default: {{{}}}

launch:  # CHECK: the grid counts blocks
  block: [{}]
  grid: ["ceil(elements / ({}{}))"]
{}
arguments:  # CHECK: each buffer's size, and read_write for one that the kernel also reads
{})yaml",
        nlohmann::json(ValidUtf8(file)).dump(), name, Compiler(), sizes, parameters, block.front(),
        fmt::join(defaults, ", "), fmt::join(block, ", "), fmt::join(block, " * "), covered,
        has_local_ ? fmt::format("  shared_bytes: 8 * {}\n", fmt::join(block, " * ")) : "",
        arguments_);
  }

 private:
  std::string_view Compiler() const {
    if (kernel_.is_opencl) return "language: opencl";
    return outline_.needs_standard_library
               ? "compiler: hipcc  # for its standard headers; this means nvcc on NVIDIA"
               : "# compiler: hipcc  # if it needs standard headers, or has host code";
  }

  void AddArguments(const std::vector<Declaration>& declarations, const std::string& indent,
                    int depth) {
    for (const Declaration& each : declarations) {
      const auto structure = outline_.structs.find(each.type);
      if (each.is_local) {
        has_local_ = true;
      } else if (!each.is_pointer && structure != outline_.structs.end() &&
                 depth < kMaxStructDepth) {
        arguments_ += fmt::format("{0}- name: {1}\n{0}  members:\n", indent, each.name);
        AddArguments(structure->second, indent + "    ", depth + 1);
      } else {
        arguments_ += fmt::format("{}- {}\n", indent, Describe(each));
      }
    }
  }

  std::string Describe(const Declaration& each) {
    const auto tunable = std::ranges::find(tunables_, each.type, &Tunable::name);
    const auto known = FindType(tunable == tunables_.end() ? each.type : tunable->initial);
    const v1::DataType type = known.value_or(v1::DATA_TYPE_F32);
    std::string keys;
    if (each.is_pointer) {
      // Unless the kernel says otherwise, go by the names that inputs often have.
      const bool is_read =
          each.is_const || boost::istarts_with(each.name, "in") || Mentions(each.name, {"src"});
      keys = !is_read       ? "size: elements, access: write"
             : IsReal(type) ? "size: elements"
                            : "size: elements, range: [0, 1]";
    } else if (IsReal(type) || type == v1::DATA_TYPE_BOOL) {
      keys = "value: 1";
    } else if (Mentions(each.name, {"offset"})) {
      keys = "value: 0";
    } else {
      if (std::ranges::count(sizes_, each.name) == 0) sizes_.push_back(each.name);
      keys = "value: " + each.name;
    }
    return fmt::format("{{name: {}, type: {}, {}}}{}", each.name, Name(type), keys,
                       known ? "" : "  # CHECK: the source says " + each.type);
  }

  const Signature& kernel_;
  const Outline& outline_;
  std::vector<Tunable> tunables_;
  std::vector<std::string> sizes_;
  std::string arguments_;
  bool has_local_ = false;
};

}  // namespace

std::string DraftJob(const std::string& file, const Signature& kernel, const Outline& outline) {
  return Draft(kernel, outline).Render(file);
}

}  // namespace tuner
