// libFuzzer's entry points for every parser of the project's own; see scripts/fuzz. A parser may
// refuse its input with an InputError, or a CompileError if that is a compiler's output. Any other
// ending is a bug.

#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "client/formats/kernel_job.h"
#include "client/formats/npy.h"
#include "client/formats/recorded_space.h"
#include "client/formats/source_tree.h"
#include "client/formats/text.h"
#include "client/option_values.h"
#include "common/data/names.h"
#include "common/device/compiler.h"
#include "common/device/kernel_resources.h"
#include "common/expr/expression.h"
#include "common/rpc/address.h"
#include "common/rpc/cluster.h"
#include "worker/sandbox/landlock.h"

namespace tuner {
namespace {

fs::path Saved(const std::string& input) {
  WriteFile("input", input);
  return "input";
}

// The server must be able to read what the client sends: protobuf refuses text that is not UTF-8.
template <typename Message>
void ExpectToTravel(const Message& message) {
  if (!Message().ParseFromString(message.SerializeAsString())) throw Error("it cannot be sent");
}

void FuzzExpression(const std::string& input) {
  const Scope scope{.constants = {{"n", int64_t{1000003}}, {"alpha", 0.5}, {"layout", "nhwc"}},
                    .variables = {"BLOCK", "ITEMS"},
                    .lists = {{"sizes", {int64_t{1}, int64_t{2}, int64_t{3}}}}};
  const Expression expression(input, scope);
  const std::array<Value, 3> choices = {int64_t{-4}, int64_t{0}, int64_t{64}};
  const Interval around = Interval::Around(choices);
  const std::array<const Interval*, 2> open = {&around, nullptr};
  std::array<Value, 2> values = {int64_t{0}, int64_t{3}};
  const bool may_hold = expression.MayHold(values, open);
  for (const Value& choice : choices) {
    values[0] = choice;
    const auto holds = [&](const Expression& part) { return part.Holds(values); };
    if (holds(expression) && !may_hold) throw Error("its bounds rule out a valid configuration");
    if (holds(expression) != std::ranges::all_of(expression.Conjuncts(), holds)) {
      throw Error("its conjuncts disagree with it");
    }
  }
  try {
    ToString(expression.Evaluate(values));
    expression.EvaluateInteger(values);
  } catch (const InputError&) {
    expression.EvaluateList(values);
  }
}

void FuzzKernelJob(const std::string& input) {
  const fs::path path = Saved(input);
  ExpectToTravel(ParseKernelJob(ReadText(path), path).spec);
}

void FuzzIncludes(const std::string& input) {
  Blobs blobs;
  ExpectToTravel(CollectSources({.main = Saved(input), .include_directories = {"include"}}, blobs));
}

void FuzzNpy(const std::string& input) {
  for (int type = 1; v1::DataType_IsValid(type); ++type) {
    try {
      DecodeNpy(input, static_cast<v1::DataType>(type));
    } catch (const InputError&) {
      continue;
    }
  }
}

// MIOpen's logs and the other lists of operators.
void FuzzOperators(const std::string& input) { ExpectToTravel(ReadInput(Saved(input)).spec); }

void FuzzRecordedSpace(const std::string& input) {
  ExpectToTravel(ReadSpaceFile(Saved(input)).space);
}

const std::map<std::string, void (*)(const std::string&)> kParsers = {
    {"address", [](const std::string& input) { TcpAddress::Parse(input); }},
    {"code_object", [](const std::string& input) { ReadAmdKernels(input); }},
    {"credential", [](const std::string& input) { Credential::Load(Saved(input)); }},
    {"device", [](const std::string& input) { DeviceSelector::Parse(input); }},
    {"duration", [](const std::string& input) { ParseDuration(input); }},
    {"expression", FuzzExpression},
    {"includes", FuzzIncludes},
    {"kernel_job", FuzzKernelJob},
    {"npy", FuzzNpy},
    {"operators", FuzzOperators},
    {"ptxas", [](const std::string& input) { ReadPtxasKernels(input); }},
    {"recorded_space", FuzzRecordedSpace},
    {"roster", [](const std::string& input) { Roster::Parse(input, "cluster.json"); }}};

void (*parser)(const std::string&) = nullptr;

}  // namespace
}  // namespace tuner

// The working directory is named for the parser.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using tuner::Landlock;
  tuner::parser = tuner::kParsers.at(tuner::fs::current_path().filename());

  // Jobs and #include lines name files, and an invented name could be anyone's.
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  Landlock landlock;
  for (const char* path : {"/usr", "/etc/ld.so.cache", "/proc/self", "/proc/self/exe"}) {
    landlock.Allow(path, Landlock::Access::kRead);
  }
  landlock.Allow("/dev/null", Landlock::Access::kUse);
  landlock.Allow(".", Landlock::Access::kOwn);
  landlock.Enforce();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    tuner::parser(std::string(reinterpret_cast<const char*>(data), size));
  } catch (const tuner::InputError&) {
    return 0;
  } catch (const tuner::CompileError&) {
    return 0;
  }
  return 0;
}
