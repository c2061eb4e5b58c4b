#include "tests/worker/lease_fixture.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/statistics.h"
#include "common/data/elements.h"
#include "server/operators/gemm_problem.h"
#include "server/operators/kernel_sources.h"
#include "worker/daemon/pipeline.h"
#include "worker/daemon/survey.h"

namespace tuner {
namespace {

std::string Repeated(float value, size_t count) {
  const std::vector<float> values(count, value);
  return {reinterpret_cast<const char*>(values.data()), count * sizeof value};
}

}  // namespace

void LeaseTest::StartOnDouble(const std::map<std::string, std::string>& settings) {
  const std::string hip = TUNER_BINARY_DIR "/tests/hip_double/libamdhip64.so";
  std::map<std::string, std::string> variables = settings;
  variables.insert(
      {{"HIP_DOUBLE_ROCM", "7"},
       {"TUNER_HIP_LIBRARY", hip},
       {"TUNER_HIPRTC_LIBRARY", hip},
       {"TUNER_HIPBLASLT_LIBRARY", TUNER_BINARY_DIR "/tests/library_doubles/libhipblaslt.so"}});
  // Each test has a process of its own.
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  SandboxOptions sandbox{.readable = {TUNER_SOURCE_DIR "/tests/hip_double/kernel"}};
  // Where a sanitizer writes its reports.
  if (const char* reports = std::getenv("TUNER_SANDBOX_WRITE")) sandbox.writable = {reports};
  Start("hip:0", sandbox);
}

void LeaseTest::Start(const std::string& device, const SandboxOptions& sandbox) {
  scratch_ = std::make_unique<Scratch>(
      [this](const std::string& hash) {
        return blobs_.contains(hash) ? blobs_.at(hash) : KernelBlobs().at(hash);
      },
      sandbox);
  compilers_ = std::make_unique<Compilers>(*scratch_, std::thread::hardware_concurrency(), 120);
  station_ = std::make_unique<Station>(SurveyHost({device}, *scratch_).devices(0).info(),
                                       Station::Host{.lock_directory = locks_.path(),
                                                     .take_busy_gpus = true,
                                                     .scratch = *scratch_,
                                                     .compilers = *compilers_,
                                                     .floor = floor_,
                                                     .changed = [] {},
                                                     .starting = [](uint64_t) {}});
}

std::string LeaseTest::Blob(const std::string& content) {
  return blobs_.emplace(Hash(content), content).first->first;
}

v1::Module LeaseTest::Module(const std::string& source, v1::Language language) {
  v1::Module module;
  module.add_kernels("k");
  v1::SourceTree& tree = *module.mutable_source();
  tree.set_language(language);
  tree.set_main("main.h");
  tree.add_files()->set_path(tree.main());
  tree.mutable_files(0)->set_content(Blob(source));
  return module;
}

v1::Launch& LeaseTest::Call(v1::Program& program, v1::Step* step, const v1::Module& module,
                            const Names& buffers, uint64_t blocks) {
  v1::Launch& launch = *step->mutable_launch();
  const auto found = std::ranges::find(program.modules(), module.SerializeAsString(),
                                       &v1::Module::SerializeAsString);
  launch.set_module(found - program.modules().begin());
  if (found == program.modules().end()) *program.add_modules() = module;
  *launch.mutable_grid() = MakeExtent(blocks);
  *launch.mutable_block() = MakeExtent(64);
  for (const std::string& buffer : buffers) launch.add_arguments()->set_buffer(buffer);
  return launch;
}

v1::Buffer LeaseTest::Buffer(const std::string& name, v1::Buffer::Role role, uint64_t count) {
  v1::Buffer buffer;
  buffer.set_name(name);
  buffer.set_type(v1::DATA_TYPE_F32);
  buffer.set_count(count);
  buffer.set_role(role);
  if (role == v1::Buffer::ROLE_INPUT) {
    buffer.mutable_fill()->mutable_random()->set_low(-1);
    buffer.mutable_fill()->mutable_random()->set_high(1);
  }
  return buffer;
}

v1::Problem LeaseTest::ModelProblem(int layers, size_t weights_each) {
  v1::Problem problem;
  const std::string ones = Blob(Repeated(1, weights_each));
  for (int layer = 0; layer <= layers; ++layer) {
    v1::Buffer& weights = *problem.add_buffers() =
        Buffer(fmt::format("w{}", layer), v1::Buffer::ROLE_INPUT, weights_each);
    weights.mutable_fill()->set_blob(ones);
    weights.set_weights(true);
  }
  v1::Buffer& y = *problem.add_buffers() = Buffer("y", v1::Buffer::ROLE_OUTPUT);
  y.set_expected(Blob(Repeated(static_cast<float>(layers + 1), 64)));
  y.mutable_allow()->set_constant(true);
  return problem;
}

v1::Program LeaseTest::ModelProgram(int layers, int modules, const std::string& change) {
  v1::Program program;
  std::string from = "w0";
  for (int layer = 1; layer <= layers; ++layer) {
    const std::string to = layer == layers ? "y" : fmt::format("t{}", layer);
    if (layer < layers) *program.add_buffers() = Buffer(to, v1::Buffer::ROLE_WORKSPACE);
    const v1::Module module = Module(fmt::format(R"(  // Kind {}.
        KERNEL(64) k(GLOBAL float* y, GLOBAL const float* x, GLOBAL const float* w) {{
          ADMIT_NEXT_STEP();
          float weight = w[THREAD];
          {}
          AWAIT_EARLIER_STEPS();
          y[THREAD] = x[63 - THREAD] + weight;
        }})",
                                                 layer % modules, layer == layers ? change : ""));
    Call(program, program.add_steps(), module, {to, from, fmt::format("w{}", layer)})
        .set_overlaps(true);
    from = to;
  }
  return program;
}

