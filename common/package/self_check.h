#pragma once

#include <string>

#include "common/base/error.h"
#include "common/package/instance.h"

namespace tuner {

class WrongOutput : public Error {
 public:
  using Error::Error;
};

// Runs the package's sample inputs, and throws WrongOutput unless the outputs are those of the
// original graph.
void CheckOutputs(Device& device, const Package& package, Instance& instance);

// The checks that have passed for this user on this host, under XDG_CACHE_HOME. It holds a few
// thousand, and forgetting one only costs a check, so neither call fails.
bool HasPassed(const std::string& check);
void RememberPassed(const std::string& check);

}  // namespace tuner
