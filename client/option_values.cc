#include "client/option_values.h"

#include <map>

#include "client/formats/text.h"
#include "common/base/error.h"
#include "common/data/names.h"

namespace tuner {

double ParseDuration(std::string_view text) {
  constexpr double kYear = 365 * 24 * 3600;
  const std::map<std::string_view, double> units = {{"", 1},   {"ms", 1e-3}, {"s", 1},
                                                    {"m", 60}, {"min", 60},  {"h", 3600}};
  const size_t digits = text.find_last_of("0123456789.") + 1;
  const auto unit = units.find(Trim(text.substr(digits)));
  const auto number = ParseNumber<double>(text.substr(0, digits));
  const double seconds = number && unit != units.end() ? *number * unit->second : 0;
  if (seconds <= 0 || seconds > kYear) {
    throw InputError("\"{}\" is not a time above 0 and up to a year, such as 90, 60s, 5m or 1h",
                     text);
  }
  return seconds;
}

uint64_t ParseWhole(std::string_view text, uint64_t least, uint64_t most) {
  const auto number = ParseNumber<uint64_t>(text);
  if (!number || *number < least || *number > most) {
    throw InputError("\"{}\" is not a whole number from {} {}", text, least,
                     most == UINT64_MAX ? "up" : fmt::format("to {}", most));
  }
  return *number;
}

v1::SearchPolicy ParsePolicy(std::string_view text) {
  for (int number = v1::SearchPolicy_MIN; number <= v1::SearchPolicy_MAX; ++number) {
    const auto policy = static_cast<v1::SearchPolicy>(number);
    if (Name(policy) == text) return policy;
  }
  throw InputError("\"{}\" is not model, random or exhaustive", text);
}

}  // namespace tuner
