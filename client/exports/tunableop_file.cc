#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "client/exports/library_choices.h"
#include "client/formats/blas_settings.h"
#include "client/formats/quoting.h"
#include "client/formats/tunableop.h"
#include "common/base/error.h"
#include "common/device/chips.h"

namespace tuner {
namespace {

// The PyTorch that will read the file.
class Reader {
 public:
  Reader(const std::vector<std::string>& validators, const v1::DeviceInfo& device)
      : validators_(validators), device_(device) {
    if (Value("PT_VERSION").empty()) {
      throw InputError(
          "PyTorch takes only a file with its own validators, and the job's input had none. Give "
          "--validators FILE, with any results file of that PyTorch, or with what this prints: "
          "python3 -c \"import torch; [print('Validator', *v, sep=',') for v in "
          "torch.cuda.tunable.get_validators()]\"");
    }
    const std::string arch = Value("GCN_ARCH_NAME");
    if (!arch.empty() && FindChip(arch) != FindChip(device.profile().arch())) {
      throw InputError("the validators are for {}, and the job ran on {}", arch,
                       device.profile().arch());
    }
  }

  std::string Rows() const {
    std::string rows;
    for (const std::string& validator : validators_) {
      if (validator.empty() || validator[0] < 'A' || validator[0] > 'Z') continue;
      if (validator.find_first_of("\r\n") != std::string::npos)
        throw InputError("a validator has two lines");
      const size_t comma = validator.find(',');
      rows += fmt::format("Validator,{},{}\n", CsvCell(validator.substr(0, comma)),
                          CsvCell(validator.substr(comma + 1)));
    }
    return rows;
  }

  bool WantsLeading() const { return IsNew(kRowsWithoutLeading, kRowsWithLeading); }

  std::string NameOf(const v1::Configuration& config, const BlasCall& call) const {
    if (SolutionOf(config).empty() || !CanRun(config, call)) return "Default";
    RequireSameBuild(config.family());
    if (config.family() == kRocblas) return fmt::format("Gemm_Rocblas_{}", IndexOf(config));
    if (IsNew(kSolutionsWithLayout, kSolutionsWithoutLayout)) {
      return fmt::format("Gemm_Hipblaslt_{}", IndexOf(config));
    }
    return fmt::format("Gemm_Hipblaslt_{}{}_{}", call.a.transposed ? 'T' : 'N',
                       call.b.transposed ? 'T' : 'N', IndexOf(config));
  }

  // PyTorch has no fallback for a row that it cannot run: it aborts, or leaves the output
  // unwritten.
  bool CanRun(const v1::Configuration& config, const BlasCall& call) const {
    if (config.family() == kRocblas) return !call.tf32;
    const bool has_f32 = call.a.type == v1::DATA_TYPE_F32 || call.b.type == v1::DATA_TYPE_F32 ||
                         call.d.type == v1::DATA_TYPE_F32;
    // Builds for ROCm 6.4.0 register no solution for TT with fp32. HIP_VERSION has no third number.
    const bool may_be_640 = Value("ROCM_VERSION").starts_with("6.4.0") ||
                            Value("ROCM_VERSION") == "60400" || Value("HIP_VERSION") == "604";
    return config.family() == kHipblaslt &&
           !(may_be_640 && has_f32 && call.a.transposed && call.b.transposed);
  }

 private:
  std::string Value(const std::string& key) const {
    for (const std::string& validator : validators_) {
      if (validator.starts_with(key + ",")) return validator.substr(key.size() + 1);
    }
    return "";
  }

  // Both spellings changed between 2.4 and 2.7, and AMD's builds of the releases between differ.
  bool IsNew(std::string_view old_spelling, std::string_view new_spelling) const {
    if (std::ranges::count(validators_, new_spelling) > 0) return true;
    if (std::ranges::count(validators_, old_spelling) > 0) return false;
    const auto release = ReleaseOf(Value("PT_VERSION"));
    if (release == std::pair(2, 5) || release == std::pair(2, 6)) {
      throw InputError(
          "builds of PyTorch {} spell their rows in different ways; give --validators a results "
          "file of yours that has a row with a solution of hipBLASLt",
          Value("PT_VERSION"));
    }
    return release > std::pair(2, 4);
  }

  // An index means another kernel in another build, which nobody has checked.
  void RequireSameBuild(const std::string& library) const {
    const std::string tuned = VersionOf(device_, library);
    const std::string theirs = Value(library == kRocblas ? "ROCBLAS_VERSION" : "HIPBLASLT_VERSION");
    const auto build = [&](const std::string& version) {
      const std::string clean = boost::erase_last_copy(version, "-dirty");
      return library == kRocblas ? boost::replace_all_copy(clean, "-", ".") : RevisionOf(clean);
    };
    if (build(tuned) == build(theirs)) return;
    throw InputError(
        "the job tuned {} {}, and that PyTorch has {}. A solution's index holds for one build, so "
        "tune again with --library and the folder of that PyTorch",
        library, tuned, theirs.empty() ? "none" : theirs);
  }

  const std::vector<std::string>& validators_;
  const v1::DeviceInfo& device_;
};

}  // namespace

std::string TunableOpFile(const ExportSource& source, const std::vector<std::string>& validators) {
  const Reader reader(validators, OnlyDevice(source));
  const bool with_leading = reader.WantsLeading();
  Omissions omissions;
  std::string rows;
  bool any_unnamed = false;
  for (const auto& [key, choice] : ChooseSolutions(source, omissions, [&](const BlasCall& call) {
         return TunableOpKey(call, with_leading);
       })) {
    const v1::Configuration& config = choice.timed->config();
    const v1::TaskStatus& task = choice.record->task();
    const bool runs = reader.CanRun(config, choice.call);
    any_unnamed |= !runs;
    rows += fmt::format("{},{},{:.6g}\n", key, reader.NameOf(config, choice.call),
                        (runs ? choice.timed : &task.baseline())->time_us() / 1e3);
  }
  omissions.Tell(source, rows.empty());
  if (any_unnamed)
    source.note("rows say Default where PyTorch cannot take the best solution, as with cuBLASLt");
  return reader.Rows() + rows;
}

}  // namespace tuner
