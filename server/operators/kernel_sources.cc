#include "server/operators/kernel_sources.h"

#include <utility>

#include "common/base/hash.h"

namespace tuner {
namespace {

constexpr std::pair<std::string_view, std::string_view> kFiles[] = {
    {
        "align.h",
#include "server/kernels/align.h.inc"
    },
    {
        "arrange.h",
#include "server/kernels/arrange.h.inc"
    },
    {
        "convolution.h",
#include "server/kernels/convolution.h.inc"
    },
    {
        "convolution_reference.h",
#include "server/kernels/convolution_reference.h.inc"
    },
    {
        "depthwise.h",
#include "server/kernels/depthwise.h.inc"
    },
    {
        "elements.h",
#include "server/kernels/elements.h.inc"
    },
    {
        "epilogue.h",
#include "server/kernels/epilogue.h.inc"
    },
    {
        "fours.h",
#include "server/kernels/fours.h.inc"
    },
    {
        "fragment_amd.h",
#include "server/kernels/fragment_amd.h.inc"
    },
    {
        "fragment_nvidia.h",
#include "server/kernels/fragment_nvidia.h.inc"
    },
    {
        "gemm.h",
#include "server/kernels/gemm.h.inc"
    },
    {
        "gemm_core.h",
#include "server/kernels/gemm_core.h.inc"
    },
    {
        "gemm_reference.h",
#include "server/kernels/gemm_reference.h.inc"
    },
    {
        "gemm_tile.h",
#include "server/kernels/gemm_tile.h.inc"
    },
    {
        "method_matrix.h",
#include "server/kernels/method_matrix.h.inc"
    },
    {
        "method_plain.h",
#include "server/kernels/method_plain.h.inc"
    },
    {
        "method_vector.h",
#include "server/kernels/method_vector.h.inc"
    },
    {
        "method_warpgroup.h",
#include "server/kernels/method_warpgroup.h.inc"
    },
    {
        "operand.h",
#include "server/kernels/operand.h.inc"
    },
    {
        "pack.h",
#include "server/kernels/pack.h.inc"
    },
    {
        "pipeline.h",
#include "server/kernels/pipeline.h.inc"
    },
    {
        "prefetch.h",
#include "server/kernels/prefetch.h.inc"
    },
    {
        "split_sum.h",
#include "server/kernels/split_sum.h.inc"
    },
    {
        "stretch.h",
#include "server/kernels/stretch.h.inc"
    },
    {
        "tile_copy.h",
#include "server/kernels/tile_copy.h.inc"
    },
    {
        "tile_store.h",
#include "server/kernels/tile_store.h.inc"
    },
    {
        "wide_sum.h",
#include "server/kernels/wide_sum.h.inc"
    },
    {
        "window.h",
#include "server/kernels/window.h.inc"
    },
};

const KernelFiles& HashedSources() {
  static const KernelFiles kSources = HashKernelFiles(kFiles);
  return kSources;
}

}  // namespace

KernelFiles HashKernelFiles(std::span<const std::pair<std::string_view, std::string_view>> files) {
  KernelFiles hashed;
  hashed.tree.set_language(v1::LANGUAGE_PORTABLE);
  for (const auto& [path, text] : files) {
    v1::SourceTree::File& file = *hashed.tree.add_files();
    file.set_path(std::string(path));
    file.set_content(Hash(text));
    hashed.blobs.emplace(file.content(), text);
  }
  return hashed;
}

v1::SourceTree KernelSource(std::string_view main) {
  v1::SourceTree tree = HashedSources().tree;
  tree.set_main(std::string(main));
  return tree;
}

const std::map<std::string, std::string>& KernelBlobs() { return HashedSources().blobs; }

}  // namespace tuner
