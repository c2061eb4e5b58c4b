#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <memory>
#include <optional>

#include "client/command.h"
#include "client/export_builds.h"
#include "client/exports/exports.h"
#include "client/formats/gemm_log.h"
#include "client/formats/quoting.h"
#include "client/formats/text.h"
#include "client/option_values.h"
#include "client/output_file.h"
#include "client/records.h"
#include "client/terminal.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// In the order of kFormatNames.
enum class Format { kHeader, kTunableOp, kHipblaslt, kCsv, kT4, kKernelTuner, kMacros, kFolder };
const std::vector<std::string_view> kFormatNames = {
    "header", "tunableop", "hipblaslt", "csv", "t4", "kernel-tuner", "macros", "folder"};

struct ExportOptions {
  std::string source;
  std::optional<Format> format;
  std::vector<std::string> tasks;
  std::string gpu;
  fs::path validators;
  HeaderOptions header;
};

// A header is ours or a user's macros, which only the job can say.
Format GuessFormat(const fs::path& output) {
  const std::string name = boost::to_lower_copy(output.filename().string());
  const std::string extension = fs::path(name).extension();
  const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  std::error_code missing;
  if (!output.empty() && (name.empty() || fs::is_directory(output, missing)))
    return Format::kFolder;
  if (extension == ".h" || extension == ".hpp" || extension == ".cuh") return Format::kHeader;
  if (has("override")) return Format::kHipblaslt;
  if (extension == ".csv") return has("tunableop") ? Format::kTunableOp : Format::kCsv;
  if (extension == ".json" && has("t4") != has("cache")) {
    return has("t4") ? Format::kT4 : Format::kKernelTuner;
  }
  throw InputError("give --format, as one of: {}", fmt::join(kFormatNames, ", "));
}

void Select(std::vector<v1::Record>& tasks, const ExportOptions& options) {
  for (const std::string& name : options.tasks) {
    const auto named = [&](const v1::Record& record) { return record.task().name() == name; };
    if (std::ranges::none_of(tasks, named)) throw InputError("the job has no task \"{}\"", name);
  }
  std::erase_if(tasks, [&](const v1::Record& record) {
    const v1::DeviceInfo& device = record.task().device();
    return (!options.tasks.empty() &&
            std::ranges::count(options.tasks, record.task().name()) == 0) ||
           !boost::icontains(fmt::format("{} {} {}", device.profile().name(),
                                         device.profile().arch(), device.toolchain()),
                             options.gpu);
  });
  if (tasks.empty())
    throw InputError("no task ran on a device with \"{}\" in its name", options.gpu);
}

// Those of --validators replace the input's. How the input's rows were spelled still holds.
std::vector<std::string> ValidatorsOf(const v1::JobStatus& job, const fs::path& path) {
  if (path.empty()) return {job.options().validators().begin(), job.options().validators().end()};
  std::vector<std::string> validators = ReadValidators(path);
  if (std::ranges::none_of(validators,
                           [](const auto& row) { return row.starts_with("PT_VERSION,"); })) {
    throw InputError("{} has no row Validator,PT_VERSION", path.string());
  }
  const auto key = [](const std::string& row) { return row.substr(0, row.find(',')); };
  const bool same_release = std::ranges::none_of(job.options().validators(), [&](const auto& row) {
    return key(row) == "PT_VERSION" && std::ranges::count(validators, row) == 0;
  });
  for (const std::string& row : job.options().validators()) {
    if (same_release && boost::to_lower_copy(key(row)) == key(row) &&
        std::ranges::count(validators, key(row), key) == 0) {
      validators.push_back(row);
    }
  }
  return validators;
}

void SaveFolder(const fs::path& folder, const std::map<std::string, std::string>& files) {
  // The names are common ones, so only an earlier export's files are replaced.
  const fs::path launcher = folder / "launch.h";
  const bool is_ours =
      fs::exists(launcher) && ReadText(launcher).starts_with("// Written by tunectl export");
  for (const auto& [name, content] : files) {
    if (!is_ours && fs::exists(folder / name)) {
      throw InputError("--output would overwrite {}", (folder / name).string());
    }
  }
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError("cannot create {}: {}", folder.string(), error.message());
  for (const auto& [name, content] : files) SaveOutput(folder / name, content);
}

