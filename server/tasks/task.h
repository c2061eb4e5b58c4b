#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/search/space.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

// One algorithm for a problem, on one device profile.
struct Family {
  // Records of one name guide each other's search, across shapes, devices and versions.
  std::string name;
  // It holds only what the device's limits allow.
  std::shared_ptr<const Space> space;
  // Quantities that may explain the time, over the space's parameters.
  std::vector<Expression> features;
  // Throws InputError if one of the job's expressions fails on these values.
  std::function<v1::Program(const std::vector<Value>& values)> build;
};

// A problem on one device profile, and the ways to solve it.
struct Task {
  std::string name;
  double flops = 0;
  // The job sets its timing and seed.
  v1::Problem problem;
  Family family;
  // What the user would run untuned.
  Config baseline;
  // Numbers that describe the problem's size, to find the nearest among a family's records.
  std::vector<double> shape;
  std::vector<std::string> notes;
  // Content that the task's programs name and the user did not upload, by hash.
  std::map<std::string, std::string> blobs;
};

}  // namespace tuner
