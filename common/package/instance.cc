#include "common/package/instance.h"

#include "common/data/elements.h"

namespace tuner {
namespace {

std::unique_ptr<Memory> MakeBuffer(Device& device, const Package& package,
                                   const v1::Buffer& buffer) {
  std::unique_ptr<Memory> memory = device.Allocate(SizeOf(buffer));
  const v1::Fill& fill = buffer.fill();
  if (fill.has_blob()) device.Write(*memory, 0, package.blobs.at(fill.blob()));
  if (fill.has_element()) {
    std::string bytes;
    for (uint64_t i = 0; i < buffer.count(); ++i) bytes += fill.element();
    device.Write(*memory, 0, bytes);
  }
  return memory;
}

Executor::Modules LoadModules(Device& device, const Package& package,
                              const v1::Manifest::Variant& variant) {
  Executor::Modules modules;
  for (const std::string& hash : variant.binaries()) {
    v1::Binary binary;
    if (!binary.ParseFromString(package.blobs.at(hash))) throw InputError("a binary is damaged");
    modules.push_back(device.Load(binary));
  }
  return modules;
}

}  // namespace

Instance::Instance(Device& device, const Package& package, const v1::Manifest::Variant& variant)
    : device_(device) {
  std::map<std::string, const v1::Buffer*> declared;
  for (const auto* list : {&package.manifest.buffers(), &variant.program().buffers()}) {
    for (const v1::Buffer& buffer : *list) declared[buffer.name()] = &buffer;
  }
  // A buffer is made when it is first asked for, and belongs to `owner`.
  const auto find = [&](Buffers& owner, const std::string& name) -> Memory& {
    if (const auto made = buffers_.find(name); made != buffers_.end()) return *made->second;
    if (!declared.contains(name)) throw InputError("the package lacks its buffer {}", name);
    std::unique_ptr<Memory>& memory = owner[name];
    if (!memory) memory = MakeBuffer(device, package, *declared[name]);
    return *memory;
  };
  const auto into = [&](Buffers& owner) {
    return [&](const std::string& name) -> const Memory& { return find(owner, name); };
  };

  for (const auto& port : package.manifest.inputs()) {
    inputs_.push_back(&find(buffers_, port.buffer()));
  }
  for (const auto& port : package.manifest.outputs()) {
    outputs_.push_back(&find(buffers_, port.buffer()));
  }
  v1::Program timed;
  *timed.mutable_steps() = variant.program().steps();
  executor_.emplace(device, timed, LoadModules(device, package, variant), into(buffers_));
  for (const v1::Step& step : timed.steps()) labels_.push_back(step.label());
  for (const auto& [name, memory] : buffers_) {
    const v1::Buffer& buffer = *declared[name];
    if (buffer.role() == v1::Buffer::ROLE_WORKSPACE && buffer.has_fill() && !buffer.weights()) {
      refills_.emplace_back(memory.get(), MakeBuffer(device, package, buffer));
    }
  }

  // Only now, so that weights which are packed and never read again leave the device.
  {
    Buffers unpacked;
    v1::Program setup;
    *setup.mutable_setup() = variant.program().setup();
    Executor packing(device, setup, executor_->modules(), into(unpacked));
    packing.Setup();
    device.Synchronize();
  }

  const auto launches = [this] {
    Refill();
    executor_->Run();
  };
  // A library's first call may load code or allocate, which it cannot do while it is recorded.
  if (!variant.libraries().empty()) launches();
  run_ = device.Record(launches);
  // The next run may be on another stream.
  device.Synchronize();
}

void Instance::Refill() {
  for (const auto& [memory, fill] : refills_) device_.Copy(*memory, *fill);
}

std::vector<std::string> Instance::Compute(std::span<const std::string_view> inputs) {
  for (size_t i = 0; i < inputs_.size(); ++i) device_.Write(*inputs_[i], 0, inputs[i]);
  Run();
  std::vector<std::string> outputs;
  outputs.reserve(outputs_.size());
  for (const Memory* output : outputs_) outputs.push_back(device_.Read(*output, 0, output->size()));
  return outputs;
}

void Instance::TimeSteps() {
  Refill();
  for (size_t i = 0; i < labels_.size(); ++i) device_.Time([&] { executor_->RunStep(i); });
}

}  // namespace tuner
