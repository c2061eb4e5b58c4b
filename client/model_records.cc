#include "client/model_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <iterator>

#include "client/phrases.h"
#include "common/base/error.h"
#include "common/data/names.h"
#include "common/device/profiles.h"
#include "common/package/target.h"

namespace tuner {
namespace {

bool IsWanted(const v1::DeviceProfile& device, const v1::JobOptions& wanted) {
  if (!wanted.device().empty() &&
      DeviceSelector::Parse(wanted.device()).backend != device.backend()) {
    return false;
  }
  if (wanted.gpu().empty() || boost::iequals(device.arch(), wanted.gpu())) return true;
  // A chip stands for all its products, which differ in their compute units.
  const v1::DeviceProfile named = BuiltInProfile(wanted.gpu());
  return IsCompatible(named, device) && (boost::iequals(named.arch(), wanted.gpu()) ||
                                         named.compute_units() == device.compute_units());
}

std::string DescribeDevices(const std::vector<const v1::Record*>& records) {
  std::vector<std::string> devices;
  devices.reserve(records.size());
  for (const v1::Record* record : records) {
    const v1::DeviceProfile& profile = record->task().device().profile();
    devices.push_back(fmt::format("{} on {}", DescribeDevice(profile), Name(profile.backend())));
  }
  return fmt::format("{}", fmt::join(devices, " and "));
}

std::string DescribeShapes(const v1::Model& model) {
  std::vector<std::string> shapes;
  for (const v1::Model::Shape& shape : model.input_shapes()) {
    shapes.push_back(fmt::format("{}:[{}]", shape.input(), fmt::join(shape.sizes(), ",")));
  }
  return fmt::format("{}", fmt::join(shapes, " "));
}

}  // namespace

ModelRecords SelectRecords(const Records& records, const v1::JobOptions& wanted) {
  std::vector<const v1::Record*> models;
  for (const v1::Record& record : records.tasks) {
    if (record.work().has_model()) models.push_back(&record);
  }
  if (models.empty()) {
    throw InputError("the records are of {}, which is not a model", records.job.name());
  }
  const auto unfinished = [&](const v1::TaskStatus& task) {
    return InputError(
        "the records' winners were never checked together in the whole model, since job {} is "
        "{}{}{}; finish it with `tunectl resume {} --output FILE`, or leave out --tuning-records",
        records.job.id(), Name(records.job.state()), task.message().empty() ? "" : ": ",
        task.message(), records.job.id());
  };
  if (!models[0]->task().has_device()) throw unfinished(models[0]->task());

  std::vector<const v1::Record*> chosen;
  std::ranges::copy_if(models, std::back_inserter(chosen), [&](const v1::Record* record) {
    return IsWanted(record->task().device().profile(), wanted);
  });
  if (chosen.empty()) {
    throw InputError(
        "the records are for another device: they are for {}, and the target is {}; tune on that "
        "device, or leave out --tuning-records",
        DescribeDevices(models), wanted.gpu().empty() ? wanted.device() : wanted.gpu());
  }
  const v1::Record& model = *chosen.front();
  const v1::DeviceInfo& device = model.task().device();
  for (const v1::Record* other : chosen) {
    if (DescribeDevices({other}) == DescribeDevices({&model})) continue;
    throw InputError("the records are for {}; name one with --target", DescribeDevices(chosen));
  }
  if (model.task().state() != v1::STATE_DONE) throw unfinished(model.task());

  ModelRecords selected{model.work().model(), device.profile(), {}};
  for (const v1::Record& record : records.tasks) {
    if (record.task().device().kind() == device.kind()) selected.parts.push_back(record);
  }
  return selected;
}

std::vector<std::string> AdoptSettings(const v1::Model& tuned, v1::Model& settings) {
  std::vector<std::string> notes;
  const bool is_half = tuned.precision() == v1::DATA_TYPE_F16;
  if (settings.precision() == v1::DATA_TYPE_UNSPECIFIED && is_half) {
    settings.set_precision(tuned.precision());
    notes.emplace_back("compiling with --precision fp16, as the records were tuned");
  }
  if ((settings.precision() == v1::DATA_TYPE_F16) != is_half) {
    throw InputError("the records were tuned with --precision {}; tune again, or leave it out",
                     is_half ? "fp16" : "fp32");
  }
  if (settings.input_shapes().empty() && !tuned.input_shapes().empty()) {
    *settings.mutable_input_shapes() = tuned.input_shapes();
    notes.push_back(fmt::format("compiling with --input-shapes \"{}\", as the records were tuned",
                                DescribeShapes(tuned)));
  }
  return notes;
}

}  // namespace tuner
