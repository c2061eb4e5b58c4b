#pragma once

#include "server/tasks/task.h"
#include "tuner/v1/device.pb.h"
#include "tuner/v1/layer.pb.h"

namespace tuner {

// Throws an InputError for a layer that breaks a rule of layer.proto.
void ValidateLayer(const v1::Layer& layer);

// The task of tuning one layer. The problem's buffers are "in0", "in1"... and "out0", "out1"...,
// each just long enough for its view. Every program is one launch, with no buffers or set-up of its
// own. Throws as ValidateLayer does.
Task MakeLayerTask(const v1::Layer& layer, const v1::DeviceProfile& device);

}  // namespace tuner
