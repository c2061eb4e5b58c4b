#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/package/instance.h"

namespace tuner {

struct Loaded {
  std::unique_ptr<Instance> instance;
  // What the user should know: each is why it may run slower than it was tuned to.
  std::vector<std::string> notes;
  // Whether this was its first use, on which it checked itself.
  bool checked = false;
};

// The package's fastest variant that works here. On its first use with this kind of device and
// driver it must reproduce its sample outputs. Throws InputError if it is for another device,
// WrongOutput, or DeviceError.
Loaded LoadPackage(Device& device, const Package& package);

}  // namespace tuner
