#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace tuner {

// One line of ASCII, as --json prints everything. What is not UTF-8 is replaced.
inline std::string JsonLine(const nlohmann::ordered_json& json) {
  using Handler = nlohmann::ordered_json::error_handler_t;
  return json.dump(-1, ' ', /*ensure_ascii=*/true, Handler::replace) + "\n";
}

}  // namespace tuner
