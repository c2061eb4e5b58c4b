#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "common/library/blas_gemm.h"
#include "common/library/lt_api.h"

namespace tuner {

// A device's hipBLASLt or cuBLASLt.
struct LtSession {
  explicit LtSession(LibrarySite& site);

  const LtApi api;
  const LibraryHandle handle;
  const size_t workspace_bytes;
  // hipBLASLt's solutions for some types and transposes, which it is slow to list.
  std::map<std::array<int, 7>, std::vector<lt::HipResult>> all_algorithms;
};

// One GEMM, in the library's descriptors.
struct LtProblem {
  LtProblem(LtSession& session, const v1::Gemm& source, const CallBuffers& buffers);

  // What the library's heuristic likes best, in its order.
  std::vector<lt::Algorithm> Favourites(int most) const;
  // How cuBLASLt may add up the parts of a split K without narrowing them.
  uint32_t ReductionSchemes() const;

  int Transpose(const BlasGemm::Matrix& matrix) const;
  static int TypeOf(const BlasGemm::Matrix& matrix);

  LtSession& session;
  const LtApi& api;
  const BlasGemm gemm;
  const int compute_type;
  const LibraryHandle operation;
  const LibraryHandle a;
  const LibraryHandle b;
  const LibraryHandle c;
  const LibraryHandle d;
};

// Either library's own.
template <size_t kWords>
lt::Algorithm AlgorithmOf(const lt::Result<kWords>& result) {
  lt::Algorithm algorithm{};
  std::ranges::copy(result.algorithm, algorithm.begin());
  return algorithm;
}

}  // namespace tuner
