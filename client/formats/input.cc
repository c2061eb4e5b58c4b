#include "client/formats/input.h"

#include <algorithm>
#include <array>

#include "client/formats/kernel_job.h"
#include "client/formats/miopen_log.h"
#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// Any one key will do, so that a job with a typo in another is still told what is wrong with it.
bool ResemblesKernelJob(std::string_view text) {
  constexpr std::array<std::string_view, 5> kMarks = {
      "kernel:", "launch:", "arguments:", "\"kernel\"", "\"arguments\""};
  return std::ranges::any_of(
      kMarks, [&](std::string_view mark) { return text.find(mark) != std::string_view::npos; });
}

Input Parse(const std::string& text, const fs::path& path) {
  if (auto log = ParseMiopenLog(text, path)) return {.spec = *std::move(log)};
  if (ResemblesKernelJob(text)) return ParseKernelJob(text, path);
  if (Trim(text, " \t\n").empty()) throw InputError("{} is empty", path.string());
  throw InputError(
      "{} is neither a kernel job (YAML or JSON, with the keys kernel, launch and arguments) nor a "
      "log with \"MIOpenDriver conv\" lines",
      path.string());
}

}  // namespace

Input ReadInput(const fs::path& path) {
  Input input = Parse(ReadText(path), path);
  input.spec.set_name(ValidUtf8(path.filename().string()));
  return input;
}

}  // namespace tuner
