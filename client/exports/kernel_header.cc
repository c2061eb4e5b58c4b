#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "client/exports/exports.h"
#include "client/exports/header_program.h"
#include "client/exports/header_shapes.h"
#include "client/exports/results.h"
#include "client/formats/quoting.h"
#include "common/base/error.h"
#include "common/base/version.h"
#include "common/data/names.h"
#include "common/device/profiles.h"

namespace tuner {
namespace {

constexpr std::string_view kShapes =
#include "client/templates/shapes.h.inc"
    ;
constexpr std::string_view kHipRuntime =
#include "client/templates/runtime_hip.h.inc"
    ;
constexpr std::string_view kCudaRuntime =
#include "client/templates/runtime_cuda.h.inc"
    ;
constexpr std::string_view kPrograms =
#include "client/templates/programs.h.inc"
    ;
constexpr std::string_view kPlan =
#include "client/templates/plan.h.inc"
    ;

// "relu" of "ACTIVATION_RELU".
std::string Enumerator(const std::string& name) {
  return boost::to_lower_copy(name.substr(name.find('_') + 1));
}

std::string Literal(const v1::Gemm::Matrix& matrix) {
  return fmt::format("{{{}, {}, {}}}", matrix.column_major(), matrix.leading(),
                     matrix.has_batch_stride() ? matrix.batch_stride() : -1);
}

std::string Literal(const v1::Gemm& g) {
  return fmt::format(
      "{{Type::{}, {}, {}, {}, {}, {}, {}, Type::{}, {}, {:.9e}f, {:.9e}f, Bias::{}, "
      "Activation::{}, {}, {}}}",
      Name(g.type()), g.m(), g.n(), g.k(), Literal(g.a()), Literal(g.b()), Literal(g.d()),
      Name(g.output_type()), std::max<int64_t>(g.batch(), 1), g.has_alpha() ? g.alpha() : 1,
      g.beta(), Enumerator(v1::Gemm::Bias_Name(g.bias())),
      Enumerator(v1::Gemm::Activation_Name(g.activation())), g.constant_b(), g.tf32());
}

std::string Literal(const v1::Convolution& c) {
  const std::initializer_list<int64_t> sizes = {c.batch(),
                                                c.in_channels(),
                                                c.height(),
                                                c.width(),
                                                c.out_channels(),
                                                c.filter_height(),
                                                c.filter_width(),
                                                c.pad_height(),
                                                c.pad_width(),
                                                c.stride_height(),
                                                c.stride_width(),
                                                c.dilation_height(),
                                                c.dilation_width(),
                                                std::max<int64_t>(c.groups(), 1),
                                                c.has_pad_bottom() ? c.pad_bottom() : -1,
                                                c.has_pad_right() ? c.pad_right() : -1};
  return fmt::format("{{Type::{}, Layout::{}, {}, {}, {}, Activation::{}, {}}}", Name(c.type()),
                     Enumerator(v1::Convolution::Layout_Name(c.layout())), fmt::join(sizes, ", "),
                     c.bias(), c.residual(), Enumerator(v1::Gemm::Activation_Name(c.activation())),
                     c.normalized());
}

// An entry without ranges ends each table.
std::string Tables(const std::vector<HeaderShape>& shapes) {
  std::string ranges;
  std::string gemms;
  std::string convolutions;
  for (size_t i = 0; i < shapes.size(); ++i) {
    ranges += fmt::format("constexpr Range kRanges{}[] = {{\n", i);
    for (const MRange& range : shapes[i].ranges) {
      ranges += fmt::format("    {{{}, {}, {}}},\n", range.first, range.last, range.kernel);
    }
    ranges += "};\n";
    const v1::Work& work = shapes[i].record->work();
    (work.has_gemm() ? gemms : convolutions) +=
        fmt::format("    {{{}, kRanges{}, {}}},\n",
                    work.has_gemm() ? Literal(work.gemm()) : Literal(work.convolution()), i,
                    shapes[i].ranges.size());
  }
  return fmt::format(
      "{}constexpr Entry<Gemm> kGemms[] = {{\n{}    {{}}}};\n"
      "constexpr Entry<Convolution> kConvolutions[] = {{\n{}    {{}}}};\n",
      ranges, gemms, convolutions);
}

// How to compile for the chip, and what stops a build for another, whose kernels would be wrong.
struct Toolchain {
  std::string command;
  std::string prologue;
};

Toolchain ToolchainFor(const v1::DeviceProfile& profile, const std::set<std::string>& options) {
  std::string chip = profile.arch().substr(0, profile.arch().find(':'));
  if (chip.find_first_not_of("abcdefgmsx0123456789_") != std::string::npos) {
    throw InputError("{} is not the name of a chip", chip);
  }
  std::string command = fmt::format("hipcc -std=c++17 -O3 --offload-arch={}", chip);
  std::string other = fmt::format("defined(__HIP_DEVICE_COMPILE__) && !defined(__{}__)", chip);
  std::string runtime = "hip/hip_runtime.h";
  if (profile.backend() == v1::BACKEND_CUDA) {
    const std::string number = chip.substr(sizeof "sm_" - 1);
    const bool own_features = options.contains(fmt::format("--gpu-architecture={}a", chip));
    command = fmt::format("nvcc -std=c++17 -O3 -gencode arch=compute_{0}{1},code=sm_{0}{1}", number,
                          own_features ? "a" : "");
    other = own_features ? fmt::format("!defined(__CUDA_ARCH_FEAT_SM{}_ALL)", number)
                         : fmt::format("__CUDA_ARCH__ < {}0", number);
    other = "defined(__CUDA_ARCH__) && " + other;
    runtime = "cuda_runtime.h";
  }
  return {command,
          fmt::format("#include <{}>\n\n#if {}\n#error \"these kernels need: {}\"\n#endif\n",
                      runtime, other, command)};
}

std::string Contents(const HeaderContents& contents) {
  std::string text = "// It has kernels for:\n";
  for (const HeaderShape& shape : contents.shapes) {
    text +=
        fmt::format("//   {}{}\n", CString(shape.record->task().name()),
                    shape.ranges.back().last == kLargestM ? ", and the same with any other M" : "");
  }
  return text;
}

std::string LibraryWins(const ExportSource& source) {
  std::string text;
  int count = 0;
  std::string first;
  for (const v1::Record& record : source.tasks) {
    const v1::Timed* own = OwnBest(record.task());
    const v1::Timed* library = LibraryBest(record.task());
    if (own == nullptr || library == nullptr || !IsLibrary(record.task().best().config())) continue;
    text += fmt::format("//   {}: {} took {:.2f} us, and ours {:.2f} us\n",
                        CString(record.task().name()), library->config().family(),
                        library->time_us(), own->time_us());
    if (count++ == 0) first = record.task().name();
  }
  if (count == 0) return "";
  source.note(fmt::format("the library was as fast or faster on {}{}; the header's top names each",
                          first, count > 1 ? fmt::format(" and {} more", count - 1) : ""));
  return "//\n// The vendor's library was as fast or faster on:\n" + text;
}

}  // namespace

std::string KernelHeader(const ExportSource& source, const HeaderOptions& options) {
  if (std::ranges::none_of(source.tasks, [](const v1::Record& record) {
        return record.work().has_gemm() || record.work().has_convolution();
      })) {
    throw InputError("this format is for GEMMs and convolutions; try --format macros or folder");
  }
  const bool untuned = !options.target.empty();
  const v1::DeviceProfile profile =
      untuned ? BuiltInProfile(options.target) : OnlyDevice(source).profile();
  if (profile.backend() == v1::BACKEND_OPENCL) {
    throw InputError(
        "a header is for HIP or CUDA, and {} is an OpenCL device; tune on the GPU, or take "
        "untuned kernels with --target CHIP",
        profile.name());
  }
  const HeaderContents contents = ChooseContents(source, profile, untuned);

  HeaderModules modules(profile, contents.sources);
  std::string functions;
  std::string entries;
  for (size_t i = 0; i < contents.programs.size(); ++i) {
    const ProgramText text =
        WriteProgram(contents.programs[i], static_cast<int>(i), profile, modules);
    functions += text.functions + "\n";
    entries += "    " + text.entry + ",\n";
  }
  const Toolchain toolchain = ToolchainFor(profile, modules.options());
  return fmt::format(
      R"(// Written by tunectl export {version} (header format 1) from {job}.
// {origin} {device}. Compile with:
//   {command}
//
// Describe a Gemm or a Convolution, Prepare a Plan for it once, and Run that. Plan is at the end.
//
{contents}{wins}#pragma once

{prologue}
namespace {name} {{

{shapes}
{runtime}
{programs}
namespace detail {{

// Each module has every helper, and uses a few.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 177, 186, 550
#endif
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wsign-compare"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wcuda-compat"
#endif
{modules}#pragma GCC diagnostic pop
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

{functions}constexpr int kProgramCount = {count};
constexpr Program kPrograms[] = {{
{entries}}};

{tables}
}}  // namespace detail

{plan}
}}  // namespace {name}
)",
      fmt::arg("version", kVersion), fmt::arg("job", CString(source.job.name())),
      fmt::arg("origin", untuned ? "Untuned defaults, never run, for" : "Tuned on"),
      fmt::arg("device", CString(profile.name())), fmt::arg("command", toolchain.command),
      fmt::arg("contents", Contents(contents)),
      fmt::arg("wins", untuned ? "" : LibraryWins(source)),
      fmt::arg("prologue", toolchain.prologue), fmt::arg("name", options.name_space),
      fmt::arg("shapes", kShapes),
      fmt::arg("runtime", profile.backend() == v1::BACKEND_CUDA ? kCudaRuntime : kHipRuntime),
      fmt::arg("programs", kPrograms), fmt::arg("modules", modules.Text()),
      fmt::arg("functions", functions), fmt::arg("count", contents.programs.size()),
      fmt::arg("entries", entries), fmt::arg("tables", Tables(contents.shapes)),
      fmt::arg("plan", kPlan));
}

}  // namespace tuner
