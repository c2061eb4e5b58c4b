#include "client/job_input.h"

#include "client/formats/gemm_log.h"
#include "client/formats/onnx_model.h"
#include "client/formats/recorded_space.h"
#include "client/formats/text.h"
#include "client/report.h"
#include "common/base/error.h"

namespace tuner {
namespace {

Input ReadFiles(const Options& options) {
  const std::vector<fs::path>& paths = options.inputs;
  const fs::path first = paths.empty() ? "" : paths.front();
  const auto refuse_unless = [&](bool is_fine, std::string_view flags, std::string_view kind) {
    if (!is_fine) throw InputError("{} are only for {}", flags, kind);
  };
  if (paths.size() == 1 && ResemblesOnnx(first)) {
    refuse_unless(options.gemm == GemmFlags(), "tune_gemm's flags", "its lists");
    return ReadModel(first, options.model);
  }
  refuse_unless(options.model.ByteSizeLong() == 0, "--input-shapes and --precision", "models");
  // A rank that called no GEMM leaves a log with none.
  if (std::ranges::any_of(paths, IsGemmLog)) {
    refuse_unless(options.gemm == GemmFlags(), "tune_gemm's flags", "its lists");
    Input input{.spec = ReadGemmLogs(paths)};
    input.spec.set_name(ValidUtf8(first.filename().string()) +
                        (paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : ""));
    return input;
  }
  if (paths.size() > 1) {
    throw InputError("only logs of GEMMs can be tuned together, and {} is none", first.string());
  }
  return ReadInput(first, options.gemm, options.layout);
}

}  // namespace

Input ReadJob(const Options& options) {
  Input input = ReadFiles(options);
  v1::JobSpec& spec = input.spec;
  if (options.strict && !spec.skipped().empty()) {
    throw InputError("--strict: part of the input cannot be tuned{}",
                     RenderSkipped(spec.skipped()));
  }
  spec.mutable_options()->MergeFrom(options.tuning);
  for (const fs::path& prior : options.priors) *spec.add_priors() = ReadSpaceFile(prior).space;
  return input;
}

}  // namespace tuner
