#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/device/gpu_api.h"
#include "common/device/library.h"
#include "common/library/library.h"

namespace tuner {

using LibraryHandle = std::shared_ptr<void>;

// What the tables of the libraries' functions share. A status of 0 is success in all of them.
class VendorApi {
 public:
  struct Statuses {
    int out_of_memory;
    // Those that mean that a call was turned down before anything ran.
    std::vector<int> refusals;
  };

  // Throws Unsupported, naming each file tried, if the library is not installed.
  VendorApi(std::string_view name, Statuses statuses);

  // For a call that queues nothing. Throws Unsupported, or a DeviceError if memory is short.
  template <typename Type, typename... Arguments>
  void Prepare(const GpuFunction<Type>& function, Arguments... arguments) const {
    if (const int status = function(arguments...)) FailToPrepare(function.symbol, status);
  }

  // For a call that queues work. Throws DeviceError.
  template <typename Type, typename... Arguments>
  void Queue(const GpuFunction<Type>& function, Arguments... arguments) const {
    if (const int status = function(arguments...)) FailToQueue(function.symbol, status);
  }

  // Calls `create` with a place for the handle, and then the arguments.
  template <typename Type, typename... Arguments>
  LibraryHandle Make(const GpuFunction<Type>& create, const GpuFunction<int(void*)>& destroy,
                     Arguments... arguments) const {
    void* handle = nullptr;
    Prepare(create, &handle, arguments...);
    return {handle, destroy.address};
  }

  [[noreturn]] void RefuseSolution(const std::string& solution) const;

  const std::string_view name;

 protected:
  // Leaves `function` false if the library lacks it, or throws Unsupported if it is `required`.
  template <typename Type>
  void Bind(GpuFunction<Type>& function, const char* symbol, bool required = true) const {
    function.symbol = symbol;
    library_.Bind(function.address, symbol, false);
    if (required && !function) FailToBind(symbol);
  }

 private:
  [[noreturn]] void FailToBind(const char* symbol) const;
  [[noreturn]] void FailToPrepare(const char* symbol, int status) const;
  [[noreturn]] void FailToQueue(const char* symbol, int status) const;

  const Library library_;
  const Statuses statuses_;
};

// For tables whose rows are ROW(member, required, symbol, type).
#define TUNER_DECLARE_ROW(member, required, symbol, type) GpuFunction<type> member;
#define TUNER_BIND_ROW(member, required, symbol, type) Bind(member, #symbol, required);

}  // namespace tuner
