#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "tuner/v1/lease.pb.h"
#include "worker/daemon/child.h"
#include "worker/daemon/scratch.h"
#include "worker/daemon/threads.h"

namespace tuner {

struct Compiled {
  v1::Binary binary;
  // In place of the binary. Its `entry` is for the caller to set.
  std::optional<v1::LeaseResult::Failed> failed;
  double seconds = 0;

  size_t bytes() const { return binary.code().size() + binary.assembly().size(); }
};

// Compiler children, and a bounded cache of what they made. Processes, because hipRTC holds one
// lock for its whole process and can crash it. Thread-safe.
class Compilers {
 public:
  Compilers(Scratch& scratch, int count, double timeout_seconds);

  // Waits for the result. Throws if the host failed and not the module.
  std::shared_ptr<const Compiled> Compile(const v1::Module& module, const v1::DeviceProfile& target,
                                          bool with_assembly = false);
  // Frees the cache of a module that will not be wanted again.
  void Forget(const v1::Module& module, const v1::DeviceProfile& target);

  // Sends a child in `directory` an Execute request, in a compiler's turn and with its deadline.
  Answer Execute(const v1::ChildRequest& request, const fs::path& directory,
                 const std::atomic<bool>& revoked);

 private:
  Compiled CompileInChild(const v1::ChildRequest& request);
  Answer Ask(const v1::ChildRequest& request);

  Scratch& scratch_;
  const double timeout_seconds_;
  Cache<Compiled> cache_{4096, size_t{256} << 20};

  // Guards `idle_`.
  std::mutex mutex_;
  // A child keeps to one back end, since two that link LLVM abort in one process. The most recently
  // used is last, so that light work keeps few of them warm.
  std::map<v1::Backend, std::vector<std::unique_ptr<Child>>> idle_;
  ThreadPool threads_;
};

}  // namespace tuner
