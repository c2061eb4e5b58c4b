#pragma once

#include <functional>

#include "tuner/v1/tuner_service.pb.h"

namespace tuner {

v1::ReplayResponse ReplaySpace(const v1::ReplayRequest& request,
                               const std::function<bool()>& cancelled);

}  // namespace tuner
