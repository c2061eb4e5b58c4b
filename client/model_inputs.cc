#include "client/model_inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "client/formats/npz.h"
#include "client/formats/text.h"
#include "client/terminal.h"
#include "common/base/error.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

// The package's own samples are random, and keep indices in range.
std::string Filled(const Package& package, const v1::Buffer& buffer, RunOptions::Fill fill) {
  if (fill == RunOptions::Fill::kRandom) return package.blobs.at(buffer.fill().blob());
  const int64_t value = fill == RunOptions::Fill::kOnes ? 1 : 0;
  const std::string element = EncodeElement(buffer.type(), value);
  std::string bytes;
  for (uint64_t i = 0; i < buffer.count(); ++i) bytes += element;
  return bytes;
}

std::string Decode(const Package& package, const v1::Manifest::Port& port, std::string_view file) {
  const v1::DataType type = package.BufferOf(port).type();
  Array array = DecodeArray(file, type);
  if (!std::ranges::equal(array.shape, port.shape())) {
    throw InputError(
        "its shape is [{}], and the package was compiled for [{}]; `compile --input-shapes` sets "
        "that",
        fmt::join(array.shape, ", "), fmt::join(port.shape(), ", "));
  }
  if (array.type != type) {
    throw InputError("its type is {}, and the model takes {}; convert it with astype",
                     NumpyName(array.type), NumpyName(type));
  }
  return std::move(array.bytes);
}

}  // namespace

std::string DescribeTensor(const Package& package, const v1::Manifest::Port& port) {
  return fmt::format("{} [{}]", NumpyName(package.BufferOf(port).type()),
                     fmt::join(port.shape(), ", "));
}

std::vector<std::string> ReadInputs(const Package& package, const RunOptions& run) {
  const auto& ports = package.manifest.inputs();
  const std::string path = run.inputs.value_or("");
  std::map<std::string, std::string> files;
  if (run.inputs) files = ReadNpz(path);
  if (!run.inputs && !run.fill) Tell("note: there are no --inputs, so the inputs are random");

  std::vector<std::string_view> names;
  for (const v1::Manifest::Port& port : ports) names.emplace_back(port.name());
  for (const auto& [name, file] : files) {
    if (std::ranges::find(names, name) != names.end()) continue;
    throw InputError("{}: the model has no input \"{}\"; {}", path, name, Suggest(name, names));
  }

  std::vector<std::string> inputs;
  for (const v1::Manifest::Port& port : ports) {
    const auto file = files.find(port.name());
    if (file == files.end() && run.inputs && !run.fill) {
      throw InputError("{} lacks the input \"{}\", {}; add it, or give --fill-mode", path,
                       port.name(), DescribeTensor(package, port));
    }
    try {
      inputs.push_back(file != files.end() ? Decode(package, port, file->second)
                                           : Filled(package, package.BufferOf(port),
                                                    run.fill.value_or(RunOptions::Fill::kRandom)));
    } catch (const InputError& error) {
      throw InputError("{}: input \"{}\": {}", path, port.name(), error.what());
    }
  }
  return inputs;
}

}  // namespace tuner
