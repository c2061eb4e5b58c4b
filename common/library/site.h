#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <typeindex>

#include "common/library/library.h"

namespace tuner {

// What all library calls on one Device share, and what would be slow to make for each.
class LibrarySite {
 public:
  static LibrarySite& Of(Device& device);
  explicit LibrarySite(Device& device) : device_(device) {}

  Device& device() const { return device_; }

  // The site's one T, which is made from the site when first asked for.
  template <typename T>
  T& Get() {
    std::shared_ptr<void>& part = parts_[typeid(T)];
    if (!part) part = std::make_shared<T>(*this);
    return *static_cast<T*>(part.get());
  }

  // At least `bytes`. Calls run in order, so they can share it. Keep it for as long as it is used:
  // a larger one may take its place here.
  std::shared_ptr<Memory> Workspace(size_t bytes);
  // A convolution's algorithm that needs more than this is left out.
  size_t workspace_limit() const { return device_.info().profile().memory_bytes() / 16; }

 private:
  Device& device_;
  std::shared_ptr<Memory> workspace_;
  std::map<std::type_index, std::shared_ptr<void>> parts_;
};

// A call's buffers, by the names that its operator gives them.
class CallBuffers {
 public:
  CallBuffers(const v1::LibraryCall& call, const FindBuffer& find) : call_(call), find_(find) {}

  void* operator()(const std::string& name) const;

 private:
  const v1::LibraryCall& call_;
  const FindBuffer& find_;
};

// The largest power of two, up to `most`, that divides the address.
unsigned AlignmentOf(const void* address, unsigned most);

}  // namespace tuner
