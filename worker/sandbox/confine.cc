#include "worker/sandbox/confine.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "common/base/error.h"
#include "worker/sandbox/landlock.h"
#include "worker/sandbox/system_calls.h"

namespace tuner {
namespace {

using Access = Landlock::Access;

constexpr rlim_t kMaxFileGibibytes = 1;

#ifdef TUNER_SANITIZED
constexpr bool kHasShadowMemory = true;
#else
constexpr bool kHasShadowMemory = false;
#endif

// What the runtimes open, with libdrm, libnuma and hwloc under them. ROCr reads KFD's topology in
// /sys/devices, and its own maps and memory in /proc/self.
constexpr std::array kKernelFiles = {"/proc/cpuinfo",     "/proc/devices", "/proc/driver/nvidia",
                                     "/proc/filesystems", "/proc/meminfo", "/proc/modules",
                                     "/proc/self",        "/proc/stat",    "/proc/sys/vm",
                                     "/proc/version",     "/sys/bus",      "/sys/class",
                                     "/sys/dev",          "/sys/devices",  "/sys/fs/cgroup",
                                     "/sys/kernel/mm",    "/sys/module",   "/dev/random",
                                     "/dev/urandom"};
// CUDA names its threads through /proc/self/task, and does not start if it cannot.
constexpr std::array kHarmlessDevices = {"/dev/null", "/dev/zero", "/proc/self/task"};
constexpr std::array kDevices = {"/dev/kfd", "/dev/dri/renderD*", "/dev/nvidia*", "/dev/dxg",
                                 "/dev/mali*"};

void Lower(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit = {std::min(limit.rlim_cur, most), std::min(limit.rlim_max, most)};
  if (setrlimit(resource, &limit) != 0) ThrowErrno("setrlimit");
}

// Root keeps only its way past files' modes, for a toolkit in someone's home. Landlock bounds that.
void DropPrivileges() {
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) ThrowErrno("cannot give up privileges");
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) ThrowErrno("capget");
  const uint32_t kept = sets[0].effective & CAP_TO_MASK(CAP_DAC_OVERRIDE);
  sets = {{{.effective = kept, .permitted = kept}}};
  if (syscall(SYS_capset, &header, sets.data()) != 0) ThrowErrno("capset");
}

std::string ConfineFiles(const SandboxRules& rules, ChildRole role) {
  const int version = Landlock::Version();
  if (version == 0) {
    return "files: NOT in force, since Landlock is missing or forbidden here; a job can read and "
           "write all that the worker can, its credential too";
  }
  // PoCL moves each binary that it links into another directory.
  if (role.uses_opencl && version < Landlock::kVersionWithMoves) {
    return "files: NOT in force for OpenCL, which needs the Landlock of Linux 5.19; an OpenCL job "
           "can read and write all that the worker can, its credential too";
  }
  Landlock landlock;
  for (const char* path : kKernelFiles) landlock.Allow(path, Access::kRead);
  landlock.Allow("/dev/dri", Access::kList);
  for (const char* pattern : kDevices) {
    if (!role.sees_gpus) break;
    for (const fs::path& path : Glob(pattern)) landlock.Allow(path, Access::kUse);
  }
  for (const char* path : kHarmlessDevices) landlock.Allow(path, Access::kUse);
  // A process that it starts has another /proc/self. Landlock still hides the memory, variables and
  // descriptors of those outside. Root could write the kernel's settings there, so it only reads.
  if (role.executes) landlock.Allow("/proc", geteuid() == 0 ? Access::kRead : Access::kUse);
  for (const fs::path& path : rules.readable) landlock.Allow(path, Access::kRead);
  for (const fs::path& path : rules.writable) landlock.Allow(path, Access::kOwn);
  if (role.compiles) landlock.Allow(rules.sources, Access::kFetch);
  if (role.runs) landlock.Allow(rules.blobs, Access::kFetch);
  landlock.Allow(".", Access::kOwn);
  landlock.Enforce();
  return fmt::format("files: only libraries, toolkits, GPUs and a child's own (Landlock {})",
                     version);
}

}  // namespace

std::vector<std::string> Confine(const SandboxRules& rules, ChildRole role) {
  // When the host runs out of memory, the kernel should kill a child and not the daemon.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  Lower(RLIMIT_FSIZE, kMaxFileGibibytes << 30);
  // This counts what is mapped and not what is used, so it is not for a process with a GPU runtime.
  if (role.compiles && !role.uses_opencl && !kHasShadowMemory) {
    Lower(RLIMIT_DATA, rules.compiler_memory_bytes);
  }
  DropPrivileges();
  return {ConfineFiles(rules, role),
          FilterSystemCalls()
              ? "network and other processes: out of reach (seccomp)"
              : "network and other processes: NOT in force, since seccomp filters are missing or "
                "forbidden here",
          fmt::format("output: at most {} GiB a file", kMaxFileGibibytes)};
}

}  // namespace tuner
