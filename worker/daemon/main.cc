// tuner-worker: compiles, checks and times candidates for a tuner-server, in children.

#include <sched.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <csignal>
#include <thread>

#include "common/base/version.h"
#include "common/rpc/daemon.h"
#include "common/rpc/log_option.h"
#include "worker/daemon/worker.h"

namespace tuner {
namespace {

// Fewer than the host has under taskset, Slurm or a cpuset.
int UsableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) ThrowErrno("sched_getaffinity");
  return CPU_COUNT(&cores);
}

void AddSandboxOptions(CLI::App& app, SandboxOptions& sandbox) {
  app.add_option("--sandbox-read", sandbox.readable, "Let children read this file or directory")
      ->delimiter(':')
      ->envname("TUNER_SANDBOX_READ");
  app.add_option("--sandbox-write", sandbox.writable, "Let children read and write this")
      ->delimiter(':')
      ->envname("TUNER_SANDBOX_WRITE");
  app.add_option("--sandbox-env", sandbox.variables, "Pass children this variable, or PREFIX*")
      ->delimiter(',')
      ->envname("TUNER_SANDBOX_ENV");
  app.add_option("--sandbox-memory", sandbox.memory_bytes, "Memory for each child, such as 16GiB")
      ->transform(CLI::AsSizeValue(false))
      ->envname("TUNER_SANDBOX_MEMORY");
  app.add_option("--library", sandbox.libraries,
                 "Load this build of a vendor's library: a file, or a folder such as torch/lib");
  app.add_flag("--allow-commands", sandbox.allows_commands,
               "Take jobs that run their own programs");
  app.add_flag("--no-sandbox", sandbox.off, "Let jobs do all that this worker can")
      ->envname("TUNER_SANDBOX_OFF");
}

// The unused ones too, since they are as good to a thief.
std::vector<fs::path> CredentialFiles(const fs::path& named) {
  const char* variable = std::getenv(kCredentialVariable);
  return {named, variable == nullptr ? "" : variable, SavedCredentialPath(Role::kWorker),
          SavedCredentialPath(Role::kAdmin)};
}

Endpoint FindServer(const std::string& address, const fs::path& credential) {
  Endpoint server = FindEndpoint(address, credential, SavedCredentialPath(Role::kWorker));
  if (server.address.empty()) {
    throw InputError("name a server with --server or --credential, or run \"tunectl join FILE\"");
  }
  return server;
}

[[noreturn]] void Serve(const WorkerOptions& options) {
  Worker worker(options);
  std::thread([&worker] {
    try {
      worker.Serve();
    } catch (const Error& error) {
      worker.Exit(ReportFailure(error));
    }
  }).detach();

  if (AwaitStopSignal() == SIGTERM) {
    spdlog::info("draining; signal again to stop at once");
    worker.Drain();
    while (!AwaitStopSignal(0.05) && !worker.drained()) {
    }
  }
  worker.Exit(0);
}

}  // namespace
}  // namespace tuner

int main(int argc, char** argv) {
  tuner::WorkerOptions options{.name = boost::asio::ip::host_name(),
                               .compilers = tuner::UsableCores()};
  CLI::App app("Compiles, checks and times kernels for a tuner-server.", "tuner-worker");
  app.set_version_flag("--version", std::string(tuner::kVersion));
  app.footer("Examples:\n  tuner-worker --server unix:/run/tuner/socket --device hip:0");
  std::string server;
  std::string credential;
  app.add_option("--server", server, "unix:PATH or HOST:PORT; by default, the credential's");
  app.add_option(
      "--credential", credential,
      "A worker's credential; by default TUNER_CREDENTIAL, or what \"tunectl join\" saved");
  tuner::LogFormat log_format = tuner::LogFormat::kText;
  tuner::AddLogFormatOption(app, log_format);
  app.add_option("--device", options.devices,
                 "Serve only these: hip, cuda:1, opencl:0, or none to compile only")
      ->delimiter(',');
  app.add_option("--name", options.name, "How records name this worker")->capture_default_str();
  app.add_option("--compilers", options.compilers, "Compiler processes")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  app.add_option("--compile-timeout", options.compile_timeout_seconds, "Seconds for one compile")
      ->check(CLI::Range(0.1, 86400.0))
      ->capture_default_str();
  app.add_option("--lock-dir", options.lock_directory,
                 "Where all workers on this host keep their device locks")
      ->check(CLI::ExistingDirectory)
      ->capture_default_str();
  app.add_flag("--take-busy-gpus", options.take_busy_gpus,
               "Also use a GPU on which another program is computing");
  tuner::AddSandboxOptions(app, options.sandbox);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  options.lock_directory = std::filesystem::absolute(options.lock_directory);
  return tuner::RunDaemon(log_format, [&] {
    options.server = tuner::FindServer(server, credential);
    options.sandbox.secrets = tuner::CredentialFiles(credential);
    tuner::Serve(options);
  });
}
