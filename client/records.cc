#include "client/records.h"

#include <google/protobuf/util/json_util.h>

#include <map>
#include <nlohmann/json.hpp>

#include "client/formats/text.h"
#include "client/json.h"
#include "common/base/error.h"
#include "common/data/names.h"

namespace tuner {
namespace {

using Json = nlohmann::ordered_json;

template <typename Message>
Message MessageOf(const Json& json) {
  Message message;
  const auto status = google::protobuf::util::JsonStringToMessage(json.dump(), &message);
  if (!status.ok()) throw InputError("{}", std::string(status.message()));
  return message;
}

template <typename Enum>
Enum EnumOf(const Json& name) {
  const auto& known = *google::protobuf::GetEnumDescriptor<Enum>();
  for (int index = 0; index < known.value_count(); ++index) {
    const auto value = static_cast<Enum>(known.value(index)->number());
    if (name == Name(value)) return value;
  }
  throw InputError("{} is not a {}", name.dump(), known.name());
}

v1::Timed TimedOf(const Json& json) {
  v1::Timed timed;
  timed.set_time_us(json.at("time_us").get<double>());
  timed.mutable_config()->set_family(json.at("family").get<std::string>());
  for (const auto& [name, value] : json.at("config").items()) {
    v1::Configuration::Setting& setting = *timed.mutable_config()->add_settings();
    setting.set_name(name);
    if (value.is_number_integer()) {
      setting.mutable_value()->set_integer(value.get<int64_t>());
    } else if (value.is_number()) {
      setting.mutable_value()->set_real(value.get<double>());
    } else {
      setting.mutable_value()->set_text(value.get<std::string>());
    }
  }
  // A tool may have sorted the keys, and a library's configuration begins with its solution.
  auto& settings = *timed.mutable_config()->mutable_settings();
  if (settings.size() == 2 && settings[0].name() == "resolved") settings.SwapElements(0, 1);
  return timed;
}

v1::Record RecordOf(const Json& json, const std::map<std::string, v1::DeviceInfo>& devices) {
  v1::Record record;
  *record.mutable_work() = MessageOf<v1::Work>(json.at("work"));
  v1::TaskStatus& task = *record.mutable_task();
  task.set_name(json.at("name").get<std::string>());
  task.set_state(EnumOf<v1::State>(json.at("state")));
  task.set_timing(EnumOf<v1::Timing>(json.at("timing")));
  task.set_weight(json.at("weight").get<double>());
  task.set_flops(json.at("flops").get<double>());
  task.set_trials(json.at("trials").get<uint64_t>());
  task.set_message(json.at("message").get<std::string>());
  task.set_baseline_name(json.at("baseline").at("name").get<std::string>());
  if (!json.at("device").is_null()) {
    *task.mutable_device() = devices.at(json.at("device").at("kind").get<std::string>());
  }
  using Status = v1::TaskStatus;
  for (const auto& [key, field] : {std::pair{"baseline", &Status::mutable_baseline},
                                   {"best", &Status::mutable_best},
                                   {"own_best", &Status::mutable_own_best},
                                   {"library_best", &Status::mutable_library_best},
                                   {"own_default", &Status::mutable_own_default}}) {
    if (json.at(key).contains("config")) *(task.*field)() = TimedOf(json.at(key));
  }
  for (const Json& finalist : json.at("finalists")) *task.add_finalists() = TimedOf(finalist);
  return record;
}

Records RecordsOf(const Json& json) {
  if (json.at("format") != kJsonFormat) {
    throw InputError("its format is {}, and this release reads {}", json.at("format").dump(),
                     kJsonFormat);
  }
  const std::string job = json.at("job").get<std::string>();
  if (!json.contains("devices")) {
    throw InputError(
        "it has results but not the work that they are for; `tunectl watch {} --output FILE` "
        "writes both",
        job);
  }
  Records records;
  records.job.set_id(ParseNumber<uint64_t>(job).value_or(0));
  records.job.set_name(json.at("name").get<std::string>());
  records.job.set_state(EnumOf<v1::State>(json.at("state")));
  records.job.set_seconds(json.at("seconds").get<double>());
  records.job.set_created_unix_seconds(json.at("created").get<int64_t>());
  *records.job.mutable_options() = MessageOf<v1::JobOptions>(json.at("options"));
  std::map<std::string, v1::DeviceInfo> devices;
  for (const Json& entry : json.at("devices")) {
    const auto device = MessageOf<v1::DeviceInfo>(entry);
    devices[device.kind()] = device;
  }
  for (const Json& task : json.at("tasks")) records.tasks.push_back(RecordOf(task, devices));
  return records;
}

}  // namespace

Records FetchRecords(Session& session, uint64_t job) {
  Records records{.job = session->GetJob(job)};
  records.job.clear_tasks();
  session->ListRecords(job, [&](const v1::Record& record) { records.tasks.push_back(record); });
  return records;
}

Records ReadRecords(const fs::path& path) {
  const std::string text = ReadText(path);
  try {
    return RecordsOf(Json::parse(text));
  } catch (const std::exception& error) {
    throw InputError("{} is not a records file as `tunectl tune --output` writes it: {}",
                     path.string(), error.what());
  }
}

Records LoadRecords(Session& session, const std::string& source) {
  const auto job = ParseNumber<uint64_t>(source);
  return job ? FetchRecords(session, *job) : ReadRecords(source);
}

}  // namespace tuner
