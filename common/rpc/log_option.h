#pragma once

#include <CLI/CLI.hpp>

#include "common/rpc/logging.h"

namespace tuner {

inline void AddLogFormatOption(CLI::App& app, LogFormat& format) {
  const auto store = [&format](const std::string& name) {
    format = name == "json" ? LogFormat::kJson : LogFormat::kText;
  };
  app.add_option_function<std::string>("--log-format", store, "How the log is written to stderr")
      ->check(CLI::IsMember({"text", "json"}))
      ->default_str("text");
}

}  // namespace tuner
