#include "client/formats/recorded_json.h"

#include <fmt/format.h>

#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>

#include "client/formats/quoting.h"
#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMaxDepth = 32;

// The entries come out one by one, so a large file is never whole in memory as JSON, and an
// interrupted run's gives all that it finished.
class Reader {
 public:
  void Parse(std::string_view text) {
    try {
      const Json rest =
          Json::parse(text, [this](int depth, Json::parse_event_t event, Json& value) {
            return Take(depth, event, value);
          });
    } catch (const Json::parse_error& error) {
      if (error.byte <= text.size()) throw InputError("it is not JSON: {}", error.what());
    } catch (const Json::exception& error) {
      throw InputError("entry {} is not as T4 or Kernel Tuner has it: {}", entries_.size() + 1,
                       error.what());
    }
  }

  SpaceFile Finish() const {
    if (entries_.empty())
      throw InputError("it has no T4 \"results\" and no Kernel Tuner \"cache\"");
    SpaceFile file;
    for (const std::string& name : names_) {
      file.space.add_parameters(name);
      file.header += CsvCell(name) + ",";
    }
    file.header += "time_ms,status";
    for (const Entry& entry : entries_) {
      v1::RecordedSpace::Row& row = *file.space.add_rows();
      std::string& line = file.rows.emplace_back();
      for (const std::string& value : entry.values) {
        *row.add_values() = ParseScalar(value);
        line += (row.values().rbegin()->has_text() ? CsvCell(value) : value) + ",";
      }
      if (entry.time)
        row.set_time(*entry.time * Milliseconds(entry.unit.empty() ? unit_ : entry.unit));
      line += entry.time ? fmt::format("{},ok", row.time()) : ",failed";
    }
    return file;
  }

 private:
  struct Entry {
    std::vector<std::string> values;
    std::optional<double> time;
    std::string unit;
  };

  static double Milliseconds(const std::string& unit) {
    // One writer spells it "miliseconds".
    if (unit.empty() || boost::iequals(unit, "ms") || boost::istarts_with(unit, "mil")) return 1;
    if (boost::iequals(unit, "us") || boost::istarts_with(unit, "micro")) return 1e-3;
    if (boost::iequals(unit, "ns") || boost::istarts_with(unit, "nano")) return 1e-6;
    if (boost::iequals(unit, "s") || boost::istarts_with(unit, "sec")) return 1e3;
    throw InputError("\"{}\" is not a unit of time", unit);
  }

  // A failure has a word in place of its time, and a timer that read zero is no optimum.
  static std::optional<double> TimeOf(const Json& value) {
    if (!value.is_number()) return std::nullopt;
    const double time = value;
    return std::isfinite(time) && time > 0 ? std::optional(time) : std::nullopt;
  }

  bool Take(int depth, Json::parse_event_t event, const Json& value) {
    using Event = Json::parse_event_t;
    if (depth > kMaxDepth) throw InputError("its JSON nests too deeply");
    if (depth == 1 && event == Event::key) section_ = value;
    if (depth == 1 && event == Event::array_end && section_ == "tune_params_keys") names_ = value;
    if (depth == 1 && event == Event::object_end && section_ == "metadata") {
      unit_ = value.value("timeunit", "");
    }
    if (depth != 2 || event != Event::object_end) return true;
    if (section_ == "results") AddResult(value);
    if (section_ == "cache") AddCached(value);
    return section_ != "results" && section_ != "cache";
  }

  Entry ValuesOf(const Json& settings) const {
    Entry entry;
    for (const std::string& name : names_) {
      const Json& value = settings.at(name);
      entry.values.push_back(value.is_string() ? value.get<std::string>() : value.dump());
    }
    return entry;
  }

  void AddResult(const Json& result) {
    const Json& configuration = result.at("configuration");
    if (entries_.empty()) {
      for (const auto& setting : configuration.items()) names_.push_back(setting.key());
    }
    Entry entry = ValuesOf(configuration);
    if (result.value("invalidity", "correct") == "correct") {
      for (const Json& measurement : result.value("measurements", Json::array())) {
        if (!boost::iequals(measurement.value("name", ""), "time")) continue;
        entry.time = TimeOf(measurement.at("value"));
        entry.unit = measurement.value("unit", "");
      }
      if (!entry.time) entry.time = MeanOf(result.at("times").value("runtimes", Json::array()));
    }
    entries_.push_back(std::move(entry));
  }

  static std::optional<double> MeanOf(const Json& times) {
    double sum = 0;
    for (const Json& time : times) sum += TimeOf(time).value_or(NAN);
    return TimeOf(sum / static_cast<double>(times.size()));
  }

  void AddCached(const Json& cached) {
    if (names_.empty()) throw InputError("its tune_params_keys must come before its cache");
    Entry entry = ValuesOf(cached);
    if (!cached.contains("__error__")) entry.time = TimeOf(cached.value("time", Json()));
    entries_.push_back(std::move(entry));
  }

  std::string section_;
  std::string unit_;
  std::vector<std::string> names_;
  std::vector<Entry> entries_;
};

}  // namespace

SpaceFile ParseRecordedJson(std::string_view text) {
  Reader reader;
  reader.Parse(text);
  return reader.Finish();
}

}  // namespace tuner
