#include "client/formats/kernel_job.h"

#include <algorithm>

#include "client/formats/command_job.h"
#include "client/formats/kernel_argument.h"
#include "client/formats/kernel_source.h"
#include "client/formats/problem_list.h"
#include "client/formats/t1_job.h"
#include "client/formats/text.h"
#include "client/formats/yaml.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

constexpr size_t kMaxJobBytes = 4 * kMebibyte;

using Formulas = google::protobuf::RepeatedPtrField<v1::Formula>;

std::vector<Field> EntriesOf(const Field& map, std::string_view key) {
  const auto field = map.Find(key);
  return field ? field->Entries() : std::vector<Field>();
}

Formulas ReadFormulas(const Field& field) {
  Formulas formulas;
  for (const Field& item : field.Items()) formulas.Add(item.Formula());
  return formulas;
}

Formulas ReadExtents(const Field& field) {
  Formulas extents = ReadFormulas(field);
  if (extents.empty() || extents.size() > 3) {
    field.Fail("\"{}\" has {} dimensions; it takes one to three", field.key(), extents.size());
  }
  return extents;
}

v1::KernelJob::Geometry ReadLaunch(const Field& field) {
  field.AllowKeys({"block", "grid", "shared_bytes"});
  v1::KernelJob::Geometry launch;
  *launch.mutable_block() = ReadExtents(field.Get("block"));
  *launch.mutable_grid() = ReadExtents(field.Get("grid"));
  if (const auto shared = field.Find("shared_bytes")) {
    *launch.mutable_shared_bytes() = shared->Formula();
  }
  return launch;
}

// Tells `BLOCK: range(1, 9)` and `BLOCK: n` from one value that is a word, as in `TYPE: float`.
bool IsExpression(const Field& field, const v1::KernelJob& job) {
  if (field.IsList() || !field.Scalar().has_text()) return false;
  const std::string text = field.Text();
  return text.find_first_of("[(,+-*/%<") != std::string::npos ||
         std::ranges::any_of(job.sizes(), [&](const auto& size) { return size.name() == text; });
}

v1::KernelJob::Parameter ReadParameter(const Field& field, const v1::KernelJob& job) {
  v1::KernelJob::Parameter parameter;
  parameter.set_name(field.key());
  parameter.set_where(field.where());
  if (IsExpression(field, job)) {
    parameter.set_expression(field.Formula().text());
    return parameter;
  }
  for (const Field& item : field.Items()) *parameter.add_values() = item.Scalar();
  if (parameter.values().empty()) field.Fail("\"{}\" has no values", field.key());
  return parameter;
}

void ReadSpace(const Field& root, v1::KernelJob& job) {
  for (const Field& entry : EntriesOf(root, "sizes")) {
    v1::KernelJob::Size& size = *job.add_sizes();
    size.set_name(entry.key());
    *size.mutable_value() = entry.Formula();
  }
  for (const Field& entry : EntriesOf(root, "parameters")) {
    *job.add_parameters() = ReadParameter(entry, job);
  }
  if (const auto constraints = root.Find("constraints")) {
    *job.mutable_constraints() = ReadFormulas(*constraints);
  }
  for (const Field& entry : EntriesOf(root, "default")) {
    v1::KernelJob::Setting& setting = *job.add_defaults();
    setting.set_name(entry.key());
    setting.set_where(entry.where());
    *setting.mutable_value() = entry.Scalar();
  }
}

void ReadExpectedFiles(const Field& files, v1::KernelJob& job, Blobs& blobs) {
  const auto arguments = LeavesOf(*job.mutable_arguments());
  std::vector<std::string_view> names;
  names.reserve(arguments.size());
  for (const auto* argument : arguments) names.emplace_back(argument->name());
  for (const Field& entry : files.Entries()) {
    const auto name = std::ranges::find(names, entry.key());
    if (name == names.end()) {
      entry.Fail("there is no argument \"{}\"; {}", entry.key(), Suggest(entry.key(), names));
    }
    ReadExpected(entry, *arguments[name - names.begin()], blobs);
  }
}

void ReadReference(const Field& field, const Field& kernel, v1::KernelJob& job, Blobs& blobs) {
  // A kernel's `files` is a list of headers, and these are a map.
  if (const auto files = field.Find("files"); files && files->IsMap()) {
    if (field.Entries().size() > 1) {
      field.Fail(
          "a reference is either a kernel or files; to mix them, give an argument \"expected\"");
    }
    ReadExpectedFiles(*files, job, blobs);
    return;
  }
  v1::KernelJob::Reference& reference = *job.mutable_reference();
  *reference.mutable_kernel() = ReadKernel(field, kernel, {"launch", "arguments"}, blobs);
  if (const auto launch = field.Find("launch")) *reference.mutable_launch() = ReadLaunch(*launch);
  if (const auto names = field.Find("arguments")) {
    *reference.mutable_arguments() = ReadFormulas(*names);
  }
}

