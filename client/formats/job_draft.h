#pragma once

#include <string>

#include "client/formats/kernel_signature.h"

namespace tuner {

// A commented kernel job, as a first guess. `file` is the source's path from the job's folder.
std::string DraftJob(const std::string& file, const Signature& kernel, const Outline& outline);

}  // namespace tuner
