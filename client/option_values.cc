#include "client/option_values.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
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

std::string ParseDevice(std::string_view text) {
  std::string name = boost::to_lower_copy(std::string(text));
  if (name.starts_with("rocm")) name.replace(0, 4, "hip");
  // As tvmc calls OpenCL.
  if (name == "cl") name = "opencl";
  const DeviceSelector device = DeviceSelector::Parse(name);
  return Name(device.backend) + (device.index ? fmt::format(":{}", *device.index) : "");
}

double ParsePercentage(std::string_view text) {
  const auto percent = ParseNumber<double>(Trim(text, " %"));
  if (!percent || !(*percent >= 0)) throw InputError("\"{}\" is not a percentage such as 3%", text);
  return *percent / 100;
}

void ParseInputShapes(std::string_view text, v1::Model& model) {
  const auto refuse = [whole = text] {
    return InputError("\"{}\" is not a list of shapes such as \"data:[1,3,224,224] mask:[1,128]\"",
                      whole);
  };
  for (text = Trim(text); !text.empty();) {
    // A name may itself hold a colon, as TensorFlow's "input:0" does.
    const size_t open = text.find('[');
    const size_t close = text.find(']');
    const std::string_view head = Trim(text.substr(0, open));
    if (close == std::string_view::npos || close < open || head.size() < 2 ||
        !head.ends_with(':')) {
      throw refuse();
    }
    v1::Model::Shape& shape = *model.add_input_shapes();
    shape.set_input(ValidUtf8(Trim(head.substr(0, head.size() - 1))));
    std::string sizes(text.substr(open + 1, close - open - 1));
    std::ranges::replace(sizes, ',', ' ');
    for (const std::string_view word : Words(sizes)) {
      const auto size = ParseNumber<int64_t>(word);
      if (!size || *size < 1) throw refuse();
      shape.add_sizes(*size);
    }
    text = Trim(text.substr(close + 1), " \t,;");
  }
}

size_t ParseChoice(std::string_view text, const std::vector<std::string_view>& words) {
  const auto found = std::ranges::find(words, boost::to_lower_copy(std::string(text)));
  if (found == words.end()) throw InputError("unknown \"{}\"; {}", text, Suggest(text, words));
  return found - words.begin();
}

}  // namespace tuner