v1::LeaseResult LeaseTest::Perform(const v1::Lease& lease) {
  const std::atomic<bool> revoked = false;
  return tuner::Perform(lease, revoked, *scratch_, *compilers_,
                        lease.has_compile() ? nullptr : station_.get());
}

v1::LeaseResult LeaseTest::Trial(const v1::Problem& problem, const v1::Program& program) {
  v1::Lease lease;
  lease.mutable_trial();
  *lease.mutable_problem() = problem;
  *lease.add_programs() = program;
  return Perform(lease);
}

v1::LeaseResult LeaseTest::Playoff(const v1::Problem& problem,
                                   const std::vector<v1::Program>& programs, bool brief) {
  v1::Lease lease;
  lease.mutable_playoff()->set_brief(brief);
  *lease.mutable_problem() = problem;
  lease.mutable_programs()->Add(programs.begin(), programs.end());
  return Perform(lease);
}

double LeaseTest::Time(const v1::LeaseResult& result, int entry) {
  if (!result.has_passed() || result.passed().entries(entry).samples_us().empty()) {
    throw Error("entry {} has no time: {}", entry, result.ShortDebugString());
  }
  const auto& samples = result.passed().entries(entry).samples_us();
  return Median({samples.begin(), samples.end()});
}

v1::Work HalfGemm(int64_t m, int64_t n, int64_t k) {
  v1::Work work;
  v1::Gemm& gemm = *work.mutable_gemm();
  gemm.set_type(v1::DATA_TYPE_F16);
  gemm.set_output_type(v1::DATA_TYPE_F16);
  gemm.set_m(m);
  gemm.set_n(n);
  gemm.set_k(k);
  gemm.mutable_b()->set_column_major(true);
  gemm.set_constant_b(true);
  return work;
}

v1::Problem ProblemOf(const v1::Work& gemm) { return MakeGemmProblem(GemmSizes(gemm.gemm())); }

}  // namespace tuner