void ReadArguments(const Field& root, v1::KernelJob& job, Blobs& blobs) {
  const Field list = root.Get("arguments");
  if (!list.IsList()) list.Fail("\"arguments\" must be a list, in the kernel's order");
  std::optional<v1::Tolerance> tolerance;
  if (const auto given = root.Find("tolerance")) tolerance = ReadTolerance(*given);
  for (const Field& item : list.Items()) *job.add_arguments() = ReadArgument(item, blobs);
  for (v1::KernelJob::Argument* argument : LeavesOf(*job.mutable_arguments())) {
    // An index that is off by one in a million is not a rounding error.
    if (tolerance && IsOutput(*argument) && IsReal(argument->type()) &&
        !argument->has_tolerance()) {
      *argument->mutable_tolerance() = *tolerance;
    }
  }
}

Input ReadCommandJob(const Field& root, const Field& field, const fs::path& path) {
  root.AllowKeys({"$schema", "name", "command", "sizes", "parameters", "constraints", "default",
                  "flops", "problems"});
  Input input;
  const v1::Command command = ReadCommand(field, input.blobs);
  v1::KernelJob space;
  space.set_where(root.where());
  const auto name = root.Find("name");
  space.set_name(name ? name->Text() : ValidUtf8(path.stem().string()));
  ReadSpace(root, space);
  if (const auto flops = root.Find("flops")) *space.mutable_flops() = flops->Formula();
  AddProblems(root, space, input.spec);
  for (v1::Work& work : *input.spec.mutable_work()) {
    v1::CommandJob job;
    *job.mutable_space() = work.kernel();
    *job.mutable_command() = command;
    job.set_where(field.where());
    *work.mutable_command() = std::move(job);
  }
  return input;
}

}  // namespace

Input ParseKernelJob(const std::string& text, const fs::path& path) {
  if (text.size() > kMaxJobBytes) {
    throw InputError("{} is larger than the limit of {} MiB for a kernel job", path.string(),
                     kMaxJobBytes / kMebibyte);
  }
  const Field root = Field::Parse(text, path);
  if (IsT1Job(root)) return ReadT1Job(root);
  if (const auto command = root.Find("command")) return ReadCommandJob(root, *command, path);
  root.AllowKeys({"$schema", "name", "kernel", "sizes", "parameters", "constraints", "default",
                  "launch", "arguments", "tolerance", "reference", "flops", "timing", "macros",
                  "problems", "winner"});

  Input input;
  v1::KernelJob job;
  job.set_where(root.where());

  const Field kernel = root.Get("kernel");
  *job.mutable_kernel() = ReadKernel(kernel, kernel, {}, input.blobs);
  const auto name = root.Find("name");
  job.set_name(name ? name->Text() : job.kernel().name());
  ReadSpace(root, job);
  MarkTemplateParameters(job, input.blobs);
  for (const Field& entry : EntriesOf(root, "macros")) {
    v1::KernelJob::Size& macro = *job.add_macros();
    macro.set_name(entry.key());
    *macro.mutable_value() = entry.Formula();
  }
  *job.mutable_launch() = ReadLaunch(root.Get("launch"));
  ReadArguments(root, job, input.blobs);
  if (const auto reference = root.Find("reference")) {
    ReadReference(*reference, kernel, job, input.blobs);
  }
  for (const auto* argument : LeavesOf(*job.mutable_arguments())) {
    if (!argument->has_value() && !argument->has_size() && !argument->has_array() &&
        !argument->has_expected()) {
      throw InputError("{}: \"{}\" needs a \"value\" if it is a scalar, or a \"size\" if a buffer",
                       argument->where(), argument->name());
    }
  }
  if (const auto flops = root.Find("flops")) *job.mutable_flops() = flops->Formula();
  if (const auto timing = root.Find("timing")) {
    input.spec.mutable_options()->set_timing(
        timing->Choose<v1::Timing>({{"warm", v1::TIMING_WARM}, {"cold", v1::TIMING_COLD}}));
  }
  AddProblems(root, job, input.spec);
  return input;
}

}  // namespace tuner
