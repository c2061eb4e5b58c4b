// What the tests of the libraries share.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "common/library/library.h"

namespace tuner {

// A library, and for a double what it stands on.
struct Host {
  const char* library;
  const char* arch = "";
  const char* rocm = "";
};

std::ostream& operator<<(std::ostream& stream, const Host& host);

class LibraryTest : public ::testing::TestWithParam<Host> {
 protected:
  // Skips the test if the library is NVIDIA's and cannot run here.
  void SetUp() override;
  ~LibraryTest() override;

  void Set(const std::string& variable, const std::string& value);
  bool Is(const std::string& library) const { return library == GetParam().library; }
  int64_t Pick(const std::vector<int64_t>& values) { return values[rng_() % values.size()]; }

  // Puts a problem's buffers on the device: inputs are drawn from their ranges, or from the
  // integers up to 2.
  void Load(const v1::Problem& problem, bool integers = false);
  const std::vector<double>& Input(const std::string& name) const { return values_.at(name); }
  FindBuffer Finder() const;
  std::unique_ptr<LibraryStep> Bind(v1::LibraryCall call, const std::string& solution = "") const;

  // Poisons the problem's last buffer, and returns what `work` leaves in it.
  std::vector<double> Output(const std::function<void()>& work);
  // Describes the element that is furthest out of the tolerance. Nothing is expected where
  // `expected` is NaN.
  std::string Mismatch(const std::vector<double>& actual,
                       const std::vector<double>& expected) const;

  std::unique_ptr<Device> device_;
  std::mt19937_64 rng_{1};

 private:
  std::vector<std::string> variables_;
  v1::Buffer output_;
  std::map<std::string, std::unique_ptr<Memory>> memory_;
  std::map<std::string, std::vector<double>> values_;
};

double Activated(double x, v1::Gemm::Activation activation);

}  // namespace tuner
