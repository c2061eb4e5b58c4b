#include "common/package/c/tuner_model.h"

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/error.h"
#include "common/data/elements.h"
#include "common/data/names.h"
#include "common/package/load.h"
#include "common/package/target.h"

struct tuner_model {
  ~tuner_model() {
    if (!device) return;
    std::shared_ptr<void> scope;
    try {
      scope = device->Enter(std::nullopt);
    } catch (const tuner::Error&) {
      // The runtime has shut down, as it may have before a program's static destructors run.
    }
    instance.reset();
    device.reset();
  }

  std::unique_ptr<tuner::Device> device;
  std::unique_ptr<tuner::Instance> instance;
  // On OpenCL, whether the context is the caller's.
  bool shares_memory = true;
  std::string notes;
  // The tensors point into these two.
  tuner::v1::Manifest manifest;
  std::list<std::string> types;
  std::vector<tuner_tensor> inputs;
  std::vector<tuner_tensor> outputs;
};

namespace tuner {
namespace {

thread_local std::string last_error;

// No exception may cross into C.
template <typename Work>
tuner_status Guarded(const Work& work) {
  try {
    work();
    return TUNER_OK;
  } catch (const std::exception& error) {
    last_error = error.what();
    return dynamic_cast<const InputError*>(&error) != nullptr ? TUNER_BAD_INPUT : TUNER_FAILED;
  }
}

std::unique_ptr<Device> Join(const v1::DeviceProfile& target, int index) {
  if (index != TUNER_CURRENT_DEVICE) return JoinDevice(target.backend(), index);
  if (target.backend() != v1::BACKEND_OPENCL) return JoinDevice(target.backend(), std::nullopt);
  return OpenCompatible(target);
}

std::vector<tuner_tensor> TensorsOf(
    const google::protobuf::RepeatedPtrField<v1::Manifest::Port>& ports, const Package& package,
    std::list<std::string>& types) {
  std::vector<tuner_tensor> tensors;
  for (const v1::Manifest::Port& port : ports) {
    const v1::Buffer& buffer = package.BufferOf(port);
    tensors.push_back({port.name().c_str(), types.emplace_back(Name(buffer.type())).c_str(),
                       static_cast<size_t>(port.shape_size()), port.shape().data(),
                       SizeOf(buffer)});
  }
  return tensors;
}

// `join` opens the device for a target.
template <typename Open>
std::unique_ptr<tuner_model> Load(const char* path, const Open& join) {
  const Package package = Package::Read(path);
  auto model = std::make_unique<tuner_model>();
  *model->manifest.mutable_inputs() = package.manifest.inputs();
  *model->manifest.mutable_outputs() = package.manifest.outputs();
  model->inputs = TensorsOf(model->manifest.inputs(), package, model->types);
  model->outputs = TensorsOf(model->manifest.outputs(), package, model->types);
  model->device = join(package.manifest.target());
  const auto scope = model->device->Enter(std::nullopt);
  Loaded loaded = LoadPackage(*model->device, package);
  model->instance = std::move(loaded.instance);
  for (const std::string& note : loaded.notes) model->notes += note + "\n";
  return model;
}

void RequirePointers(const tuner_model* model, const void* const* inputs,
                     const void* const* outputs) {
  if (model == nullptr) throw InputError("the model is null");
  const auto require = [](const std::vector<tuner_tensor>& tensors, const void* const* pointers) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (pointers != nullptr && (pointers[i] != nullptr || tensors[i].bytes == 0)) continue;
      throw InputError("the pointer for {} is null", tensors[i].name);
    }
  };
  require(model->inputs, inputs);
  require(model->outputs, outputs);
}

// The graph holds the addresses of the model's own buffers. Two short copies cost far less than a
// new graph for each new pointer.
void Run(tuner_model& model, const void* const* inputs, void* const* outputs, void* stream) {
  Device& device = *model.device;
  if (!model.shares_memory) {
    throw InputError("on OpenCL, load with tuner_model_load_opencl, or call tuner_model_run_host");
  }
  const auto scope = device.Enter(stream);
  for (Memory* own : model.instance->inputs()) {
    device.Copy(*own, *device.Wrap(const_cast<void*>(*inputs++), own->size()));
  }
  model.instance->Run();
  for (const Memory* own : model.instance->outputs()) {
    device.Copy(*device.Wrap(*outputs++, own->size()), *own);
  }
}

void RunOnHost(tuner_model& model, const void* const* inputs, void* const* outputs) {
  const auto scope = model.device->Enter(std::nullopt);
  std::vector<std::string_view> views;
  views.reserve(model.inputs.size());
  for (const tuner_tensor& input : model.inputs) {
    views.emplace_back(static_cast<const char*>(*inputs++), input.bytes);
  }
  for (const std::string& output : model.instance->Compute(views)) {
    output.copy(static_cast<char*>(*outputs++), output.size());
  }
}

}  // namespace
}  // namespace tuner

const char* tuner_last_error() { return tuner::last_error.c_str(); }

tuner_status tuner_model_load(const char* path, int device, tuner_model** model) {
  return tuner::Guarded([&] {
    if (model != nullptr) *model = nullptr;
    if (path == nullptr || model == nullptr) throw tuner::InputError("an argument is null");
    const auto join = [&](const auto& target) { return tuner::Join(target, device); };
    *model = tuner::Load(path, join).release();
    (*model)->shares_memory =
        (*model)->device->info().profile().backend() != tuner::v1::BACKEND_OPENCL;
  });
}

tuner_status tuner_model_load_opencl(const char* path, void* queue, tuner_model** model) {
  return tuner::Guarded([&] {
    if (model != nullptr) *model = nullptr;
    if (path == nullptr || queue == nullptr || model == nullptr) {
      throw tuner::InputError("an argument is null");
    }
    *model =
        tuner::Load(path, [&](const auto&) { return tuner::JoinOpenClQueue(queue); }).release();
  });
}

void tuner_model_free(tuner_model* model) { delete model; }

const char* tuner_model_notes(const tuner_model* model) {
  return model != nullptr ? model->notes.c_str() : "";
}

size_t tuner_model_input_count(const tuner_model* model) {
  return model != nullptr ? model->inputs.size() : 0;
}

size_t tuner_model_output_count(const tuner_model* model) {
  return model != nullptr ? model->outputs.size() : 0;
}

const tuner_tensor* tuner_model_input(const tuner_model* model, size_t index) {
  return index < tuner_model_input_count(model) ? &model->inputs[index] : nullptr;
}

const tuner_tensor* tuner_model_output(const tuner_model* model, size_t index) {
  return index < tuner_model_output_count(model) ? &model->outputs[index] : nullptr;
}

tuner_status tuner_model_run(tuner_model* model, const void* const* inputs, void* const* outputs,
                             void* stream) {
  return tuner::Guarded([&] {
    tuner::RequirePointers(model, inputs, outputs);
    tuner::Run(*model, inputs, outputs, stream);
  });
}

tuner_status tuner_model_run_host(tuner_model* model, const void* const* inputs,
                                  void* const* outputs) {
  return tuner::Guarded([&] {
    tuner::RequirePointers(model, inputs, outputs);
    tuner::RunOnHost(*model, inputs, outputs);
  });
}
