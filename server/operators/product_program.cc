#include "server/operators/product_program.h"

#include "common/data/elements.h"
#include "server/operators/program_parts.h"

namespace tuner {
namespace {

// How many terms of the reduction to unroll. Compile time grows with the unrolled instructions.
double UnrolledTerms(const Choice<double>& c) {
  if (c.method != kPlain) return Min(c.thread_k, 64);
  return Min(c.thread_k, c.thread_m * c.thread_n <= 28 ? 16 : 8);
}

void DefineProduct(v1::Module& module, const ProductShape& shape, const Machine& machine,
                   const Tiling<double>& t) {
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, double>>{
           {"GEMM_M", shape.m},
           {"GEMM_N", shape.n},
           {"GEMM_K", shape.k},
           {"GEMM_BATCH", shape.batch},
           {"A_K_MAJOR", shape.a.k_major},
           {"B_K_MAJOR", shape.b.k_major},
           {"A_WIDTH", t.a.piece_bytes / shape.input_bytes()},
           {"B_WIDTH", t.b.piece_bytes / shape.input_bytes()},
           {"ASYNC_COPY", t.async_copy},
           {"INSTRUCTION", static_cast<int>(machine.instruction)},
           {"UNROLLED_K", UnrolledTerms(t)},
           {"SHARED_VECTORS", t.shared_vectors},
           {"INBOX_VECTORS", t.inbox_vectors}}) {
    Define(module, name, Count(value));
  }
  Choice<double>::ForEach(
      [&](const char* name, auto member) { Define(module, name, Count(t.*member)); });
  // `wgmma` exists on this one chip alone.
  if (t.method == kWarpgroup) module.mutable_source()->add_options("--gpu-architecture=sm_90a");
}

}  // namespace

void AddProduct(v1::Program& program, const ProductShape& shape, const Machine& machine,
                const Tiling<double>& t, ProductCall call) {
  v1::Module& module = *program.add_modules() = std::move(call.module);
  DefineTypes(module, shape.type, call.output_type);
  Define(module, "INDEX", call.largest_count > INT32_MAX ? "u64" : "u32");
  DefineProduct(module, shape, machine, t);

  const uint64_t tiles = Count(t.tiles);
  const uint64_t threads = Count(t.threads);
  v1::Launch& multiply = Call(program, *program.add_steps(), "Multiply",
                              MakeExtent(tiles, Count(t.splits)), threads, call.outputs);
  for (const char* operand : {call.a, call.b}) multiply.add_arguments()->set_buffer(operand);
  if (machine.backend == v1::BACKEND_CUDA) multiply.set_shared_bytes(Count(t.shared_vectors * 16));
  if (t.splits == 1 || t.sum == kSumByCluster) return;

  *program.add_buffers() =
      MakeBuffer("parts", v1::Buffer::ROLE_WORKSPACE, Count(t.blocks * t.vectors * 4));
  multiply.add_arguments()->set_buffer("parts");
  if (t.sum == kSumByLaunch) {
    call.outputs.push_back("parts");
    Call(program, *program.add_steps(), "SumParts", MakeExtent(tiles, Count(t.owned)), threads,
         call.outputs);
  } else {
    v1::Buffer& arrivals = *program.add_buffers() =
        MakeBuffer("arrivals", v1::Buffer::ROLE_STATE, tiles, v1::DATA_TYPE_U32);
    arrivals.mutable_fill()->set_element(BytesOf(uint32_t{0}));
    multiply.add_arguments()->set_buffer("arrivals");
  }
}

}  // namespace tuner
