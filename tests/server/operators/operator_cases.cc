#include "tests/server/operators/operator_cases.h"

#include <google/protobuf/text_format.h>

#include <vector>

namespace tuner {

v1::Gemm Layer(v1::DataType type, int64_t m, int64_t n, int64_t k, const std::string& more) {
  v1::Gemm gemm;
  gemm.set_type(type);
  gemm.set_output_type(type);
  gemm.set_m(m);
  gemm.set_n(n);
  gemm.set_k(k);
  gemm.mutable_b()->set_column_major(true);
  EXPECT_TRUE(google::protobuf::TextFormat::MergeFromString(more, &gemm)) << more;
  return gemm;
}

v1::Convolution Conv(v1::DataType type, const ConvolutionFlags& flags, const std::string& more) {
  v1::Convolution convolution;
  convolution.set_type(type);
  convolution.set_batch(flags.n);
  convolution.set_in_channels(flags.c);
  convolution.set_height(flags.h);
  convolution.set_width(flags.w);
  convolution.set_out_channels(flags.k);
  convolution.set_filter_height(flags.y);
  convolution.set_filter_width(flags.x);
  convolution.set_pad_height(flags.p);
  convolution.set_pad_width(flags.q);
  convolution.set_stride_height(flags.u);
  convolution.set_stride_width(flags.v);
  convolution.set_dilation_height(flags.l);
  convolution.set_dilation_width(flags.j);
  convolution.set_groups(flags.g);
  EXPECT_TRUE(google::protobuf::TextFormat::MergeFromString(more, &convolution)) << more;
  return convolution;
}

v1::Configuration ConfigurationOf(const Settings& settings) {
  v1::Configuration configuration;
  for (const auto& [name, value] : settings) {
    v1::Configuration::Setting& setting = *configuration.add_settings();
    setting.set_name(name);
    setting.mutable_value()->set_integer(value);
  }
  return configuration;
}

std::optional<Config> SampleWith(const Task& task, const Settings& settings, Rng& rng) {
  const Space& space = *task.family.space;
  std::vector<Config> found;
  space.Enumerate([&](const Config& config) {
    size_t matches = 0;
    for (size_t p = 0; p < config.size(); ++p) {
      const Parameter& parameter = space.parameters()[p];
      const auto wanted = settings.find(parameter.name);
      if (wanted == settings.end()) continue;
      const int64_t value = std::get<int64_t>(parameter.values[config[p]]);
      if (wanted->second == kSeveral ? value > 1 : value == wanted->second) ++matches;
    }
    if (matches == settings.size()) found.push_back(config);
    return true;
  });
  return found.empty() ? std::nullopt : std::optional(Pick(rng, found));
}

void OnTarget::Expect(const HostCheck& check, const Task& task, const v1::Program& program) {
  SCOPED_TRACE(Trace(task, program));
  RunTwice(task, program, check.inputs());
  check.Expect(outputs_);
}

}  // namespace tuner
