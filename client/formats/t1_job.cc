#include "client/formats/t1_job.h"

#include <algorithm>
#include <array>

#include "client/formats/kernel_signature.h"
#include "client/formats/kernel_source.h"
#include "client/formats/t1_arguments.h"
#include "client/formats/text.h"

namespace tuner {
namespace {

constexpr std::array kAxes = {"X", "Y", "Z"};

std::vector<Field> ItemsOf(const Field& map, std::string_view key) {
  const auto field = map.Find(key);
  return field ? field->Items() : std::vector<Field>();
}

v1::Formula MakeFormula(std::string text, const Field& place) {
  v1::Formula formula;
  formula.set_text(std::move(text));
  formula.set_where(place.where());
  return formula;
}

void ReadSpace(const Field& space, v1::KernelJob& job) {
  for (const Field& field : space.Get("TuningParameters").Items()) {
    v1::KernelJob::Parameter& parameter = *job.add_parameters();
    parameter.set_name(field.Get("Name").Text());
    const Field values = field.Get("Values");
    parameter.set_where(values.where());
    // A number may be in quotes, like those in an expression.
    const auto type = field.Find("Type");
    const auto scalar = [&](const Field& value) {
      return type && type->Text() == "string" ? value.Scalar() : ParseScalar(value.Text());
    };
    if (values.IsList()) {
      for (const Field& value : values.Items()) *parameter.add_values() = scalar(value);
    } else {
      parameter.set_expression(values.Formula().text());
    }
    // Some files have a list of one.
    if (const std::vector<Field> given = ItemsOf(field, "Default"); !given.empty()) {
      v1::KernelJob::Setting& setting = *job.add_defaults();
      setting.set_name(parameter.name());
      setting.set_where(given.front().where());
      *setting.mutable_value() = scalar(given.front());
    }
  }
  for (const Field& condition : ItemsOf(space, "Conditions")) {
    *job.add_constraints() = condition.Get("Expression").Formula();
  }
}

// Kernel Tuner also looks in the folder above the job's.
fs::path FindKernelFile(const Field& file) {
  std::error_code missing;
  const fs::path above = file.folder() / ".." / file.Text();
  return !fs::exists(file.Path(), missing) && fs::exists(above, missing) ? above : file.Path();
}

void ReadKernel(const Field& specification, v1::KernelJob& job, Blobs& blobs) {
  const Field file = specification.Get("KernelFile");
  SourceFiles files{.main = FindKernelFile(file)};
  std::vector<std::string> options;
  if (const auto given = specification.Find("CompilerOptions"))
    options = ReadOptions(*given, files);
  const auto language = specification.Get("Language")
                            .Choose<v1::Language>({{"CUDA", v1::LANGUAGE_HIP},
                                                   {"HIP", v1::LANGUAGE_HIP},
                                                   {"OpenCL", v1::LANGUAGE_OPENCL}});
  // The worker's own headers need C++17, which also compiles kernels that ask for less.
  std::erase_if(options, [](const std::string& option) {
    return option.ends_with("std=c++11") || option.ends_with("std=c++14");
  });

  v1::KernelJob::Kernel& kernel = *job.mutable_kernel();
  kernel.set_name(specification.Get("KernelName").Text());
  kernel.set_where(specification.Get("KernelName").where());
  v1::SourceTree& source = *kernel.mutable_source();
  source = file.Blame([&] { return CollectSources(files, blobs); });
  source.mutable_options()->Assign(options.begin(), options.end());
  source.set_language(language);
  job.set_name(kernel.name());
}

// NVIDIA's `#pragma unroll` takes a constant and not a macro, so Kernel Tuner makes constants of
// the parameters named loop_unroll_factor, and drops the pragma where one is 0.
void DeclareUnrollFactors(v1::KernelJob& job, Blobs& blobs) {
  std::vector<std::string_view> factors;
  std::string text;
  for (const v1::KernelJob::Parameter& parameter : job.parameters()) {
    if (parameter.name().find("loop_unroll_factor") == std::string::npos) continue;
    factors.emplace_back(parameter.name());
    text += fmt::format(
        "#if {0}\n#define TUNER_HAS_{0}\n#endif\nconstexpr int tuner_{0} = {0};\n#undef {0}\n"
        "constexpr int {0} = tuner_{0};\n",
        parameter.name());
  }
  v1::SourceTree& source = *job.mutable_kernel()->mutable_source();
  if (factors.empty() || source.language() != v1::LANGUAGE_HIP) return;
  const auto main =
      std::ranges::find(*source.mutable_files(), source.main(), &v1::SourceTree::File::path);
  std::string_view original = blobs.at(main->content());
  if (original.starts_with("\xEF\xBB\xBF")) original.remove_prefix(3);
  text += "#line 1\n";
  size_t number = 0;
  for (const std::string_view line : Lines(original)) {
    ++number;
    const std::vector<std::string_view> words = Identifiers(line);
    const bool unrolls = Trim(line).starts_with('#') && words.size() > 2 && words[0] == "pragma" &&
                         words[1] == "unroll" && std::ranges::count(factors, words[2]) > 0;
    text += unrolls ? fmt::format("#ifdef TUNER_HAS_{}\n{}\n#endif\n#line {}\n", words[2], line,
                                  number + 1)
                    : fmt::format("{}\n", line);
  }
  main->set_content(AddBlob(blobs, std::move(text)));
}

// Kernel Tuner divides the ProblemSize, and KTT follows the GlobalSize.
void ReadLaunch(const Field& specification, const std::vector<std::string>& problem,
                v1::KernelJob& job) {
  const bool is_opencl = job.kernel().source().language() == v1::LANGUAGE_OPENCL;
  const auto size_of = [&](const char* key, const char* axis) {
    const Field sizes = specification.Get(key);
    const auto size = sizes.Find(axis);
    return size ? T1Formula(*size, problem) : MakeFormula("1", sizes);
  };
  const auto counting = specification.Find("GlobalSizeType");
  const bool counts_threads =
      counting ? counting->Choose<bool>({{"CUDA", false}, {"OpenCL", true}, {"Vulkan", false}})
               : is_opencl;
  v1::KernelJob::Geometry& launch = *job.mutable_launch();
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    const v1::Formula& block = *launch.add_block() = size_of("LocalSize", kAxes[axis]);
    v1::Formula& grid = *launch.add_grid();
    if (problem.empty()) {
      grid = size_of("GlobalSize", kAxes[axis]);
      if (counts_threads)
        grid.set_text(fmt::format("ceil(({}) / ({}))", grid.text(), block.text()));
      continue;
    }
    const std::vector<Field> divisors =
        ItemsOf(specification, fmt::format("GridDiv{}", kAxes[axis]));
    std::string divisor = divisors.empty() ? block.text() : "1";
    for (const Field& factor : divisors) divisor += " * (" + factor.Formula().text() + ")";
    grid = MakeFormula(
        fmt::format("ceil({} / ({}))", axis < problem.size() ? problem[axis] : "1", divisor),
        divisors.empty() ? specification.Get("ProblemSize") : divisors.front());
  }
  const auto shared = specification.Find("SharedMemory");
  if (shared && problem.empty() && !is_opencl) *launch.mutable_shared_bytes() = shared->Formula();
}

void DefineKernelTunersMacros(const Field& place, v1::KernelJob& job) {
  const auto define = [&](const std::string& name, const v1::Formula& value) {
    if (std::ranges::count(job.parameters(), name, &v1::KernelJob::Parameter::name) > 0) return;
    v1::KernelJob::Size& macro = *job.add_macros();
    macro.set_name(name);
    *macro.mutable_value() = value;
  };
  define("kernel_tuner", MakeFormula("1", place));
  for (int axis = 0; axis < 3; ++axis) {
    define(fmt::format("block_size_{}", "xyz"[axis]), job.launch().block(axis));
    define(fmt::format("grid_size_{}", "xyz"[axis]), job.launch().grid(axis));
  }
}

void ReadBudget(const Field& budget, v1::JobSpec& spec) {
  const Field value = budget.Get("BudgetValue");
  const double amount = ParseNumber<double>(value.Text()).value_or(0);
  if (!(amount > 0 && amount < 1e15)) value.Fail("a budget is a number above 0");
  enum class Type { kCount, kSeconds, kFraction };
  const auto type = budget.Get("Type").Choose<Type>({{"ConfigurationCount", Type::kCount},
                                                     {"TuningDuration", Type::kSeconds},
                                                     {"ConfigurationFraction", Type::kFraction}});
  if (type == Type::kCount) spec.mutable_options()->set_trials(static_cast<uint64_t>(amount));
  if (type == Type::kSeconds) spec.mutable_options()->set_seconds(amount);
  if (type == Type::kFraction) {
    v1::Skipped& skipped = *spec.add_skipped();
    skipped.set_where(budget.where());
    skipped.set_reason("a ConfigurationFraction is not followed; give --trials or --time");
  }
}

}  // namespace

bool IsT1Job(const Field& root) {
  return root.Find("KernelSpecification") || root.Find("ConfigurationSpace");
}

Input ReadT1Job(const Field& root) {
  Input input;
  v1::Work& work = *input.spec.add_work();
  work.set_where(root.where());
  v1::KernelJob& job = *work.mutable_kernel();
  job.set_where(root.where());
  job.set_is_t1(true);

  const Field specification = root.Get("KernelSpecification");
  std::vector<std::string> problem;
  for (const Field& size : ItemsOf(specification, "ProblemSize")) {
    problem.push_back("(" + size.Formula().text() + ")");
  }
  ReadSpace(root.Get("ConfigurationSpace"), job);
  ReadKernel(specification, job, input.blobs);
  MarkTemplateParameters(job, input.blobs);
  DeclareUnrollFactors(job, input.blobs);
  ReadLaunch(specification, problem, job);
  if (!problem.empty()) DefineKernelTunersMacros(specification, job);
  ReadT1Arguments(specification, problem, job, input.blobs);
  for (const Field& budget : ItemsOf(root, "Budget")) ReadBudget(budget, input.spec);
  return input;
}

}  // namespace tuner
