#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "common/library/cudnn_api.h"

namespace tuner {

// One of cuDNN's descriptors. Copies share it. Calls throw Unsupported.
class CudnnDescriptor {
 public:
  CudnnDescriptor(const CudnnApi& api, int kind) : api_(&api) {
    void* made = nullptr;
    api.Prepare(api.descriptor_create, kind, &made);
    handle_ = {made, api.descriptor_destroy.address};
  }

  void* get() const { return handle_.get(); }

  template <typename T>
  CudnnDescriptor& SetAll(cudnn::Attribute<T> attribute,
                          std::span<const std::type_identity_t<T>> values) {
    api_->Prepare(api_->set, get(), attribute.name, attribute.type, std::ssize(values),
                  values.data());
    return *this;
  }
  template <typename T>
  CudnnDescriptor& Set(cudnn::Attribute<T> attribute, std::type_identity_t<T> value) {
    return SetAll(attribute, {&value, 1});
  }
  CudnnDescriptor& Finalize() {
    api_->Prepare(api_->finalize, get());
    return *this;
  }

  // Returns how many there are. With no room it only counts.
  template <typename T>
  int64_t Read(cudnn::Attribute<T> attribute, std::span<std::type_identity_t<T>> room) const {
    int64_t count = 0;
    api_->Prepare(api_->get, get(), attribute.name, attribute.type, std::ssize(room), &count,
                  room.data());
    return count;
  }
  template <typename T>
  T Get(cudnn::Attribute<T> attribute) const {
    T value{};
    Read(attribute, {&value, 1});
    return value;
  }
  std::vector<int> GetNotes(cudnn::Attribute<int> attribute) const {
    std::vector<int> notes(Read(attribute, {}));
    if (!notes.empty()) Read(attribute, notes);
    return notes;
  }
  // Up to `most` descriptors of that kind, which cuDNN fills in.
  std::vector<CudnnDescriptor> GetParts(cudnn::Attribute<void*> attribute, int kind,
                                        int64_t most) const {
    std::vector<CudnnDescriptor> parts;
    std::vector<void*> room;
    while (std::ssize(room) < most) room.push_back(parts.emplace_back(*api_, kind).get());
    if (most > 0) parts.erase(parts.begin() + std::min(Read(attribute, room), most), parts.end());
    return parts;
  }

 private:
  const CudnnApi* api_;
  LibraryHandle handle_;
};

}  // namespace tuner
