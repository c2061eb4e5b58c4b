#include "common/data/names.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>

#include "common/base/error.h"

namespace tuner {
namespace {

std::string Plain(const std::string& enumerator, std::string_view prefix) {
  if (enumerator.empty()) return "unknown";
  return boost::to_lower_copy(enumerator.substr(prefix.size()));
}

}  // namespace

std::string Name(v1::Outcome outcome) { return Plain(v1::Outcome_Name(outcome), "OUTCOME_"); }
std::string Name(v1::DataType type) { return Plain(v1::DataType_Name(type), "DATA_TYPE_"); }
std::string Name(v1::Backend backend) { return Plain(v1::Backend_Name(backend), "BACKEND_"); }
std::string Name(v1::State state) { return Plain(v1::State_Name(state), "STATE_"); }
std::string Name(v1::Timing timing) { return Plain(v1::Timing_Name(timing), "TIMING_"); }
std::string Name(v1::SearchPolicy policy) {
  return Plain(v1::SearchPolicy_Name(policy), "SEARCH_POLICY_");
}

std::string Describe(const v1::Configuration& config) {
  std::string text;
  for (const auto& setting : config.settings()) {
    const v1::Scalar& value = setting.value();
    text += fmt::format("{}{}=", text.empty() ? "" : " ", setting.name());
    if (value.has_integer()) text += fmt::format("{}", value.integer());
    if (value.has_real()) text += fmt::format("{}", value.real());
    text += value.text();
  }
  return text;
}

DeviceSelector DeviceSelector::Parse(std::string_view text) {
  const size_t colon = text.find(':');
  DeviceSelector selector{};
  const std::string backend = boost::to_upper_copy(std::string(text.substr(0, colon)));
  bool valid = v1::Backend_Parse("BACKEND_" + backend, &selector.backend) &&
               selector.backend != v1::BACKEND_UNSPECIFIED;
  if (colon != std::string_view::npos) {
    int index = -1;
    const char* end = text.data() + text.size();
    valid &= std::from_chars(text.data() + colon + 1, end, index).ptr == end && index >= 0;
    selector.index = index;
  }
  if (!valid) {
    throw InputError(
        "no such device \"{}\": name hip, cuda or opencl, optionally with an index, as in hip:0",
        text);
  }
  return selector;
}

bool DeviceSelector::Matches(std::string_view device_id) const {
  const DeviceSelector device = Parse(device_id);
  return device.backend == backend && (!index || index == device.index);
}

}  // namespace tuner
