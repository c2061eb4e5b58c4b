#pragma once

#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "worker/daemon/station.h"

namespace tuner {

// A worker without its connection: leases go through its compiler children and its runner.
class LeaseTest : public ::testing::Test {
 protected:
  using Names = std::vector<std::string>;

  // On the HIP double and the libraries' doubles.
  void StartOnDouble(const std::map<std::string, std::string>& settings = {});
  void Start(const std::string& device, const SandboxOptions& sandbox = {});
  const v1::DeviceInfo& device() const { return station_->device(); }

  // Returns its hash.
  std::string Blob(const std::string& content);
  // A module with the one kernel `k`.
  v1::Module Module(const std::string& source, v1::Language language = v1::LANGUAGE_PORTABLE);
  // Adds a launch of blocks of 64 threads to `step`, and its module to the program if that is new.
  static v1::Launch& Call(v1::Program& program, v1::Step* step, const v1::Module& module,
                          const Names& buffers, uint64_t blocks = 1);
  // Of f32. An input is random.
  static v1::Buffer Buffer(const std::string& name, v1::Buffer::Role role, uint64_t count = 64);

  // `layers` steps of `modules` kinds, each of which adds its own weights to 64 values.
  v1::Problem ModelProblem(int layers, size_t weights_each);
  v1::Program ModelProgram(int layers, int modules, const std::string& change = "");

  v1::LeaseResult Perform(const v1::Lease& lease);
  v1::LeaseResult Trial(const v1::Problem& problem, const v1::Program& program);
  v1::LeaseResult Playoff(const v1::Problem& problem, const std::vector<v1::Program>& programs,
                          bool brief);
  // The median of an entry's samples. Throws, with the result, if it has none.
  static double Time(const v1::LeaseResult& result, int entry = 0);

 private:
  std::map<std::string, std::string> blobs_;
  std::unique_ptr<Scratch> scratch_;
  std::unique_ptr<Compilers> compilers_;
  Floor floor_;
  TemporaryDirectory locks_;
  std::unique_ptr<Station> station_;
};

// As a linear layer has it.
v1::Work HalfGemm(int64_t m, int64_t n, int64_t k);
v1::Problem ProblemOf(const v1::Work& gemm);

}  // namespace tuner
