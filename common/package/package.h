// The file that `tunectl compile` writes. package.proto describes it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "common/package/archive.h"
#include "tuner/v1/package.pb.h"

namespace tuner {

// A package in memory, whole: it has every blob that its manifest names.
struct Package {
  // Throws InputError, saying what the file is if it is not a whole package of this format.
  static Package Read(const fs::path& path);

  const v1::Buffer& BufferOf(const v1::Manifest::Port& port) const;

  v1::Manifest manifest;
  // Of the manifest, and so of all the rest.
  std::string hash;
  std::map<std::string, std::string> blobs;
};

// The hashes that the manifest names, each once.
std::vector<std::string> BlobsOf(const v1::Manifest& manifest);

// `locate` gives the file that holds a blob.
void WritePackage(const v1::Manifest& manifest,
                  const std::function<fs::path(const std::string& hash)>& locate,
                  const ArchiveWriter::Sink& sink);

}  // namespace tuner
