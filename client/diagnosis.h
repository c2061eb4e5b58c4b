#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/v1/tuner_service.pb.h"

namespace tuner {

// One kernel that misbehaves on purpose, on one device.
struct Probe {
  std::string device;
  // A value of CASE in kernels/doctor.c.
  std::string name;
  // Any of these is right.
  std::vector<v1::Outcome> expected;
  // Absent if it never ran.
  std::optional<v1::Outcome> actual;
  std::string detail;

  bool AsExpected() const;
};

// The probes for a device, yet to run. The first is the kernel that does nothing wrong.
std::vector<Probe> PlanProbes(const v1::DeviceInfo& device, bool with_hang);

// What `doctor` found.
struct Diagnosis {
  std::string server_version;
  std::string system;
  v1::WorkerList workers;
  std::vector<Probe> probes;
  // Surprises that are no probe's.
  std::vector<std::string> problems;

  bool Healthy() const;
};

std::string RenderDiagnosis(const Diagnosis& diagnosis);

}  // namespace tuner
