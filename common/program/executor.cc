#include "common/program/executor.h"

#include <utility>

#include "common/data/elements.h"
#include "common/device/limits.h"

namespace tuner {
namespace {

using Kind = DeviceError::Kind;

Executor::Modules Load(Device& device, std::span<const v1::Binary> binaries) {
  Executor::Modules modules;
  for (const v1::Binary& binary : binaries) modules.push_back(device.Load(binary));
  return modules;
}

std::string WithPointers(const v1::Argument::Structure& structure, const FindBuffer& find_buffer) {
  std::string value = structure.value();
  for (const auto& pointer : structure.pointers()) {
    const void* address = find_buffer(pointer.buffer()).address();
    if (address == nullptr) {
      throw DeviceError(Kind::kBadCode, "on OpenCL a struct cannot point to " + pointer.buffer());
    }
    if (pointer.offset() + sizeof address > value.size()) {
      throw DeviceError(Kind::kBadCode,
                        fmt::format("the pointer to {} lies outside its struct", pointer.buffer()));
    }
    value.replace(pointer.offset(), sizeof address, BytesOf(reinterpret_cast<uint64_t>(address)));
  }
  return value;
}

KernelArgument BindArgument(const v1::Argument& argument, const FindBuffer& find_buffer) {
  if (argument.has_buffer()) return &find_buffer(argument.buffer());
  if (argument.has_structure()) return WithPointers(argument.structure(), find_buffer);
  return argument.value();
}

}  // namespace

Executor::Executor(Device& device, const v1::Program& program, std::span<const v1::Binary> binaries,
                   const FindBuffer& find_buffer)
    : Executor(device, program, Load(device, binaries), find_buffer) {}

Executor::Executor(Device& device, const v1::Program& program, Modules modules,
                   const FindBuffer& find_buffer)
    : device_(device), modules_(std::move(modules)) {
  const auto noting_in = [&](std::set<std::string>& names) {
    return [&](const std::string& name) -> const Memory& {
      names.insert(name);
      return find_buffer(name);
    };
  };
  for (const v1::Step& step : program.setup()) {
    setup_.push_back(Bind(step, false, noting_in(setup_buffers_)));
  }
  for (const v1::Step& step : program.steps()) {
    steps_.push_back(Bind(step, true, noting_in(step_buffers_.emplace_back())));
  }
}

Executor::BoundStep Executor::Bind(const v1::Step& step, bool is_timed,
                                   const FindBuffer& find_buffer) {
  if (step.has_symbol()) return BindSymbol(step.symbol(), find_buffer);
  if (!step.has_library()) return BindLaunch(step.launch(), is_timed, find_buffer);
  const std::shared_ptr<LibraryStep> call = BindLibraryCall(device_, step.library(), find_buffer);
  if (is_timed && library_step_ == nullptr) library_step_ = call.get();
  return [call] { call->Run(); };
}

Executor::BoundStep Executor::BindLaunch(const v1::Launch& launch, bool is_timed,
                                         const FindBuffer& find_buffer) {
  Kernel& kernel = modules_.at(launch.module())->kernel(static_cast<int>(launch.kernel()));
  if (const auto error = SignatureError(launch, kernel.info())) {
    throw DeviceError(Kind::kBadCode, *error);
  }
  if (const auto error = FitError(device_.info().profile(), launch, kernel.info())) {
    throw DeviceError(Kind::kRefused, *error);
  }
  // Weights are still being made during set-up, so nothing there may read them early.
  LaunchShape shape{launch.grid(), launch.block(), launch.shared_bytes(),
                    is_timed && launch.overlaps()};
  overlaps_ |= shape.overlaps;
  std::vector<KernelArgument> arguments;
  for (const v1::Argument& argument : launch.arguments()) {
    arguments.push_back(BindArgument(argument, find_buffer));
  }
  return [&device = device_, &kernel, shape = std::move(shape), arguments = std::move(arguments)] {
    device.Launch(kernel, shape, arguments);
  };
}

Executor::BoundStep Executor::BindSymbol(const v1::SetSymbol& symbol,
                                         const FindBuffer& find_buffer) {
  const std::shared_ptr<Memory> variable = modules_.at(symbol.module())->Variable(symbol.symbol());
  const Memory& buffer = find_buffer(symbol.buffer());
  if (buffer.size() > variable->size()) {
    throw DeviceError(Kind::kBadCode,
                      fmt::format("the variable {} holds {} bytes, and {} has {}", symbol.symbol(),
                                  variable->size(), symbol.buffer(), buffer.size()));
  }
  return [&device = device_, variable, &buffer] { device.Copy(*variable, buffer); };
}

void Executor::Setup() {
  for (const BoundStep& step : setup_) step();
  if (overlaps_ && !setup_.empty()) device_.Synchronize();
}

void Executor::Run() {
  for (const BoundStep& step : steps_) step();
}

}  // namespace tuner
