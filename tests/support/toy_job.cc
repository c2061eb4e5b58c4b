#include "tests/support/toy_job.h"

#include <fmt/format.h>

namespace tuner::test {

std::string ToyJob::WriteTo(const Sandbox& sandbox, const std::string& name) const {
  sandbox.Write(name + ".kernel", fmt::format(R"({}
KERNEL(64) toy({}, int n) {{
  const int i = BLOCK_X * 64 + THREAD;
  if (i >= n) return;
  {}
}}
)",
                                              preamble, signature, body));
  return sandbox.Write(name + ".yaml",
                       fmt::format(R"yaml(kernel: {{file: {}.kernel, name: toy, language: portable}}
sizes: {{n: {}}}
parameters:
  MODE: {}
launch: {{block: 64, grid: "ceil(n / 64)"}}
arguments:
  - {}
  - {{name: n, type: i32, value: n}}
{}
)yaml",
                                   name, n, modes, fmt::join(arguments, "\n  - "), keys));
}

ToyJob SteadyJob(int count, int us) {
  return {.body = fmt::format("y[i] = 2 * x[i]; if (i == 0) hip_double_spend({});", us),
          .modes = fmt::format("range({})", count),
          .n = 64};
}

std::map<int, Json> ByMode(const std::vector<Json>& trials) {
  std::map<int, Json> modes;
  for (const Json& trial : trials) modes[trial["config"]["MODE"]] = trial;
  return modes;
}

std::string Summary(const Json& trial) {
  if (trial.is_null()) return "no such trial";
  const std::string detail = trial["detail"];
  return trial["outcome"].get<std::string>() + (detail.empty() ? "" : ": " + detail);
}

std::string Npy(const std::string& descr, size_t count, std::string_view bytes) {
  const std::string header = fmt::format(
      "{:<117}\n",
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}", descr, count));
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + std::string(bytes);
}

}  // namespace tuner::test
