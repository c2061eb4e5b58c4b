#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <string>

#include "common/base/error.h"
#include "common/base/files.h"

namespace tuner {

// The file whose lock keeps a host's workers off each other's device. It is created if need be,
// which a child can do only before it is confined.
inline Descriptor OpenLockFile(const std::string& path) {
  // Any user's runner may have made it, and in a sticky directory O_CREAT then fails.
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  Descriptor file(open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0444));
  if (file.get() >= 0) {
    fchmod(file.get(), 0444);
  } else if (errno == EEXIST) {
    file = Descriptor(open(path.c_str(), kFlags));
  }
  if (file.get() < 0) ThrowErrno("cannot open the device's lock " + path);
  return file;
}

}  // namespace tuner
