#pragma once

#include <cstddef>
#include <memory>

#include "common/program/executor.h"
#include "tuner/v1/child.pb.h"
#include "worker/cache.h"

namespace tuner {

// Modules that stay loaded from one lease to the next.
class ModuleCache {
 public:
  explicit ModuleCache(Device& device) : device_(device) {}

  // Whether the lease's programs are mostly made of modules that other leases use too: a few
  // kernels for thousands of shapes, or a model with one layer changed.
  static bool Serves(const v1::Lease& lease);

  // Loads them afresh unless the cache serves `lease`.
  Executor::Modules Load(const v1::Lease& lease, const v1::Program& program,
                         const v1::ChildRequest::Run::Binaries& binaries);

 private:
  struct Loaded {
    size_t bytes() const { return code_bytes; }

    std::shared_ptr<LoadedModule> module;
    size_t code_bytes;
  };

  Device& device_;
  Cache<Loaded> cache_{1024, size_t{128} << 20};
};

}  // namespace tuner
