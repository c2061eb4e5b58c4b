#include "common/package/self_check.h"

#include <cmath>
#include <cstdlib>
#include <optional>
#include <string_view>
#include <vector>

#include "common/base/hash.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

void Compare(const v1::Manifest::Port& port, const v1::Buffer& buffer, std::string_view expected,
             std::string_view actual) {
  const size_t width = SizeOf(buffer.type());
  for (size_t i = 0; i < buffer.count(); ++i) {
    if (actual.substr(i * width, width) == expected.substr(i * width, width)) continue;
    const double want = DecodeElement(buffer.type(), expected, i);
    const double got = DecodeElement(buffer.type(), actual, i);
    const v1::Tolerance& allowed = buffer.tolerance();
    const bool is_close =
        std::isfinite(want)
            ? std::abs(got - want) <= allowed.absolute() + allowed.relative() * std::abs(want)
            : std::isnan(want) && std::isnan(got);
    if (is_close) continue;
    throw WrongOutput("element {} of {} is {:g}, and should be {:g}", i, port.name(), got, want);
  }
}

std::optional<fs::path> SlotOf(const std::string& hash) {
  const fs::path slot = "tuner/checked/" + hash.substr(0, 3);
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && cache[0] == '/') return cache / slot;
  const char* home = std::getenv("HOME");
  if (home != nullptr && home[0] == '/') return home / (".cache" / slot);
  return std::nullopt;
}

}  // namespace

void CheckOutputs(Device& device, const Package& package, Instance& instance) {
  const v1::Manifest& manifest = package.manifest;
  std::vector<std::string_view> inputs;
  for (const v1::Manifest::Port& port : manifest.inputs()) {
    inputs.emplace_back(package.blobs.at(package.BufferOf(port).fill().blob()));
  }
  // New memory may hold the right answer, left by an earlier load.
  for (Memory* output : instance.outputs()) {
    device.Write(*output, 0, std::string(output->size(), '\xff'));
  }
  const std::vector<std::string> outputs = instance.Compute(inputs);
  for (int i = 0; i < manifest.outputs_size(); ++i) {
    const v1::Buffer& buffer = package.BufferOf(manifest.outputs(i));
    Compare(manifest.outputs(i), buffer, package.blobs.at(buffer.expected()), outputs[i]);
  }
}

bool HasPassed(const std::string& check) {
  const std::string hash = Hash(check);
  try {
    return ReadFile(SlotOf(hash).value()) == hash;
  } catch (const std::exception&) {
    return false;
  }
}

void RememberPassed(const std::string& check) {
  const std::string hash = Hash(check);
  try {
    const fs::path slot = SlotOf(hash).value();
    fs::create_directories(slot.parent_path());
    WriteFile(slot, hash);
  } catch (const std::exception&) {
    // As in a container with no home, where every load then checks.
  }
}

}  // namespace tuner
