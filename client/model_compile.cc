#include <fmt/format.h>
#include <malloc.h>

#include <nlohmann/json.hpp>

#include "client/command.h"
#include "client/formats/onnx_model.h"
#include "client/formats/text.h"
#include "client/json_line.h"
#include "client/model_commands.h"
#include "client/model_records.h"
#include "client/output_file.h"
#include "client/phrases.h"
#include "client/terminal.h"
#include "common/base/error.h"
#include "common/base/stopwatch.h"
#include "common/data/names.h"
#include "common/device/profiles.h"
#include "tuner/v1/model_service.pb.h"

namespace tuner {
namespace {

using Summary = v1::CompileResponse::Summary;

// HIP and CUDA compile for a known target with no device.
void NeedCompiler(const Session& session, const v1::JobOptions& wanted,
                  const std::optional<ModelRecords>& records) {
  if (records) {
    return session->NeedWorker(records->device.backend() == v1::BACKEND_OPENCL ? "opencl" : "none");
  }
  if (!wanted.gpu().empty()) {
    const v1::Backend backend = BuiltInProfile(wanted.gpu()).backend();
    if (!wanted.device().empty() && DeviceSelector::Parse(wanted.device()).backend != backend) {
      throw InputError("{} is not a device of {}", wanted.gpu(), wanted.device());
    }
    return session->NeedWorker("none");
  }
  try {
    session->NeedWorker(wanted.device());
  } catch (const InputError& error) {
    throw InputError("{}\nTo compile with no GPU, name a chip, as in --target gfx942",
                     error.what());
  }
}

std::string Render(const Summary& summary, const Options& options, size_t bytes, double seconds) {
  if (options.json) {
    return JsonLine({{"package", options.output.string()},
                     {"bytes", bytes},
                     {"target", summary.target().arch()},
                     {"backend", Name(summary.target().backend())},
                     {"layers", summary.layers()},
                     {"tuned_layers", summary.tuned_layers()},
                     {"library_layers", summary.library_layers()},
                     {"steps", summary.steps()},
                     {"notes", std::vector(summary.notes().begin(), summary.notes().end())},
                     {"seconds", seconds}});
  }
  std::string text =
      fmt::format("{} ({:.1f} MiB) is for {}, and was compiled in {}\n{} from {}, {} tuned",
                  options.output.string(), static_cast<double>(bytes) / kMebibyte,
                  DescribeDevice(summary.target()), FormatDuration(seconds),
                  Count(summary.steps(), "step"), Count(summary.layers(), "distinct layer"),
                  summary.tuned_layers() > 0 ? fmt::to_string(summary.tuned_layers()) : "none");
  if (summary.library_layers() > 0) {
    text +=
        fmt::format("\nthe vendor's library runs {}; our own kernels stand in where it is missing",
                    Count(summary.library_layers(), "layer"));
  }
  return PrintableLines(text);
}

}  // namespace

int Compile(const Options& options, const std::optional<std::string>& source) {
  const Stopwatch stopwatch;
  CheckOutput(options.output, {options.input, source.value_or("")});
  // A job's number is in the user's own database. Otherwise compiling leaves nothing behind.
  const bool is_job = source && ParseNumber<uint64_t>(*source);
  Session session(options.location, is_job ? Storage::kExisting : Storage::kTemporary);

  v1::CompileRequest request;
  v1::Model settings = options.model;
  v1::JobOptions limits = options.tuning;
  std::optional<ModelRecords> records;
  std::vector<std::string> notes;
  std::string tuned_name;
  if (source) {
    const Records all = LoadRecords(session, *source);
    records = SelectRecords(all, options.tuning);
    notes = AdoptSettings(records->model, settings);
    request.mutable_records()->Add(records->parts.begin(), records->parts.end());
    limits = all.job.options();
    tuned_name = all.job.name();
  }
  Input input = ReadModel(options.input, settings);
  *request.mutable_job() = input.spec;
  *request.mutable_job()->mutable_options() = limits;
  const bool is_other = records && records->model.onnx() != input.spec.work(0).model().onnx();
  if (is_other) {
    notes.push_back(fmt::format(
        "the records are for another model, {}; they are applied, since it has all of this one's "
        "layers",
        tuned_name));
  }
  NeedCompiler(session, options.tuning, records);

  Summary summary;
  std::string package;
  try {
    session->CompileModel(std::move(input.blobs), request, [&](const v1::CompileResponse& part) {
      package += part.data();
      if (!part.has_summary()) return;
      summary = part.summary();
      // The package is as large as the weights, whose memory is free again but still ours.
      malloc_trim(0);
      package.reserve(summary.most_bytes());
    });
  } catch (const InputError& error) {
    if (!is_other) throw;
    throw InputError("{}\nThe records are for another model, {}", error.what(), tuned_name);
  }
  SaveOutput(options.output, package);

  summary.mutable_notes()->Add(notes.begin(), notes.end());
  for (const std::string& note : summary.notes()) Tell("note: " + note);
  Print(Render(summary, options, package.size(), stopwatch.seconds()));
  return kExitSuccess;
}

}  // namespace tuner
