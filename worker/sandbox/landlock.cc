#include "worker/sandbox/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/error.h"

namespace tuner {
namespace {

// The kernel may be newer than the headers. These are from its include/uapi/linux/landlock.h.
struct RulesetAttributes {
  uint64_t handled_access_fs;
  uint64_t handled_access_net;
  uint64_t scoped;
};
constexpr uint64_t kRightsOfVersion1 = (1 << 13) - 1;
constexpr uint64_t kRefer = 1 << 13;
constexpr uint64_t kTruncate = 1 << 14;
constexpr uint64_t kBindAndConnectTcp = 3;
constexpr uint64_t kAbstractSocketsAndSignals = 3;

constexpr uint64_t kRightsOfFiles = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                                    LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;

uint64_t Rights(Landlock::Access access) {
  switch (access) {
    case Landlock::Access::kList:
      return LANDLOCK_ACCESS_FS_READ_DIR;
    case Landlock::Access::kFetch:
      return LANDLOCK_ACCESS_FS_READ_FILE;
    case Landlock::Access::kRead:
      return LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_READ_FILE |
             LANDLOCK_ACCESS_FS_EXECUTE;
    case Landlock::Access::kUse:
      return LANDLOCK_ACCESS_FS_READ_DIR | kRightsOfFiles;
    case Landlock::Access::kOwn:
      return ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK);
  }
  return 0;
}

}  // namespace

int Landlock::Version() {
  return std::max<int>(
      0, syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION));
}

Landlock::Landlock() {
  const int version = Version();
  handled_ = kRightsOfVersion1 | (version >= kVersionWithMoves ? kRefer : 0) |
             (version >= 3 ? kTruncate : 0);
  const RulesetAttributes attributes{.handled_access_fs = handled_,
                                     .handled_access_net = version >= 4 ? kBindAndConnectTcp : 0,
                                     .scoped = version >= 6 ? kAbstractSocketsAndSignals : 0};
  ruleset_ = Descriptor(syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0));
  if (ruleset_.get() < 0) ThrowErrno("cannot make Landlock rules");
}

void Landlock::Allow(const fs::path& path, Access access) {
  Descriptor file(open(path.c_str(), O_PATH | O_CLOEXEC));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) return;
  const landlock_path_beneath_attr rule{
      .allowed_access =
          Rights(access) & handled_ & (S_ISDIR(status.st_mode) ? handled_ : kRightsOfFiles),
      .parent_fd = file.get()};
  if (syscall(SYS_landlock_add_rule, ruleset_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) != 0) {
    ThrowErrno("cannot make a Landlock rule for " + path.string());
  }
  // A rule belongs to an inode, and /proc makes a new one for a name that nothing holds open.
  if (path.string().starts_with("/proc/")) file.Release();
}

void Landlock::Enforce() {
  if (syscall(SYS_landlock_restrict_self, ruleset_.get(), 0) != 0) {
    ThrowErrno("cannot enforce Landlock rules");
  }
}

}  // namespace tuner
