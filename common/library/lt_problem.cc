#include "common/library/lt_problem.h"

#include "common/data/elements.h"

namespace tuner {
namespace {

int LtType(v1::DataType type) {
  switch (type) {
    case v1::DATA_TYPE_F32:
      return lt::kF32;
    case v1::DATA_TYPE_F16:
      return lt::kF16;
    case v1::DATA_TYPE_BF16:
      return lt::kBf16;
    case v1::DATA_TYPE_F8_E4M3:
      return lt::kE4m3;
    case v1::DATA_TYPE_F8_E5M2:
      return lt::kE5m2;
    case v1::DATA_TYPE_F8_E4M3_FNUZ:
      return lt::kE4m3Fnuz;
    case v1::DATA_TYPE_F8_E5M2_FNUZ:
      return lt::kE5m2Fnuz;
    default:
      throw Unsupported("a GEMM cannot have the type {}", v1::DataType_Name(type));
  }
}

v1::DataType BiasType(const v1::Gemm& gemm) {
  return gemm.bias_type() == v1::DATA_TYPE_UNSPECIFIED ? gemm.output_type() : gemm.bias_type();
}

BlasGemm Restate(const LtApi& api, const v1::Gemm& source, const CallBuffers& buffers) {
  BlasGemm gemm(source, buffers);
  // Beside a D of fp8, cuBLASLt wants a C of 16 bits like the bias, even if it is never read.
  if (!api.is_hip && SizeOf(gemm.d.type) == 1 && gemm.beta == 0) {
    gemm.c.type = BiasType(source) == v1::DATA_TYPE_F16 ? v1::DATA_TYPE_F16 : v1::DATA_TYPE_BF16;
    gemm.c.address = nullptr;
  }
  return gemm;
}

// The size of `value` must be that of the attribute.
void Set(const LtApi& api, const auto& setter, const LibraryHandle& target, int attribute,
         auto value) {
  api.Prepare(setter, target.get(), attribute, &value, sizeof value);
}

LibraryHandle MakeLayout(const LtApi& api, const BlasGemm::Matrix& matrix, int64_t batch) {
  LibraryHandle layout = api.Make(api.layout_create, api.layout_destroy, LtType(matrix.type),
                                  matrix.rows, matrix.columns, matrix.leading);
  if (batch > 1) {
    Set(api, api.layout_set, layout, api.numbers.batch_count, static_cast<int32_t>(batch));
    Set(api, api.layout_set, layout, api.numbers.batch_stride, matrix.stride);
  }
  return layout;
}

int EpilogueOf(const LtApi& api, const v1::Gemm& gemm) {
  int epilogue = gemm.bias() == v1::Gemm::BIAS_NONE ? 0 : lt::kBias;
  if (gemm.activation() == v1::Gemm::ACTIVATION_RELU) epilogue |= lt::kRelu;
  if (gemm.activation() == v1::Gemm::ACTIVATION_GELU_TANH) epilogue |= lt::kGelu;
  if (gemm.activation() == v1::Gemm::ACTIVATION_SILU) {
    // An older one takes a number that it does not know for no activation.
    if (api.HipVersion() < 100000) throw Unsupported("hipblaslt has no SiLU before ROCm 7");
    epilogue |= lt::kSwish;
  }
  return epilogue == 0 ? lt::kPlain : epilogue;
}

void SetScales(const LtApi& api, const LibraryHandle& operation, bool are_vectors,
               const CallBuffers& buffers) {
  const bool has_modes = !api.is_hip || api.HipVersion() >= 100000;
  const int pointer = are_vectors && !has_modes ? lt::kHipScaleVectorOfA : api.numbers.scale_of_a;
  for (const int side : {0, 1}) {
    Set(api, api.operation_set, operation, pointer + side,
        buffers(side == 0 ? "scale_b" : "scale_a"));
    if (are_vectors && has_modes) {
      Set(api, api.operation_set, operation, lt::kScaleModeOfA + side, lt::kScaleByVector);
    }
  }
}

template <typename Result>
std::vector<lt::Algorithm> AskHeuristic(const LtProblem& p, void* preference, int most) {
  std::vector<Result> results(most);
  int count = 0;
  p.api.Prepare(p.api.heuristic, p.session.handle.get(), p.operation.get(), p.a.get(), p.b.get(),
                p.c.get(), p.d.get(), preference, most, results.data(), &count);
  results.resize(std::clamp(count, 0, most));
  std::vector<lt::Algorithm> algorithms;
  for (const Result& result : results) {
    if (result.status == 0) algorithms.push_back(AlgorithmOf(result));
  }
  return algorithms;
}

}  // namespace

LtSession::LtSession(LibrarySite& site)
    : api(site.device().info().profile().backend()),
      handle(api.Make(api.create, api.destroy)),
      workspace_bytes(api.is_hip ? kRocmGemmWorkspaceBytes : kCudaGemmWorkspaceBytes) {}

LtProblem::LtProblem(LtSession& session, const v1::Gemm& source, const CallBuffers& buffers)
    : session(session),
      api(session.api),
      gemm(Restate(api, source, buffers)),
      compute_type(gemm.tf32 ? api.numbers.compute_tf32 : api.numbers.compute_f32),
      operation(api.Make(api.operation_create, api.operation_destroy, compute_type, lt::kF32)),
      a(MakeLayout(api, gemm.a, gemm.batch)),
      b(MakeLayout(api, gemm.b, gemm.batch)),
      c(MakeLayout(api, gemm.c, gemm.batch)),
      d(MakeLayout(api, gemm.d, gemm.batch)) {
  const auto set = [&](int attribute, auto value) {
    Set(api, api.operation_set, operation, attribute, value);
  };
  set(api.numbers.transpose_of_a, Transpose(gemm.a));
  set(api.numbers.transpose_of_a + 1, Transpose(gemm.b));
  set(api.numbers.epilogue, EpilogueOf(api, source));
  if (source.bias() != v1::Gemm::BIAS_NONE) {
    set(api.numbers.bias, buffers("bias"));
    set(api.numbers.bias_type, LtType(BiasType(source)));
  }
  if (source.scaling() != v1::Gemm::SCALING_NONE) {
    SetScales(api, operation, source.scaling() == v1::Gemm::SCALING_VECTOR, buffers);
  }
}

std::vector<lt::Algorithm> LtProblem::Favourites(int most) const {
  const LibraryHandle preference = api.Make(api.preference_create, api.preference_destroy);
  Set(api, api.preference_set, preference, lt::kMaxWorkspace, uint64_t{session.workspace_bytes});
  if (api.is_hip) return AskHeuristic<lt::HipResult>(*this, preference.get(), most);
  Set(api, api.preference_set, preference, lt::kReductionSchemes, ReductionSchemes());
  int attribute = lt::kAlignmentOfA;
  for (const BlasGemm::Matrix* matrix : {&gemm.a, &gemm.b, &gemm.c, &gemm.d}) {
    Set(api, api.preference_set, preference, attribute++, AlignmentOf(matrix->address, 256));
  }
  return AskHeuristic<lt::CudaResult>(*this, preference.get(), most);
}

uint32_t LtProblem::ReductionSchemes() const {
  return gemm.d.type == v1::DATA_TYPE_F32 ? lt::kReduceAnyhow : lt::kReduceInComputeType;
}

int LtProblem::Transpose(const BlasGemm::Matrix& matrix) const {
  return matrix.transposed ? api.numbers.transposed : api.numbers.as_stored;
}

int LtProblem::TypeOf(const BlasGemm::Matrix& matrix) { return LtType(matrix.type); }

}  // namespace tuner
