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

bool IsChosen(const v1::JobOptions& options, const v1::DeviceInfo& device) {
  const v1::DeviceProfile& profile = device.profile();
  return (options.device().empty() ||
          DeviceSelector::Parse(options.device()).Matches(device.id())) &&
         (options.gpu().empty() || Mentions(profile.name(), options.gpu()) ||
          Mentions(profile.arch(), options.gpu())) &&
         (options.rocm().empty() ||
          Words(device.toolchain()).starts_with(Words("HIP " + options.rocm())));
}

}  // namespace

bool CompilesOffline(const v1::Work& work) {
  const v1::KernelJob& job = work.kernel();
  return job.kernel().source().offline() || job.reference().kernel().source().offline();
}

Demands::Demands(const v1::JobSpec& job)
    : options_(job.options()),
      runs_on_opencl_(RunsOn(job, v1::BACKEND_OPENCL)),
      runs_on_hip_(RunsOn(job, v1::BACKEND_HIP)),
      has_commands_(std::ranges::any_of(job.work(), &v1::Work::has_command)),
      compiles_offline_(std::ranges::any_of(job.work(), CompilesOffline)) {}

bool Demands::AreMetBy(const v1::DeviceInfo& device) const {
  return (device.profile().backend() == v1::BACKEND_OPENCL ? runs_on_opencl_ : runs_on_hip_) &&
         (!has_commands_ || device.runs_commands()) &&
         (!compiles_offline_ || !device.offline_compiler().empty()) && IsChosen(options_, device);
}

bool Demands::Match(const v1::DeviceInfo& device, const v1::DeviceInfo& bound) const {
  return !compiles_offline_ || device.kind() != bound.kind() ||
         device.offline_compiler() == bound.offline_compiler();
}

std::string Demands::Describe(const v1::DeviceInfo* bound) const {
  std::string need = options_.device().empty() ? "a device" : "a device " + options_.device();
  if (bound != nullptr) {
    need += fmt::format(" that is {} with {}", bound->profile().name(), bound->toolchain());
    for (const v1::Library& library : bound->libraries()) {
      need += fmt::format(", {} {}", library.name(), library.version());
    }
  } else {
    if (!options_.gpu().empty()) need += " of the model " + options_.gpu();
    if (!options_.rocm().empty()) need += " on ROCm " + options_.rocm();
    if (!runs_on_opencl_) need += " that runs HIP or CUDA kernels";
    if (runs_on_opencl_ && !runs_on_hip_) need += " that runs OpenCL kernels";
  }
  if (compiles_offline_) {
    need += ", and " + (bound != nullptr ? bound->offline_compiler() : "hipcc or nvcc");
  }
  return has_commands_ ? need + ", and started with --allow-commands" : need;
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
