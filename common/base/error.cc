#include "common/base/error.h"

#include <cerrno>
#include <system_error>

namespace tuner {

void ThrowErrno(std::string_view what) {
  throw Error("{}: {}", what, std::generic_category().message(errno));
}

}  // namespace tuner
