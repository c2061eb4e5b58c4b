#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/support/sandbox.h"

namespace tuner::test {

// A portable kernel with one parameter, MODE, whose default is its first value. Each thread below n
// runs `body` with its index in `i`.
struct ToyJob {
  std::string body = "y[i] = 2 * x[i];";
  std::string modes = "[0, 1]";
  int n = 1000;
  std::string signature = "GLOBAL float* y, GLOBAL float* x";
  // Those before the last, which is n.
  std::vector<std::string> arguments = {"{name: y, type: f32, size: n, access: write}",
                                        "{name: x, type: f32, size: n}"};
  // More source before the kernel, and more keys of the job.
  std::string preamble;
  std::string keys;

  // Returns the job file's name.
  std::string WriteTo(const Sandbox& sandbox, const std::string& name = "toy") const;
};

// A job of `count` right candidates on the HIP double, each of whose launches takes `us`.
ToyJob SteadyJob(int count, int us = 0);

std::map<int, Json> ByMode(const std::vector<Json>& trials);
// "wrong_result: 1 of 1000 elements...".
std::string Summary(const Json& trial);

// A .npy file of little-endian elements; `descr` is as NumPy writes it, such as "<f4".
std::string Npy(const std::string& descr, size_t count, std::string_view bytes);

}  // namespace tuner::test
