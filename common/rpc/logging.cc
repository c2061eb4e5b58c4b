#include "common/rpc/logging.h"

#include <fmt/chrono.h>
#include <grpc/support/log.h>
#include <spdlog/cfg/env.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <nlohmann/json.hpp>

namespace tuner {
namespace {

LogFormat log_format = LogFormat::kText;

// Never freed: gRPC's threads may outlive spdlog's registry, which is destroyed at exit.
const std::shared_ptr<spdlog::logger>* grpc_logger = nullptr;

// Anyone who reaches a port can cause these lines, and choose some of their bytes.
void LogForGrpc(gpr_log_func_args* entry) {
  constexpr int kLinesASecond = 10;
  static std::atomic<time_t> second;
  static std::atomic<int> lines;
  if (const time_t now = time(nullptr); second.exchange(now) != now) lines = 0;
  if (++lines <= kLinesASecond)
    (*grpc_logger)->warn("gRPC: {:?}", std::string_view(entry->message));
}

class JsonFormatter final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    using std::chrono::milliseconds;
    const auto time = std::chrono::floor<milliseconds>(entry.time.time_since_epoch()).count();
    const spdlog::string_view_t level = spdlog::level::to_string_view(entry.level);
    const nlohmann::ordered_json line = {
        {"time", fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(time / 1000), time % 1000)},
        {"level", std::string(level.begin(), level.end())},
        {"program", program_invocation_short_name},
        {"message", std::string(entry.payload.begin(), entry.payload.end())}};
    fmt::format_to(std::back_inserter(out), "{}\n",
                   line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }

  std::unique_ptr<formatter> clone() const override { return std::make_unique<JsonFormatter>(); }
};

}  // namespace

void StartLogging(LogFormat format) {
  log_format = format;
  spdlog::default_logger()->sinks() = {std::make_shared<spdlog::sinks::stderr_color_sink_mt>()};
  if (format == LogFormat::kJson) spdlog::set_formatter(std::make_unique<JsonFormatter>());
  spdlog::cfg::load_env_levels();
  grpc_logger = new std::shared_ptr(spdlog::default_logger());
  gpr_set_log_function(LogForGrpc);
}

void LogLastWords(std::string_view words) {
  if (log_format == LogFormat::kText) return fmt::print(stderr, "{}\n", words);
  spdlog::default_logger()->sinks().front()->log({"", spdlog::level::critical, words});
}

void SilenceGrpc() {
  gpr_set_log_function([](gpr_log_func_args*) {});
}

}  // namespace tuner
