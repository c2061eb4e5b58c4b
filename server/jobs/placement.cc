#include "server/jobs/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "common/data/names.h"
#include "server/tasks/work.h"

namespace tuner {
namespace {

// " amd instinct mi300x ", so that a search finds whole words only.
std::string Words(const std::string& text) {
  std::string words = " " + boost::to_lower_copy(text) + " ";
  std::ranges::replace_if(
      words, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  return words;
}

bool Mentions(const std::string& text, const std::string& phrase) {
  return Words(text).find(Words(phrase)) != std::string::npos;
}

// Of two limits, where 0 is none.
uint32_t Lower(uint32_t a, uint32_t b) { return a == 0 || b == 0 ? a + b : std::min(a, b); }

}  // namespace

bool IsChosen(const v1::JobOptions& options, const v1::DeviceInfo& device) {
  const v1::DeviceProfile& profile = device.profile();
  return (options.device().empty() ||
          DeviceSelector::Parse(options.device()).Matches(device.id())) &&
         (options.gpu().empty() || Mentions(profile.name(), options.gpu()) ||
          Mentions(profile.arch(), options.gpu())) &&
         (options.rocm().empty() ||
          Words(device.toolchain()).starts_with(Words("HIP " + options.rocm())));
}

bool Suits(const v1::JobSpec& job, const v1::DeviceInfo& device) {
  return IsChosen(job.options(), device) && RunsOn(job, device.profile().backend());
}

std::string DescribeNeed(const v1::JobSpec& job, const v1::DeviceInfo* bound) {
  const v1::JobOptions& options = job.options();
  std::string need = options.device().empty() ? "a device" : "a device " + options.device();
  if (bound != nullptr) {
    return fmt::format("{} that is {} with {}", need, bound->profile().name(), bound->toolchain());
  }
  if (!options.gpu().empty()) need += " of the model " + options.gpu();
  if (!options.rocm().empty()) need += " on ROCm " + options.rocm();
  if (!RunsOn(job, v1::BACKEND_OPENCL)) return need + " that runs HIP or CUDA kernels";
  if (!RunsOn(job, v1::BACKEND_HIP)) return need + " that runs OpenCL kernels";
  return need;
}

v1::DeviceProfile WithinLimits(v1::DeviceProfile profile, const v1::JobOptions& options) {
  profile.set_max_threads_per_block(
      Lower(profile.max_threads_per_block(), options.max_threads_per_block()));
  profile.set_max_shared_bytes(Lower(profile.max_shared_bytes(), options.max_shared_bytes()));
  profile.set_max_static_shared_bytes(
      Lower(profile.max_static_shared_bytes(), options.max_shared_bytes()));
  return profile;
}

void CopyWorkForEach(v1::JobSpec& job, std::span<const v1::DeviceInfo> devices) {
  google::protobuf::RepeatedPtrField<v1::Work> copies;
  for (const v1::DeviceInfo& device : devices) {
    for (const v1::Work& work : job.work()) {
      v1::Work& copy = *copies.Add();
      copy = work;
      *copy.mutable_device() = device;
    }
  }
  job.mutable_work()->Swap(&copies);
}

}  // namespace tuner
