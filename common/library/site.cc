#include "common/library/site.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace tuner {

LibrarySite& LibrarySite::Of(Device& device) {
  std::shared_ptr<void>& state = device.library_state();
  if (!state) state = std::make_shared<LibrarySite>(device);
  return *static_cast<LibrarySite*>(state.get());
}

std::shared_ptr<Memory> LibrarySite::Workspace(size_t bytes) {
  if (!workspace_ || workspace_->size() < bytes) {
    workspace_.reset();
    workspace_ = device_.Allocate(bytes);
  }
  return workspace_;
}

void* CallBuffers::operator()(const std::string& name) const {
  const auto binding = std::ranges::find(call_.bindings(), name, &v1::LibraryCall::Binding::name);
  return find_(binding == call_.bindings().end() ? name : binding->buffer()).address();
}

unsigned AlignmentOf(const void* address, unsigned most) {
  return static_cast<unsigned>(std::gcd(reinterpret_cast<uintptr_t>(address), uintptr_t{most}));
}

}  // namespace tuner
