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

// Large tiles are bound by their products, and can spare a stage to keep those going.
bool Lags(const Tiling<double>& t) {
  return t.method == kWarpgroup && t.stages >= 4 && t.rounds >= 8 && t.tile_m * t.tile_n >= 16384;
}

// How much of a stretch's weights to prefetch, so that all of that stays in the cache.
double PrefetchedTerms(const ProductShape& shape, const Machine& machine, const Tiling<double>& t) {
  if (!shape.packed_b && (!shape.b.k_major || shape.b.piece_bytes < 16)) return 0;
  // Code that has nothing to do would still take time to compile.
  if (t.method != kVector && t.rounds < t.stages) return 0;
  const double round_bytes = shape.batch * shape.n * t.splits * t.tile_k * shape.input_bytes();
  return Min(Floor(machine.cache_bytes / 4 / round_bytes), t.rounds) * t.tile_k;
}

void DefineProduct(v1::Module& module, const ProductShape& shape, const Machine& machine,
                   const Tiling<double>& t) {
  const bool reads_early =
      machine.overlaps && shape.constant_b && (t.align == 0 || shape.b.piece_bytes == 16);
  if (!shape.open_m) Define(module, "GEMM_M", Count(shape.m));
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, double>>{
           {"OPEN_M", shape.open_m},
           {"GEMM_N", shape.n},
           {"GEMM_K", shape.k},
           {"GEMM_BATCH", shape.batch},
           {"A_K_MAJOR", shape.a.k_major},
           {"B_K_MAJOR", shape.b.k_major},
           {"A_WIDTH", t.a.piece_bytes / shape.input_bytes()},
           {"B_WIDTH", t.b.piece_bytes / shape.input_bytes()},
           {"ASYNC_COPY", t.async_copy},
           {"EARLY_B", reads_early && t.async_copy == 1},
           {"PREFETCH_TERMS", reads_early ? PrefetchedTerms(shape, machine, t) : 0},
           {"LAG", Lags(t)},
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
  DefineIndex(module, shape.open_m ? INT64_MAX : call.largest_count);
  DefineProduct(module, shape, machine, t);

  double blocks = t.tiles;
  double shared_tiles = t.splits > 1 && t.sum != kSumByCluster ? t.tiles : 0;
  double parts = t.blocks;
  if (t.stream > 0) {
    const StreamPlan plan(machine, t);
    Define(module, "WHOLE_TILES", Count(plan.whole_tiles));
    Define(module, "STREAM_ROUNDS", Count(plan.rounds));
    blocks = plan.whole_tiles + plan.blocks;
    shared_tiles = plan.tiles;
    parts = plan.tiles + plan.blocks;
  }
  const auto launch = [&](const char* kernel, double x, double y,
                          const std::vector<const char*>& more) -> v1::Launch& {
    std::vector<const char*> buffers = call.outputs;
    buffers.insert(buffers.end(), more.begin(), more.end());
    v1::Launch& added = Call(program, *program.add_steps(), kernel, MakeExtent(Count(x), Count(y)),
                             Count(t.threads), buffers);
    added.set_overlaps(true);
    return added;
  };

  std::vector<const char*> operands = {call.a, call.b};
  if (shared_tiles > 0) {
    *program.add_buffers() =
        MakeBuffer("parts", v1::Buffer::ROLE_WORKSPACE, Count(parts * t.vectors * 4));
    operands.push_back("parts");
  }
  if (t.sum == kSumByLastBlock) {
    v1::Buffer& arrivals = *program.add_buffers() =
        MakeBuffer("arrivals", v1::Buffer::ROLE_STATE, Count(shared_tiles), v1::DATA_TYPE_U32);
    arrivals.mutable_fill()->set_element(BytesOf(uint32_t{0}));
    operands.push_back("arrivals");
  }
  v1::Launch& multiply = launch("Multiply", blocks, t.splits, operands);
  if (machine.backend == v1::BACKEND_CUDA) multiply.set_shared_bytes(Count(t.shared_vectors * 16));
  if (shared_tiles > 0 && t.sum == kSumByLaunch) {
    launch("SumParts", shared_tiles, t.owned, {"parts"});
  }
}

}  // namespace tuner
