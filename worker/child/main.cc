// tuner-child: the only program that loads a GPU runtime or a compiler. tuner-worker starts it, and
// expects to lose it. Its requests make it a surveyor, a compiler, a runner or a job's own program.

#include <fcntl.h>
#include <sys/resource.h>

#include <memory>
#include <optional>
#include <span>

#include "common/base/text.h"
#include "common/data/names.h"
#include "common/device/compiler.h"
#include "common/device/offline_compiler.h"
#include "common/device/utilization.h"
#include "common/library/version.h"
#include "worker/child/execute.h"
#include "worker/child/link.h"
#include "worker/child/runner.h"
#include "worker/framing.h"
#include "worker/lock_file.h"
#include "worker/sandbox/confine.h"

namespace tuner {
namespace {

v1::Survey Survey(const v1::ChildRequest::Survey& request) {
  const v1::Backend backend = request.backend();
  v1::Survey survey;
  try {
    if (!request.library().empty()) {
      survey.set_library_version(ReadLibraryVersion(request.library()));
      return survey;
    }
    OpenCompiler(backend);
    survey.set_compiles(true);
    if (!request.devices()) return survey;
    std::vector<v1::DeviceInfo> devices = ListDevices(backend);
    const std::string offline = devices.empty() ? "" : OfflineCompilerVersion(backend);
    for (v1::DeviceInfo& device : devices) {
      device.set_offline_compiler(offline);
      *survey.add_devices() = std::move(device);
    }
  } catch (const Error& error) {
    survey.add_notes(Excerpt(error.what()));
  }
  return survey;
}

ChildRole RoleFor(const v1::ChildRequest& first) {
  v1::Backend backend = first.survey().backend();
  if (first.has_compile()) backend = first.compile().target().backend();
  if (first.has_open()) backend = DeviceSelector::Parse(first.open().device()).backend;
  return {.compiles = first.has_compile(),
          .runs = first.has_open(),
          .uses_opencl = backend == v1::BACKEND_OPENCL,
          .executes = first.has_execute(),
          .sees_gpus = !first.has_execute() || first.execute().uses_gpu()};
}

// After a boot, the first program to use CUDA makes its device nodes, through a setuid helper.
// No sandbox allows that, and a survey is safe without one: it sees nothing of any job.
bool MustMakeDeviceNodes(const v1::ChildRequest& first) {
  return first.survey().backend() == v1::BACKEND_CUDA && fs::exists("/proc/driver/nvidia") &&
         !fs::exists("/dev/nvidia-uvm");
}

class Child {
 public:
  explicit Child(std::optional<SandboxRules> rules) : rules_(std::move(rules)) {}

  [[noreturn]] void Serve() {
    while (true) {
      if (runner_ && !RequestArrivesWithin(std::chrono::seconds(60))) runner_->Forget();
      const v1::ChildRequest request = ReceiveRequest();
      v1::ChildReply reply;
      try {
        reply = Answer(request);
      } catch (const std::exception& error) {
        const auto* device = dynamic_cast<const DeviceError*>(&error);
        if (device != nullptr && device->kind() == DeviceError::Kind::kOutOfMemory) {
          reply.set_out_of_memory(Excerpt(error.what()));
        } else {
          reply.set_error(Excerpt(error.what()));
        }
        reply.set_last(true);
      }
      SendReply(reply);
    }
  }

 private:
  v1::ChildReply Answer(const v1::ChildRequest& request) {
    Descriptor lock_file;
    if (request.has_open()) lock_file = OpenLockFile(request.open().lock_file());
    std::vector<std::string> confinement;
    if (rules_ && !MustMakeDeviceNodes(request)) {
      confinement = Confine(*rules_, RoleFor(request));
      rules_.reset();
    }

    if (request.has_execute()) Execute(request.execute());
    if (request.has_compile()) return Compile(request.compile());
    if (request.has_probe()) return runner_->Probe(request.probe());
    if (request.has_run()) return runner_->Run(request.run());
    v1::ChildReply reply;
    if (request.has_open()) {
      runner_ = std::make_unique<Runner>(request.open(), std::move(lock_file));
      reply.set_opened(true);
    } else if (request.has_utilization()) {
      reply.set_utilization(ReadUtilization(request.utilization()));
      reply.set_last(true);
    } else {
      *reply.mutable_survey() = Survey(request.survey());
      reply.mutable_survey()->mutable_confinement()->Add(confinement.begin(), confinement.end());
      reply.set_last(true);
    }
    return reply;
  }

  v1::ChildReply Compile(const v1::ChildRequest::Compile& request) {
    if (!compiler_) {
      // Compilers fill every core, and must not delay the runner or the daemon.
      setpriority(PRIO_PROCESS, 0, 10);
      compiler_ = OpenCompiler(request.target().backend());
    }
    v1::ChildReply reply;
    try {
      *reply.mutable_binary() = compiler_->Compile(request.module(), request.root(),
                                                   request.target(), request.assembly());
    } catch (const CompileError& error) {
      reply.mutable_rejected()->set_over_limit(error.over_limit());
      reply.mutable_rejected()->set_log(Excerpt(error.what()));
    }
    return reply;
  }

  // Until they are in force.
  std::optional<SandboxRules> rules_;
  std::unique_ptr<Compiler> compiler_;
  std::unique_ptr<Runner> runner_;
};

}  // namespace
}  // namespace tuner

// The arguments are the rules of its sandbox. Without any, it has none.
int main(int argc, char** argv) {
  // A GPU core dump is as large as the memory in use.
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  // A linker that a compiler starts must not hold the daemon's connection open.
  fcntl(tuner::kChildDescriptor, F_SETFD, FD_CLOEXEC);
  std::optional<tuner::SandboxRules> rules;
  if (argc > 1) rules = tuner::SandboxRules::FromArguments(std::span(argv + 1, argc - 1));
  tuner::Child(std::move(rules)).Serve();
}
