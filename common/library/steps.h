// Each library's own BindLibraryCall, for a call with no KnownObstacle.
#pragma once

#include <memory>

#include "common/library/site.h"

namespace tuner {

// hipBLASLt or cuBLASLt, whichever the device has.
std::unique_ptr<LibraryStep> BindLt(LibrarySite& site, const v1::LibraryCall& call,
                                    const CallBuffers& buffers);
std::unique_ptr<LibraryStep> BindRocblas(LibrarySite& site, const v1::LibraryCall& call,
                                         const CallBuffers& buffers);
std::unique_ptr<LibraryStep> BindMiopen(LibrarySite& site, const v1::LibraryCall& call,
                                        const CallBuffers& buffers);
std::unique_ptr<LibraryStep> BindCudnn(LibrarySite& site, const v1::LibraryCall& call,
                                       const CallBuffers& buffers);

}  // namespace tuner
