#include "tests/common/library/library_harness.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>

#include "common/data/elements.h"
#include "common/library/catalog.h"
#include "common/library/version.h"

namespace tuner {

std::ostream& operator<<(std::ostream& stream, const Host& host) {
  return stream << host.library << host.rocm << host.arch;
}

void LibraryTest::SetUp() {
  const VendorLibrary& library = *FindVendorLibrary(GetParam().library);
  if (library.backend == v1::BACKEND_HIP) {
    for (const char* name : {"TUNER_HIP_LIBRARY", "TUNER_HIPRTC_LIBRARY"}) {
      Set(name, TUNER_BINARY_DIR "/tests/hip_double/libamdhip64.so");
    }
    Set(library.variable, TUNER_BINARY_DIR "/tests/library_doubles/" + std::string(library.file));
    Set("HIP_DOUBLE_ARCH", GetParam().arch);
    Set("HIP_DOUBLE_ROCM", GetParam().rocm);
  }
  try {
    device_ = OpenDevice(library.backend, 0);
    ReadLibraryVersion(GetParam().library);
  } catch (const Error& error) {
    if (library.backend == v1::BACKEND_HIP) throw;
    GTEST_SKIP() << error.what();
  }
}

LibraryTest::~LibraryTest() {
  for (const std::string& name : variables_) unsetenv(name.c_str());
}

void LibraryTest::Set(const std::string& variable, const std::string& value) {
  setenv(variables_.emplace_back(variable).c_str(), value.c_str(), 1);
}

void LibraryTest::Load(const v1::Problem& problem, bool integers) {
  output_ = *problem.buffers().rbegin();
  values_.clear();
  memory_.clear();
  for (const v1::Buffer& buffer : problem.buffers()) {
    Memory& memory = *(memory_[buffer.name()] = device_->Allocate(SizeOf(buffer)));
    if (!buffer.has_fill()) continue;
    std::uniform_real_distribution draw(buffer.fill().random().low(),
                                        buffer.fill().random().high());
    std::string bytes;
    std::vector<double>& values = values_[buffer.name()];
    for (uint64_t i = 0; i < buffer.count(); ++i) {
      const double value = integers ? static_cast<double>(Pick({-2, -1, 1, 2})) : draw(rng_);
      bytes += EncodeElement(buffer.type(), value);
      values.push_back(DecodeElement(buffer.type(), bytes, i));
    }
    device_->Write(memory, 0, bytes);
  }
}

FindBuffer LibraryTest::Finder() const {
  return [this](const std::string& name) -> const Memory& { return *memory_.at(name); };
}

std::unique_ptr<LibraryStep> LibraryTest::Bind(v1::LibraryCall call,
                                               const std::string& solution) const {
  call.set_library(GetParam().library);
  call.set_solution(solution);
  return BindLibraryCall(*device_, call, Finder());
}

std::vector<double> LibraryTest::Output(const std::function<void()>& work) {
  Memory& memory = *memory_.at(output_.name());
  device_->Write(memory, 0, std::string(memory.size(), '\xff'));
  work();
  const std::string bytes = device_->Read(memory, 0, memory.size());
  std::vector<double> values(output_.count());
  for (size_t i = 0; i < values.size(); ++i) values[i] = DecodeElement(output_.type(), bytes, i);
  return values;
}

std::string LibraryTest::Mismatch(const std::vector<double>& actual,
                                  const std::vector<double>& expected) const {
  const v1::Tolerance& tolerance = output_.tolerance();
  double worst = 1;
  std::string mismatch;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (std::isnan(expected[i]) || actual[i] == expected[i]) continue;
    const double excess = std::abs(actual[i] - expected[i]) /
                          (tolerance.absolute() + tolerance.relative() * std::abs(expected[i]));
    if (excess <= worst) continue;
    worst = excess;
    mismatch = fmt::format("element {} is {}, not {}: {:.2f} times the tolerance", i, actual[i],
                           expected[i], excess);
    if (std::isnan(excess)) break;
  }
  return mismatch;
}

double Activated(double x, v1::Gemm::Activation activation) {
  switch (activation) {
    case v1::Gemm::ACTIVATION_RELU:
      return std::max(x, 0.0);
    case v1::Gemm::ACTIVATION_RELU6:
      return std::clamp(x, 0.0, 6.0);
    case v1::Gemm::ACTIVATION_GELU:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case v1::Gemm::ACTIVATION_GELU_TANH:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case v1::Gemm::ACTIVATION_SILU:
      return x / (1 + std::exp(-x));
    default:
      return x;
  }
}

}  // namespace tuner
