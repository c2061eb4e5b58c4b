// Whether a job's records fit what `compile` was asked for. These throw InputError if not.
#pragma once

#include <string>
#include <vector>

#include "client/records.h"

namespace tuner {

// The records of one model on one kind of device.
struct ModelRecords {
  v1::Model model;
  v1::DeviceProfile device;
  // The whole model's is among them.
  std::vector<v1::Record> parts;
};

// Those for the device that `wanted` names, or the only ones. The whole model must have passed.
ModelRecords SelectRecords(const Records& records, const v1::JobOptions& wanted);

// Gives `settings` the input shapes and precision that it lacks and `tuned` has. Returns a note on
// each.
std::vector<std::string> AdoptSettings(const v1::Model& tuned, v1::Model& settings);

}  // namespace tuner
