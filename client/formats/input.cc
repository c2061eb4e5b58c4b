#include "client/formats/input.h"

#include <algorithm>
#include <array>

#include "client/formats/kernel_job.h"
#include "client/formats/miopen_log.h"
#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// Any one key will do, so that a job with a typo in another is still told what is wrong with it. A
// log may well mention a command, though.
bool ResemblesKernelJob(std::string_view text) {
  constexpr std::array<std::string_view, 7> kMarks = {"\"KernelSpecification\"",
                                                      "\"ConfigurationSpace\"",
                                                      "kernel:",
                                                      "launch:",
                                                      "arguments:",
                                                      "\"kernel\"",
                                                      "\"arguments\""};
  const auto has = [&](std::string_view mark) { return text.find(mark) != std::string_view::npos; };
  return std::ranges::any_of(kMarks, has) ||
         (has("command:") && (has("\nparameters:") || has("  run:") || has("{run:"))) ||
         (has("\"command\"") && has("\"run\""));
}

Input Parse(const std::string& text, const fs::path& path, const GemmFlags& flags,
            std::optional<v1::Convolution::Layout> layout) {
  if (ResemblesGemmList(text) && !ResemblesKernelJob(text)) {
    return {.spec = ParseGemmList(text, path, flags)};
  }
  if (flags != GemmFlags()) {
    throw InputError("{} is not a list of GEMMs, so it takes no flags for their types or bias",
                     path.string());
  }
  if (auto log = ParseMiopenLog(text, path, layout)) return {.spec = *std::move(log)};
  if (ResemblesKernelJob(text)) return ParseKernelJob(text, path);
  if (Trim(text, " \t\n").empty()) throw InputError("{} is empty", path.string());
  throw InputError(
      "{} is neither a kernel job (YAML or JSON, with the keys kernel, launch and arguments) nor a "
      "list of GEMMs (YAML, with the keys M, N, K, rowMajorA and rowMajorB) nor a "
      "log with \"MIOpenDriver conv\", \"hipblaslt-bench\" or \"rocblas-bench\" lines, nor a "
      "TunableOp CSV, nor an ONNX model",
      path.string());
}

}  // namespace

Input ReadInput(const fs::path& path, const GemmFlags& flags,
                std::optional<v1::Convolution::Layout> layout) {
  if (path.empty()) return {.spec = GemmOfFlags(flags)};
  if (flags.DescribeShape())
    throw InputError("-m, -n, -k, -col_a and -col_b cannot go with a file");
  Input input = Parse(ReadText(path), path, flags, layout);
  input.spec.set_name(ValidUtf8(path.filename().string()));
  return input;
}

}  // namespace tuner
