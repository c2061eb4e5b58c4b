#include "common/library/version.h"

#include "common/library/catalog.h"
#include "common/library/cudnn_api.h"
#include "common/library/lt_api.h"
#include "common/library/miopen_api.h"
#include "common/library/rocblas_api.h"

namespace tuner {

std::string ReadLibraryVersion(const std::string& library) {
  const VendorLibrary* known = FindVendorLibrary(library);
  if (known == nullptr) throw Unsupported("there is no library named \"{}\"", library);
  // Without its runtime a library is of no use, and is not worth the time that loading takes.
  const GpuApi runtime(known->backend);
  if (library == "rocblas") return RocblasApi().Version();
  if (library == "miopen") return MiopenApi().Version();
  if (library == "cudnn") return CudnnApi().Version();
  return LtApi(known->backend).Version();
}

}  // namespace tuner
