#pragma once

#include <chrono>
#include <stop_token>

#include "common/base/error.h"

namespace tuner {

// The user pressed Ctrl-C, or something sent SIGTERM.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted") {}
};

// From the first call on, those signals no longer end the process but request a stop on this
// token. Another one, a second or more later, ends it after all.
std::stop_token Interrupts();

// Throws Interrupted, at once, if a stop is requested.
void Sleep(std::chrono::milliseconds duration);

}  // namespace tuner
