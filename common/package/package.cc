#include "common/package/package.h"

#include <algorithm>
#include <deque>
#include <future>
#include <set>
#include <sstream>
#include <utility>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

constexpr std::string_view kMagic = "tuner-package ";
constexpr int kFormat = 1;
constexpr size_t kHashingThreads = 8;

struct Contents {
  std::string label;
  std::map<std::string, std::string> blobs;
  bool is_from_tvm = false;
};

// Hashing is slower than reading, so several entries are hashed while the next is read.
void ReadContents(const fs::path& path, Contents& contents) {
  std::deque<std::future<std::pair<std::string, std::string>>> hashing;
  const auto keep_at_most = [&](size_t count) {
    for (; hashing.size() > count; hashing.pop_front())
      contents.blobs.insert(hashing.front().get());
  };
  ReadArchive(path, ArchiveFormat::kTar, [&](const std::string& name, std::string bytes) {
    contents.is_from_tvm |= name.ends_with("mod.params");
    if (contents.label.empty() && bytes.starts_with(kMagic)) contents.label = bytes;
    hashing.push_back(std::async(std::launch::async, [bytes = std::move(bytes)]() mutable {
      std::string hash = Hash(bytes);
      return std::pair(std::move(hash), std::move(bytes));
    }));
    keep_at_most(kHashingThreads);
  });
  keep_at_most(0);
}

void Require(bool condition, std::string_view otherwise) {
  if (!condition) throw InputError("{}", otherwise);
}

// What the rest of the code takes for granted.
void CheckWhole(const Package& package) {
  const v1::Manifest& manifest = package.manifest;
  for (const std::string& hash : BlobsOf(manifest)) {
    Require(package.blobs.contains(hash), "a part is missing or does not match its checksum");
  }
  Require(!manifest.variants().empty(), "it has no program");
  for (const auto* ports : {&manifest.inputs(), &manifest.outputs()}) {
    for (const v1::Manifest::Port& port : *ports) {
      const v1::Buffer& buffer = package.BufferOf(port);
      uint64_t count = 1;
      for (const int64_t size : port.shape()) count *= size;
      const auto sample = package.blobs.find(ports == &manifest.inputs() ? buffer.fill().blob()
                                                                         : buffer.expected());
      Require(count == buffer.count() && sample != package.blobs.end() &&
                  sample->second.size() == SizeOf(buffer),
              "a tensor does not match its shape");
    }
  }
}

}  // namespace

Package Package::Read(const fs::path& path) {
  std::error_code missing;
  if (fs::is_directory(path, missing) || missing) {
    throw InputError("{}: {}", path.string(), missing ? missing.message() : "it is a folder");
  }
  Contents contents;
  std::string damage;
  try {
    ReadContents(path, contents);
  } catch (const InputError& error) {
    damage = error.what();
  }
  if (contents.label.empty()) {
    throw InputError("{} is {} ({}); `tunectl compile` makes one from an ONNX model", path.string(),
                     contents.is_from_tvm ? "not a package" : "not a package, or is damaged",
                     contents.is_from_tvm ? "it is TVM's"
                     : damage.empty()     ? "it has no label"
                                          : damage);
  }

  Package package{.blobs = std::move(contents.blobs)};
  int format = 0;
  std::istringstream(contents.label.substr(kMagic.size())) >> format >> package.hash;
  if (format != kFormat) {
    throw InputError("{} is a package of format {}, and this release reads {}; compile it again",
                     path.string(), format, kFormat);
  }
  try {
    Require(damage.empty(), damage);
    const auto manifest = package.blobs.find(package.hash);
    Require(manifest != package.blobs.end() && package.manifest.ParseFromString(manifest->second),
            "its manifest is missing or does not match its checksum");
    CheckWhole(package);
  } catch (const Error& error) {
    throw InputError("{} is damaged: {}; copy or compile it again", path.string(), error.what());
  }
  return package;
}

const v1::Buffer& Package::BufferOf(const v1::Manifest::Port& port) const {
  for (const v1::Buffer& buffer : manifest.buffers()) {
    if (buffer.name() == port.buffer()) return buffer;
  }
  throw InputError("{} has no buffer", port.name());
}

std::vector<std::string> BlobsOf(const v1::Manifest& manifest) {
  std::set<std::string> hashes;
  const auto add = [&](const auto& buffers) {
    for (const v1::Buffer& buffer : buffers)
      hashes.insert({buffer.fill().blob(), buffer.expected()});
  };
  add(manifest.buffers());
  for (const v1::Manifest::Variant& variant : manifest.variants()) {
    add(variant.program().buffers());
    hashes.insert(variant.binaries().begin(), variant.binaries().end());
  }
  hashes.erase("");
  return {hashes.begin(), hashes.end()};
}

void WritePackage(const v1::Manifest& manifest,
                  const std::function<fs::path(const std::string& hash)>& locate,
                  const ArchiveWriter::Sink& sink) {
  const std::string bytes = manifest.SerializeAsString();
  ArchiveWriter writer(ArchiveFormat::kTar, sink);
  writer.Add("format", fmt::format("{}{} {}\n", kMagic, kFormat, Hash(bytes)));
  writer.Add("manifest.pb", bytes);
  for (const std::string& hash : BlobsOf(manifest)) writer.AddFile("blobs/" + hash, locate(hash));
  writer.Finish();
}

}  // namespace tuner
