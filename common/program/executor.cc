#include "common/program/executor.h"

#include "common/device/limits.h"

namespace tuner {

Executor::Executor(Device& device, const v1::Program& program, std::span<const v1::Binary> binaries,
                   const FindBuffer& find_buffer)
    : device_(device) {
  for (const v1::Binary& binary : binaries) modules_.push_back(device.Load(binary));
  for (const v1::Step& step : program.setup()) setup_.push_back(Bind(step.launch(), find_buffer));
  for (const v1::Step& step : program.steps()) steps_.push_back(Bind(step.launch(), find_buffer));
}

Executor::BoundLaunch Executor::Bind(const v1::Launch& launch, const FindBuffer& find_buffer) {
  Kernel& kernel = modules_.at(launch.module())->kernel(static_cast<int>(launch.kernel()));
  if (const auto error = SignatureError(launch, kernel.info())) {
    throw DeviceError(DeviceError::Kind::kBadCode, *error);
  }
  if (const auto error = FitError(device_.info().profile(), launch, kernel.info())) {
    throw DeviceError(DeviceError::Kind::kRefused, *error);
  }
  BoundLaunch bound{&kernel, {launch.grid(), launch.block(), launch.shared_bytes()}, {}};
  for (const v1::Argument& argument : launch.arguments()) {
    if (argument.has_buffer()) {
      bound.arguments.emplace_back(&find_buffer(argument.buffer()));
    } else {
      bound.arguments.emplace_back(argument.value());
    }
  }
  return bound;
}

void Executor::Queue(const std::vector<BoundLaunch>& launches) {
  for (const BoundLaunch& launch : launches) {
    device_.Launch(*launch.kernel, launch.shape, launch.arguments);
  }
}

}  // namespace tuner
