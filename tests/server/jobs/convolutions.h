#pragma once

#include <vector>

#include "tuner/v1/job.pb.h"

namespace tuner {

// One convolution for each weight, with 16 channels more each time.
inline v1::JobSpec Convolutions(const std::vector<double>& weights, uint64_t trials,
                                int channels = 16) {
  v1::JobSpec spec;
  spec.mutable_options()->set_trials(trials);
  for (const double weight : weights) {
    v1::Work& work = *spec.add_work();
    work.set_weight(weight);
    v1::Convolution& conv = *work.mutable_convolution();
    conv.set_batch(1);
    conv.set_filter_height(1);
    conv.set_filter_width(1);
    conv.set_stride_height(1);
    conv.set_stride_width(1);
    conv.set_dilation_height(1);
    conv.set_dilation_width(1);
    conv.set_type(v1::DATA_TYPE_F32);
    conv.set_height(56);
    conv.set_width(56);
    conv.set_in_channels(channels += 16);
    conv.set_out_channels(128);
  }
  return spec;
}

}  // namespace tuner
