#include "tests/server/harness/operator_harness.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "common/data/elements.h"
#include "common/device/limits.h"
#include "common/program/executor.h"

namespace tuner {
namespace {

constexpr const char* kHipVariables[] = {"TUNER_HIP_LIBRARY", "TUNER_HIPRTC_LIBRARY"};
constexpr size_t kGuardBytes = 4096;
// These make a NaN of any type.
constexpr char kPoison = '\xff';

class GuardedBuffer {
 public:
  GuardedBuffer(Device& device, const std::string& bytes)
      : device_(device),
        whole_(device.Allocate(bytes.size() + 2 * kGuardBytes)),
        inside_(whole_->Slice(kGuardBytes, bytes.size())) {
    device.Write(*whole_, 0, guard_ + bytes + guard_);
  }

  const Memory& memory() const { return *inside_; }
  void Poison() { device_.Write(*whole_, kGuardBytes, std::string(inside_->size(), kPoison)); }
  std::string Read() const { return device_.Read(*whole_, kGuardBytes, inside_->size()); }
  bool GuardsIntact() const {
    return device_.Read(*whole_, 0, kGuardBytes) == guard_ &&
           device_.Read(*whole_, kGuardBytes + inside_->size(), kGuardBytes) == guard_;
  }

 private:
  const std::string guard_ = std::string(kGuardBytes, kPoison);
  Device& device_;
  std::unique_ptr<Memory> whole_;
  std::unique_ptr<Memory> inside_;
};

std::string InitialBytes(const v1::Buffer& buffer) {
  std::string bytes;
  if (!buffer.fill().has_element()) bytes.assign(SizeOf(buffer), kPoison);
  while (bytes.size() < SizeOf(buffer)) bytes += buffer.fill().element();
  return bytes;
}

std::vector<v1::Binary> CompileProgram(Compiler& compiler, const Task& task,
                                       const v1::Program& program,
                                       const v1::DeviceProfile& target) {
  std::vector<v1::Binary> binaries;
  for (const v1::Module& module : program.modules()) {
    const TemporaryDirectory root;
    for (const v1::SourceTree::File& file : module.source().files()) {
      WriteFile(root.path() / file.path(), task.blobs.at(file.content()));
    }
    binaries.push_back(compiler.Compile(module, root.path(), target));
  }
  return binaries;
}

}  // namespace

v1::Program Build(const Task& task, const Config& config) {
  return task.family.build(task.family.space->Values(config));
}

std::string& Macro(v1::Program& program, const std::string& name) {
  auto& macros = *program.mutable_modules()->rbegin()->mutable_macros();
  return *std::ranges::find(macros, name, &v1::Module::Macro::name)->mutable_body();
}

void ExpectFits(const v1::DeviceProfile& device, v1::Program program) {
  for (const auto* steps : {&program.setup(), &program.steps()}) {
    for (const v1::Step& step : *steps) {
      EXPECT_EQ(FitError(device, step.launch(), {}), std::nullopt);
    }
  }
  if (program.modules().rbegin()->kernels(0) != "Multiply") return;
  EXPECT_LE(std::stoul(Macro(program, "SHARED_VECTORS")) * 16, device.max_shared_bytes());
}

OperatorTest::~OperatorTest() {
  for (const char* name : kHipVariables) unsetenv(name);
  unsetenv("HIP_DOUBLE_ARCH");
}

void OperatorTest::Open(v1::Backend backend, const char* arch) {
  for (const char* name : kHipVariables) {
    setenv(name, TUNER_BINARY_DIR "/tests/hip_double/libamdhip64.so", 1);
  }
  setenv("HIP_DOUBLE_ARCH", arch, 1);
  try {
    device_ = OpenDevice(backend, 0);
  } catch (const Error& error) {
    if (backend != v1::BACKEND_CUDA) throw;
    GTEST_SKIP() << error.what();
  }
  compiler_ = OpenCompiler(backend);
}

v1::DeviceProfile OperatorTest::ProfileWith(uint32_t units) const {
  v1::DeviceProfile profile = device_->info().profile();
  profile.set_compute_units(units);
  return profile;
}

std::string OperatorTest::RunTwice(const Task& task, const v1::Program& program,
                                   const Inputs& inputs) {
  std::map<std::string, GuardedBuffer> buffers;
  for (const auto* list : {&task.problem.buffers(), &program.buffers()}) {
    for (const v1::Buffer& buffer : *list) {
      const std::string bytes =
          inputs.contains(buffer.name()) ? inputs.at(buffer.name()) : InitialBytes(buffer);
      EXPECT_EQ(bytes.size(), SizeOf(buffer)) << buffer.name();
      buffers.try_emplace(buffer.name(), *device_, bytes);
    }
  }
  Executor executor(
      *device_, program, CompileProgram(*compiler_, task, program, device_->info().profile()),
      [&](const std::string& name) -> const Memory& { return buffers.at(name).memory(); });
  GuardedBuffer& result = buffers.at(task.problem.buffers().rbegin()->name());
  executor.Setup();
  executor.Run();
  std::string output = result.Read();
  result.Poison();
  executor.Run();
  EXPECT_TRUE(result.Read() == output) << "the second run differs";

  outputs_.clear();
  for (const v1::Buffer& buffer : task.problem.buffers()) {
    if (buffer.role() == v1::Buffer::ROLE_OUTPUT)
      outputs_[buffer.name()] = buffers.at(buffer.name()).Read();
  }
  for (const auto& [name, buffer] : buffers) EXPECT_TRUE(buffer.GuardsIntact()) << name;
  for (const auto& [name, bytes] : inputs) EXPECT_TRUE(buffers.at(name).Read() == bytes) << name;
  return output;
}

std::string Trace(const Task& task, const v1::Program& program) {
  std::string trace = task.name;
  for (const auto& macro : program.modules().rbegin()->macros()) {
    trace += " " + macro.name() + "=" + macro.body();
  }
  return trace;
}

std::string Complaints(Compiler& compiler, const v1::DeviceProfile& device, const Task& task,
                       const Config& config, std::string* code) {
  const v1::Program program = Build(task, config);
  const std::vector<v1::Binary> binaries = CompileProgram(compiler, task, program, device);
  if (code != nullptr) *code = binaries.back().code();
  std::string complaints;
  for (const v1::Step& step : program.steps()) {
    const v1::Launch& launch = step.launch();
    const v1::CompiledKernel& kernel =
        binaries[launch.module()].kernels(static_cast<int>(launch.kernel()));
    auto error = FitError(device, launch, kernel);
    if (!error) error = SignatureError(launch, kernel);
    if (config == task.baseline && kernel.scratch_bytes() != 0) error = "the default uses scratch";
    if (error) complaints += Trace(task, program) + ": " + *error + "\n";
  }
  return complaints;
}

void ExpectNoComplaints(const std::function<std::string()>& complaints) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        const std::string text = complaints();
        std::fputs(text.c_str(), stderr);
        std::_Exit(text.empty() ? 0 : 1);
      },
      ::testing::ExitedWithCode(0), "");
}

}  // namespace tuner
