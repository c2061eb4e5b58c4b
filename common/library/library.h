// The vendor's libraries, loaded with dlopen. They can crash or hang like any candidate.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/device/device.h"
#include "tuner/v1/library.pb.h"

namespace tuner {

// The library is missing, or does not do that operation or have that solution for it. Nothing ran.
class Unsupported : public Error {
 public:
  using Error::Error;
};

// A LibraryCall bound to its buffers. It must not outlive them or its Device.
class LibraryStep {
 public:
  virtual ~LibraryStep() = default;

  // Queues the call on the device's queue. It may be recorded. Throws DeviceError.
  virtual void Run() = 0;
  // The one that Run uses.
  virtual std::string solution() = 0;
  // All that the library offers for the operation, its favourites first.
  virtual std::vector<std::string> Solutions() = 0;
  // The start of that list, if the library ranks its solutions. It may be much quicker to get.
  virtual std::vector<std::string> Favourites(int /*wanted*/) { return Solutions(); }
};

using FindBuffer = std::function<const Memory&(const std::string& name)>;

// Throws Unsupported or DeviceError. It may wait for the queue, and overwrite the call's output.
std::unique_ptr<LibraryStep> BindLibraryCall(Device& device, const v1::LibraryCall& call,
                                             const FindBuffer& find_buffer);

}  // namespace tuner