std::string TextOf(Format format, const ExportSource& source, const ExportOptions& options) {
  switch (format) {
    case Format::kHeader:
      return KernelHeader(source, options.header);
    case Format::kTunableOp:
      return TunableOpFile(source, ValidatorsOf(source.job, options.validators));
    case Format::kHipblaslt:
      return HipblasltOverrideFile(source);
    case Format::kCsv:
      return ResultsCsv(source);
    case Format::kT4:
      return T4File(source);
    case Format::kKernelTuner:
      return KernelTunerCache(source);
    default:
      return MacroHeader(source);
  }
}

int Export(const Options& common, const ExportOptions& options) {
  Format format = options.format ? *options.format : GuessFormat(common.output);
  if (format == Format::kFolder && common.output.empty())
    throw InputError("a folder needs --output");
  if (format != Format::kFolder && !common.output.empty())
    CheckOutput(common.output, {options.source, common.location.database});
  if (format != Format::kHeader && !options.header.target.empty()) {
    throw InputError("--target is only for --format header");
  }

  // A records file needs a server only to build, and its store only for a user's sources.
  const auto job = ParseNumber<uint64_t>(options.source);
  std::optional<Session> started;
  const auto session = [&]() -> Session& {
    const bool stored = job || format == Format::kFolder;
    if (!started)
      started.emplace(common.location, stored ? Storage::kExisting : Storage::kTemporary);
    return *started;
  };
  Records records = job ? FetchRecords(session(), *job) : ReadRecords(options.source);
  if (records.tasks.empty()) throw InputError("{} has no tasks", options.source);
  Select(records.tasks, options);
  const v1::Work& first = records.tasks[0].work();
  if (!options.format && format == Format::kHeader && (first.has_kernel() || first.has_command())) {
    format = Format::kMacros;
  }

  ExportSource source{
      .job = std::move(records.job), .tasks = std::move(records.tasks), .note = Tell};
  source.build = [&](const v1::BuildRequest& request, Blobs& sources) {
    if (request.compile()) {
      const bool opencl = request.profile().backend() == v1::BACKEND_OPENCL;
      session()->NeedWorker(opencl ? "opencl" : "none");
    }
    return BuildPrograms(session(), request, sources);
  };
  source.trials = [&] {
    std::vector<v1::Trial> trials;
    if (!job) {
      Tell("a records file has only the finalists; give the job's number for every trial");
      return trials;
    }
    session()->ListTrials(*job, [&](const v1::TrialPage& page) {
      trials.insert(trials.end(), page.trials().begin(), page.trials().end());
    });
    return trials;
  };

  if (format == Format::kFolder) {
    SaveFolder(common.output, KernelFolder(source, options.header.name_space));
  } else if (common.output.empty()) {
    Print(TextOf(format, source, options));
  } else {
    SaveOutput(common.output, TextOf(format, source, options));
  }
  return kExitSuccess;
}

}  // namespace

Commands ExportCommands(Options& common) {
  const auto options = std::make_shared<ExportOptions>();
  ExportOptions& o = *options;
  const Flags flags = {
      {"SOURCE", "SOURCE", "A job's number, or a records file", Into(o.source), true},
      {"--format", "FORMAT",
       fmt::format("{} (default: by the output's name)", fmt::join(kFormatNames, ", ")),
       [&o](const std::string& text) {
         o.format = static_cast<Format>(ParseChoice(text, kFormatNames));
       }},
      {.name = "--task",
       .value_name = "NAME",
       .help = "Only this task; may be repeated",
       .store = Onto(o.tasks),
       .repeated = true},
      {"--gpu", "WORDS", "Only the tasks of this chip, product or toolchain", Into(o.gpu)},
      {"--validators", "FILE", "A TunableOp file of the PyTorch that will read ours",
       Into(o.validators)},
      {"--namespace", "NAME", "Of a header's C++ (default tuned)",
       [&o](const std::string& text) {
         if (!IsIdentifier(text)) throw InputError("\"{}\" cannot be a name in C++", text);
         o.header.name_space = text;
       }},
      {"--target", "CHIP", "A header of untuned kernels for another chip, such as gfx942",
       [&o](const std::string& text) { o.header.target = ValidUtf8(text); }}};
  return {{"export", "Write a job's kernels or results in another tool's form",
           "tunectl export 7 --output tuned.h\n"
           "tunectl export records.json --output tunableop_results0.csv\n"
           "tunectl export 7 --format t4 --task scale",
           flags + OutputFlag(common, "The file or folder (default: standard output)") +
               LocationFlags(common),
           [&common, options] { return Export(common, *options); }}};
}

}  // namespace tuner
