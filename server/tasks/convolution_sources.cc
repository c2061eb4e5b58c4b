#include "server/tasks/convolution_sources.h"

#include <utility>

#include "common/base/hash.h"

namespace tuner {
namespace {

constexpr std::pair<std::string_view, std::string_view> kFiles[] = {
    {
        "convolution.h",
#include "server/kernels/convolution.h.inc"
    },
    {
        "convolution_reference.h",
#include "server/kernels/convolution_reference.h.inc"
    },
    {
        "gemm_core.h",
#include "server/kernels/gemm_core.h.inc"
    },
    {
        "gemm_tile.h",
#include "server/kernels/gemm_tile.h.inc"
    },
    {
        "pack.h",
#include "server/kernels/pack.h.inc"
    },
    {
        "split_sum.h",
#include "server/kernels/split_sum.h.inc"
    },
    {
        "tile_copy.h",
#include "server/kernels/tile_copy.h.inc"
    },
};

struct Sources {
  v1::SourceTree tree;
  std::map<std::string, std::string> blobs;
};

const Sources& HashedSources() {
  static const Sources kSources = [] {
    Sources sources;
    sources.tree.set_language(v1::LANGUAGE_PORTABLE);
    for (const auto& [path, text] : kFiles) {
      v1::SourceTree::File& file = *sources.tree.add_files();
      file.set_path(std::string(path));
      file.set_content(Hash(text));
      sources.blobs.emplace(file.content(), text);
    }
    return sources;
  }();
  return kSources;
}

}  // namespace

v1::SourceTree KernelSource(std::string_view main) {
  v1::SourceTree tree = HashedSources().tree;
  tree.set_main(std::string(main));
  return tree;
}

const std::map<std::string, std::string>& KernelBlobs() { return HashedSources().blobs; }

}  // namespace tuner
