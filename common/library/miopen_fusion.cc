#include "common/library/miopen_fusion.h"

namespace tuner {

using miopen::kOne;
using miopen::kZero;

MiopenFusion::MiopenFusion(const MiopenApi& api, void* handle, const Parts& parts)
    : api_(api),
      parts_(parts),
      plan_(api.Make(api.plan_create, api.plan_destroy, miopen::kVerticalFusion, parts.x)),
      arguments_(api.Make(api.arguments_create, api.arguments_destroy)) {
  // The plan owns them.
  void* convolution = nullptr;
  void* bias = nullptr;
  void* activation = nullptr;
  api.Prepare(api.plan_convolution, plan_.get(), &convolution, parts.convolution, parts.w);
  api.Prepare(api.plan_bias, plan_.get(), &bias, parts.b);
  api.Prepare(api.plan_activation, plan_.get(), &activation, miopen::kRelu);
  api.Prepare(api.plan_compile, handle, plan_.get());
  api.Prepare(api.give_convolution, arguments_.get(), convolution, &kOne, &kZero, parts.weights);
  api.Prepare(api.give_bias, arguments_.get(), bias, &kOne, &kZero, parts.bias);
  api.Prepare(api.give_activation, arguments_.get(), activation, &kOne, &kZero, 0.0, 0.0, 0.0);
}

void MiopenFusion::Run(void* handle, const void* input, void* output) const {
  api_.Queue(api_.plan_execute, handle, plan_.get(), parts_.x, input, parts_.y, output,
             arguments_.get());
}

}  // namespace tuner
