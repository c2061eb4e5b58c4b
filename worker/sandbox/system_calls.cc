#include "worker/sandbox/system_calls.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <initializer_list>
#include <memory>

#include "common/base/error.h"

namespace tuner {
namespace {

// It lists what is denied, not what is allowed: each release of a GPU runtime makes other calls.
class Filter {
 public:
  Filter() : context_(seccomp_init(SCMP_ACT_ALLOW), seccomp_release) {
    if (!context_) throw Error("cannot make a seccomp filter");
    // Before Linux 5.16, a filter would also turn on a mitigation that slows compilers down.
    seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_SSB, 1);
  }

  // The calls do nothing and give `error`, or succeed if that is 0.
  void Answer(int error, std::initializer_list<const char*> calls,
              std::initializer_list<scmp_arg_cmp> conditions = {}) {
    for (const char* call : calls) {
      Answer(error, seccomp_syscall_resolve_name(call), conditions);
    }
  }

  void Answer(int error, int call, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    const int status = seccomp_rule_add_array(context_.get(), SCMP_ACT_ERRNO(error), call,
                                              conditions.size(), conditions.begin());
    if (status != 0) throw Error("cannot filter system call {}: {}", call, std::strerror(-status));
  }

  bool Load() { return seccomp_load(context_.get()) == 0; }

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

scmp_arg_cmp IsNot(unsigned argument, scmp_datum_t value) { return {argument, SCMP_CMP_NE, value}; }

// The mask matters: the kernel ignores the upper half of an int, and a filter does not.
scmp_arg_cmp Is(unsigned argument, scmp_datum_t value, scmp_datum_t mask = 0xffffffff) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

void DenyNetwork(Filter& filter) {
  // CUDA does not start without a Unix socket of its own. It also looks for optional daemons, and
  // goes on if they seem absent.
  filter.Answer(EACCES, {"socket", "socketpair"}, {IsNot(0, AF_UNIX)});
  filter.Answer(ENOENT, {"connect"});
  // These can send to an address without connecting.
  constexpr scmp_datum_t kTypeBits = 0xf;
  for (const int type : {SOCK_DGRAM, SOCK_RAW}) {
    filter.Answer(EACCES, {"socket", "socketpair"}, {Is(1, type, kTypeBits)});
  }
  // A filter does not see what is done through a ring.
  filter.Answer(ENOSYS, {"io_uring_setup"});
}

void DenyOtherProcesses(Filter& filter) {
  filter.Answer(EPERM, {"ptrace", "process_vm_readv", "process_vm_writev", "pidfd_getfd",
                        "pidfd_send_signal", "tkill", "perf_event_open"});
  filter.Answer(EPERM, {"kill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"},
                {IsNot(0, getpid())});
  // Indirect ways to have a signal sent.
  filter.Answer(EPERM, {"prlimit64"}, {IsNot(0, 0)});
  for (const int command : {F_SETOWN, F_SETOWN_EX})
    filter.Answer(EPERM, {"fcntl"}, {Is(1, command)});
  for (const int request : {FIOSETOWN, SIOCSPGRP})
    filter.Answer(EPERM, {"ioctl"}, {Is(1, request)});
  // The daemon kills a child's whole process group, which nothing may leave.
  filter.Answer(EPERM, {"setsid", "setpgid"});
  // What the worker's user shares between processes, outside the file system.
  filter.Answer(EPERM, {"add_key", "keyctl", "request_key", "shmget", "shmat", "shmctl", "msgget",
                        "msgsnd", "msgrcv", "msgctl"});
  filter.Answer(EPERM, {"bpf", "mount", "setns", "unshare", "userfaultfd"});
}

void DenyChangesToMetadata(Filter& filter) {
  // Linkers do these to their output, and some would stop at an error.
  filter.Answer(0, {"chmod", "fchmod", "fchmodat", "chown", "fchown", "fchownat", "lchown", "utime",
                    "utimes", "futimesat", "utimensat"});
  filter.Answer(EPERM, {"truncate", "setxattr", "lsetxattr", "fsetxattr", "removexattr",
                        "lremovexattr", "fremovexattr"});
  // fchmodat2, setxattrat, removexattrat and file_setattr, which libseccomp may not know by name.
  // Calls this new have one number on all architectures.
  for (const int call : {452, 463, 466, 469}) filter.Answer(ENOSYS, call);
}

}  // namespace

bool FilterSystemCalls() {
  Filter filter;
  DenyNetwork(filter);
  DenyOtherProcesses(filter);
  DenyChangesToMetadata(filter);
  return filter.Load();
}

}  // namespace tuner
