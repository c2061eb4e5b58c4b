#include "server/operators/convolution_parts.h"

#include <initializer_list>

#include "common/data/elements.h"
#include "server/operators/kernel_sources.h"
#include "server/operators/program_parts.h"

namespace tuner {

void AddPacking(v1::Program& program, const ConvolutionSizes& s, const Packing& p) {
  const uint64_t count = p.groups * p.tiles * p.rounds * p.tile_n * p.tile_k;
  v1::Buffer& packed = *program.add_buffers() =
      MakeBuffer("packed", v1::Buffer::ROLE_WORKSPACE, count, s.type);
  packed.set_weights(true);
  v1::Launch& launch = CallElementwise(program, *program.add_setup(), "pack.h", "Pack", count,
                                       {"packed", "weights"});
  Define(*program.mutable_modules()->rbegin(), "ELEMENT", SizeOf(s.type) == 4 ? "u32" : "u16");
  launch.add_arguments()->set_value(BytesOf(count));
  for (const int64_t size : std::initializer_list<int64_t>{
           s.out_channels / p.groups, s.taps(), s.group_channels(), p.padded_channels,
           s.nchw ? 1 : s.group_channels(), s.nchw ? s.taps() : 1, p.tiles, p.rounds, p.tile_n,
           p.tile_k}) {
    launch.add_arguments()->set_value(BytesOf(static_cast<uint32_t>(size)));
  }
}

v1::Module ConvolutionModule(std::string_view file, const ConvolutionSizes& s, int64_t in_channels,
                             bool input_nchw) {
  v1::Module module;
  *module.mutable_source() = KernelSource(file);
  for (const auto& [name, size] : s.Dimensions()) Define(module, name, size);
  Define(module, "IN_C", in_channels);
  Define(module, "INPUT_NCHW", static_cast<int>(input_nchw));
  Define(module, "OUTPUT_NCHW", static_cast<int>(s.nchw));
  if (s.residual) Define(module, "BETA", "1.0f");
  if (s.bias) Define(module, "BIAS_COLUMNS", 1);
  if (s.activation != v1::Gemm::ACTIVATION_NONE) {
    Define(module, "ACTIVATION", v1::Gemm::Activation_Name(s.activation));
  }
  if (s.normalized) Define(module, "NORMALIZED", 1);
  return module;
}

std::vector<const char*> OutputBuffers(const ConvolutionSizes& s) {
  std::vector<const char*> buffers = {"output"};
  if (s.residual) buffers.push_back("residual");
  if (s.bias) buffers.push_back("bias");
  if (s.normalized) buffers.insert(buffers.end(), {"normalized", "scale", "shift"});
  return buffers;
}

}  // namespace tuner
