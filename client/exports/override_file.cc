// What hipBLASLt's UserDrivenTuningParser.cpp reads from HIPBLASLT_TUNING_OVERRIDE_FILE.

#include <fmt/format.h>

#include <boost/algorithm/string/erase.hpp>

#include "client/exports/library_choices.h"
#include "client/formats/blas_settings.h"
#include "client/formats/quoting.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// ROCm 6.3 takes lines of exactly these 37 columns, by their places. Later releases find columns by
// their names, in a line before each row, which 6.3 passes over.
constexpr std::string_view kOverrideColumns =
    "transA,transB,grouped_gemm,batch_count,m,n,k,alpha,lda,stride_a,beta,ldb,stride_b,ldc,"
    "stride_c,ldd,stride_d,a_type,b_type,c_type,d_type,compute_type,scaleA,scaleB,scaleC,scaleD,"
    "amaxD,activation_type,bias_vector,bias_type,rotating_buffer,hipblaslt-Gflops,hipblaslt-GB/s,"
    "us,solution_index,gcnArchName,CUs";

std::string OverrideRow(const Choice& choice, const v1::DeviceInfo& device) {
  const BlasCall& call = choice.call;
  const bool knows_fnuz = ReleaseOf(VersionOf(device, kHipblaslt)) >= std::pair(0, 12);
  const auto type = [&](v1::DataType of) {
    return boost::erase_first_copy(std::string(BlasTypeName(of)), knows_fnuz ? "" : "_fnuz");
  };
  const std::map<v1::Gemm::Activation, std::string_view> activations = {
      {v1::Gemm::ACTIVATION_RELU, "relu"},
      {v1::Gemm::ACTIVATION_GELU_TANH, "gelu"},
      {v1::Gemm::ACTIVATION_SILU, "swish"}};
  return fmt::format(
      "{},{},0,{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},0,0,0,{},{:d},{},0,"
      "{:.6g},0,{:.6g},{},{},{}",
      call.a.transposed ? 'T' : 'N', call.b.transposed ? 'T' : 'N', call.batch, call.m, call.n,
      call.k, call.alpha, *call.a.leading, *call.a.stride, call.beta, *call.b.leading,
      *call.b.stride, *call.c.leading, *call.c.stride, *call.d.leading, *call.d.stride,
      type(call.a.type), type(call.b.type), type(call.c.type), type(call.d.type),
      call.tf32 ? "xf32_r" : "f32_r", static_cast<int>(call.scaling),
      static_cast<int>(call.scaling),
      activations.contains(call.activation) ? activations.at(call.activation) : "none",
      call.bias.has_value(), type(call.bias.value_or(v1::DATA_TYPE_F32)),
      call.Flops() / choice.timed->time_us() / 1e3, choice.timed->time_us(),
      IndexOf(choice.timed->config()), CsvCell(device.profile().arch()),
      device.profile().compute_units());
}

// All that hipBLASLt looks a row up by.
std::optional<std::string> OverrideKey(const BlasCall& call) {
  return fmt::format("{} {} {} {} {} {} {:>10} {:>10} {:>10} {:>10}", call.a.transposed,
                     call.b.transposed, BlasTypeName(call.a.type), BlasTypeName(call.b.type),
                     BlasTypeName(call.d.type), call.tf32, call.batch, call.m, call.k, call.n);
}

}  // namespace

std::string HipblasltOverrideFile(const ExportSource& source) {
  const v1::DeviceInfo& device = OnlyDevice(source);
  const std::string revision = RevisionOf(VersionOf(device, kHipblaslt));
  if (revision.empty()) throw InputError("the job did not run with hipBLASLt");
  Omissions omissions;
  std::string rows;
  bool any = false;
  for (const auto& [key, choice] : ChooseSolutions(source, omissions, OverrideKey)) {
    const v1::Configuration& config = choice.timed->config();
    if (config.family() != kHipblaslt) {
      omissions.Add(*choice.record, "its best solution is not hipBLASLt's");
      continue;
    }
    any = true;
    if (SolutionOf(config).empty()) {
      omissions.Add(*choice.record, "hipBLASLt's own choice is the best");
    } else if (IndexOf(config) <= 0) {
      omissions.Add(*choice.record, "hipBLASLt takes only an index above 0");
    } else {
      rows += fmt::format("    {}\n    {}\n", kOverrideColumns, OverrideRow(choice, device));
    }
  }
  omissions.Tell(source, !any);
  return fmt::format("Git Version: {}\n{}", CsvCell(revision), rows);
}

}  // namespace tuner
