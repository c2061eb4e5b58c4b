#include "client/formats/onnx_model.h"

#include <fcntl.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "client/formats/onnx_tensors.h"
#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// Every blob costs the server a synced file, so biases and the like stay in the model.
constexpr size_t kLargeBytes = 64 << 10;

constexpr std::string_view kLfsPointer = "version https://git-lfs";

// Empty for a pipe, which can be read only once.
std::string Beginning(const fs::path& path) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing)) return "";
  std::string bytes(256, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  bytes.resize(file.gcount());
  return bytes;
}

// Writers put the fields in order: ir_version, a small number, and then the tag of a later one.
bool BeginsAsModel(std::string_view bytes) {
  constexpr std::string_view kLaterTags = "\x12\x1a\x22\x28\x32\x3a\x42";
  return bytes.size() >= 3 && bytes[0] == '\x08' && bytes[1] > 0 &&
         kLaterTags.find(bytes[2]) != std::string_view::npos;
}

bool IsWebPage(std::string_view bytes) { return Trim(bytes, " \t\r\n").starts_with('<'); }

std::string_view WhyNoModel(std::string_view bytes) {
  if (BeginsAsModel(bytes)) return "is an ONNX model that is cut short or damaged; copy it again";
  if (bytes.starts_with(kLfsPointer)) {
    return "is a Git LFS pointer, not the model itself; fetch that with `git lfs pull`";
  }
  if (IsWebPage(bytes)) return "is a web page, not an ONNX model; download the raw file";
  if (bytes.starts_with("PK") || bytes.starts_with("\x1f\x8b")) {
    return "is an archive or a PyTorch checkpoint, not an ONNX model; unpack or export it first";
  }
  return bytes.empty() ? "is empty" : "is not an ONNX model";
}

onnx::ModelProto ParseModel(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) throw InputError("{}: {}", path.string(), std::strerror(errno));
  if (fs::is_directory(path)) throw InputError("{} is a folder, not a file", path.string());
  onnx::ModelProto model;
  // From the descriptor, so that the weights are in memory only once. The operator sets follow the
  // graph, so a file that was cut between two fields lacks them.
  if (!model.ParseFromFileDescriptor(file.get()) || !model.has_graph() ||
      (model.ir_version() >= 3 && model.opset_import().empty())) {
    throw InputError("{} {}", path.string(), WhyNoModel(Beginning(path)));
  }
  return model;
}

}  // namespace

bool ResemblesOnnx(const fs::path& path) {
  const std::string bytes = Beginning(path);
  if (BeginsAsModel(bytes) || bytes.starts_with(kLfsPointer)) return true;
  return boost::iequals(path.extension().string(), ".onnx") &&
         (bytes.empty() || IsWebPage(bytes) || bytes.find('\0') != std::string::npos);
}

Input ReadModel(const fs::path& path, v1::Model settings) {
  onnx::ModelProto model = ParseModel(path);
  const fs::path folder = fs::canonical(fs::absolute(path).parent_path());
  const auto take = [&](onnx::TensorProto& tensor) {
    try {
      return TakeElements(tensor, folder);
    } catch (const InputError& error) {
      throw InputError("{}: tensor \"{}\": {}", path.string(), tensor.name(), error.what());
    }
  };

  Input input;
  for (onnx::TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) {
    std::optional<std::string> elements = take(tensor);
    if (!elements) continue;
    if (elements->size() < kLargeBytes) {
      tensor.set_raw_data(*std::move(elements));
      continue;
    }
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    onnx::StringStringEntryProto& location = *tensor.add_external_data();
    location.set_key("location");
    location.set_value(AddBlob(input.blobs, *std::move(elements)));
  }
  for (onnx::NodeProto& node : *model.mutable_graph()->mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (!attribute.has_t()) continue;
      if (auto elements = take(*attribute.mutable_t())) {
        attribute.mutable_t()->set_raw_data(*std::move(elements));
      }
    }
  }

  // Settings that mean the same must be the same bytes, or stored results would not be found.
  if (settings.precision() == v1::DATA_TYPE_F32) settings.clear_precision();
  auto& shapes = *settings.mutable_input_shapes();
  std::stable_sort(shapes.begin(), shapes.end(),
                   [](const auto& a, const auto& b) { return a.input() < b.input(); });
  settings.clear_weights();
  for (const auto& [hash, content] : input.blobs) settings.add_weights(hash);
  settings.set_onnx(AddBlob(input.blobs, model.SerializeAsString()));

  input.spec.set_name(ValidUtf8(path.filename().string()));
  input.spec.mutable_options()->set_timing(v1::TIMING_COLD);
  v1::Work& work = *input.spec.add_work();
  *work.mutable_model() = std::move(settings);
  work.set_weight(1);
  work.set_where(ValidUtf8(path.string()));
  return input;
}

}  // namespace tuner
