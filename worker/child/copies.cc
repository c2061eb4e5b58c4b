#include "worker/child/copies.h"

#include <algorithm>

namespace tuner {

size_t Copies::device_bytes() const {
  size_t bytes = 0;
  for (const GuardedBuffer& block : blocks_) bytes += block.whole->size();
  return bytes;
}

void Copies::Provide(Harness& harness, const GuardedBuffer& original, size_t count) {
  if (count > views_.size()) {
    const size_t stride = Harness::CopyStride(original);
    const GuardedBuffer& block =
        blocks_.emplace_back(harness.Allocate(v1::DATA_TYPE_U8, (count - views_.size()) * stride));
    for (size_t offset = 0; offset < block.bytes; offset += stride) {
      views_.push_back(block.data->Slice(offset, original.bytes));
    }
  }
  for (; current_blocks_ < blocks_.size(); ++current_blocks_) {
    harness.Replicate(blocks_[current_blocks_], original);
  }
}

void Copies::Inspect(Harness& harness, const GuardedBuffer& original) {
  inspections_.clear();
  for (size_t block = 0; block < current_blocks_; ++block) {
    inspections_.push_back(harness.CompareCopies(blocks_[block], original));
  }
}

bool Copies::AreChanged(std::span<const Harness::Reading> readings) const {
  return std::ranges::any_of(inspections_, [&](size_t at) { return readings[at].front() != 0; });
}

}  // namespace tuner
