#include "common/library/library.h"

#include "common/library/abilities.h"
#include "common/library/blas_gemm.h"
#include "common/library/catalog.h"
#include "common/library/steps.h"

namespace tuner {

namespace {

std::unique_ptr<LibraryStep> BindFavourite(Device& device, v1::LibraryCall call, int rank,
                                           const FindBuffer& find_buffer) {
  call.clear_solution();
  std::unique_ptr<LibraryStep> step = BindLibraryCall(device, call, find_buffer);
  if (rank == 0) return step;
  const std::vector<std::string> favourites = step->Favourites(rank + 1);
  if (rank >= std::ssize(favourites)) {
    throw Unsupported("{} has only {} favourites for this work", call.library(), favourites.size());
  }
  call.set_solution(favourites[rank]);
  return BindLibraryCall(device, call, find_buffer);
}

}  // namespace

std::unique_ptr<LibraryStep> BindLibraryCall(Device& device, const v1::LibraryCall& call,
                                             const FindBuffer& find_buffer) {
  const VendorLibrary* library = FindVendorLibrary(call.library());
  if (library == nullptr || library->backend != device.info().profile().backend()) {
    throw Unsupported("{} has no library named \"{}\"", device.info().id(), call.library());
  }
  if (const std::string obstacle = KnownObstacle(call); !obstacle.empty()) {
    throw Unsupported("{}", obstacle);
  }
  if (call.solution().starts_with('#')) {
    constexpr int kMaxRank = 1000;
    const int rank = ParseSolutionIndex(call.solution().substr(1)).value_or(-1);
    if (rank >= 0 && rank <= kMaxRank) return BindFavourite(device, call, rank, find_buffer);
  }
  LibrarySite& site = LibrarySite::Of(device);
  const CallBuffers buffers(call, find_buffer);
  if (library->name == "rocblas") return BindRocblas(site, call, buffers);
  if (library->name == "miopen") return BindMiopen(site, call, buffers);
  if (library->name == "cudnn") return BindCudnn(site, call, buffers);
  return BindLt(site, call, buffers);
}

}  // namespace tuner
