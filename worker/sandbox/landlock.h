#pragma once

#include "common/base/files.h"

namespace tuner {

// A set of Landlock rules. Whatever is not allowed before Enforce is denied afterwards, to the
// calling thread and all that it starts, as is looking into any other process.
class Landlock {
 public:
  enum class Access {
    kList,
    // Read a file whose name is known.
    kFetch,
    // List, read and execute.
    kRead,
    // Read and write what exists, such as a device.
    kUse,
    // Also create, move and remove.
    kOwn,
  };

  // Before this version, no file can be moved to another directory.
  static constexpr int kVersionWithMoves = 2;

  // 0 if the kernel lacks it, or a container forbids it.
  static int Version();

  Landlock();

  // Does nothing if there is no such path.
  void Allow(const fs::path& path, Access access);
  void Enforce();

 private:
  uint64_t handled_;
  Descriptor ruleset_;
};

}  // namespace tuner
