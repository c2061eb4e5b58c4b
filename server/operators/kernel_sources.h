#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tuner/v1/program.pb.h"

namespace tuner {

// Portable sources, and their contents by hash.
struct KernelFiles {
  v1::SourceTree tree;
  std::map<std::string, std::string> blobs;
};

// Each of `files` is a path and its text.
KernelFiles HashKernelFiles(std::span<const std::pair<std::string_view, std::string_view>> files);

// The files of server/kernels, as built into the program, with `main` as the one to compile.
v1::SourceTree KernelSource(std::string_view main);

// Their contents, by hash.
const std::map<std::string, std::string>& KernelBlobs();

}  // namespace tuner
