// The example model through tune, compile and run.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

#include <sstream>

#include "client/formats/npz.h"
#include "common/base/hash.h"
#include "common/data/elements.h"
#include "common/package/package.h"
#include "tests/support/sandbox.h"

namespace tuner::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

const std::string kModel = Example("model/model.onnx");
const std::string kInputs = Example("model/in.npz");
const std::string kShapes = "image:[1,3,12,12]";

std::vector<double> ValuesOf(const fs::path& npz, const std::string& key) {
  const Array array = DecodeArray(ReadNpz(npz).at(key));
  EXPECT_THAT(array.shape, testing::ElementsAre(1, 10));
  std::vector<double> values(array.bytes.size() / SizeOf(array.type));
  for (size_t i = 0; i < values.size(); ++i) values[i] = DecodeElement(array.type, array.bytes, i);
  return values;
}

// `share` is of the output's range.
void ExpectOutput(const std::vector<double>& actual, const std::string& key, double share = 1e-4) {
  const std::vector<double> expected = ValuesOf(Example("model/expected.npz"), key);
  const auto [least, most] = std::ranges::minmax(expected);
  EXPECT_THAT(actual, testing::Pointwise(testing::DoubleNear(share * (most - least)), expected));
}

class ModelTest : public testing::Test {
 protected:
  explicit ModelTest(Runtime runtime = Runtime::kHipDouble) : sandbox_(runtime) {}

  // With no --db, as users type it.
  Result Try(const Words& arguments) const {
    Words command = {"tunectl"};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return sandbox_.Start(command)->Wait();
  }

  Result Do(const Words& arguments) const {
    Result result = Try(arguments);
    if (result.status != 0) throw std::runtime_error(testing::PrintToString(result));
    return result;
  }

  void ExpectRefusal(const Words& arguments, const std::string& words) const {
    const Result result = Try(arguments);
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(words));
  }

  void Compile(const Words& options = {}) const {
    Words command = {"compile", kModel, "--input-shapes", kShapes, "--output", "model.tar"};
    command.insert(command.end(), options.begin(), options.end());
    Do(command);
  }

  void ExpectRightOutputs(double share = 1e-4) const {
    for (const std::string key : {"output_0", "output_1"}) {
      ExpectOutput(ValuesOf(sandbox_.path() / "out.npz", key), key, share);
    }
  }

  // Writes model.tar again as `name`, with whole checksums.
  void Alter(const std::string& name, const std::function<void(Package&)>& change) const {
    Package package = Package::Read(sandbox_.path() / "model.tar");
    change(package);
    std::string file;
    const auto locate = [&](const std::string& hash) {
      return sandbox_.path() / sandbox_.Write(hash, package.blobs.at(hash));
    };
    WritePackage(package.manifest, locate, [&](std::string_view bytes) {
      file += bytes;
      return true;
    });
    sandbox_.Write(name, file);
  }

  std::string WriteInput(const std::string& name, const Array& array) const {
    return sandbox_.Write("given.npz", EncodeNpz({{name, array}}));
  }

  // Builds a C program against the library, and returns what it prints.
  Result RunProgram(const std::string& source, const std::string& flags,
                    const std::string& arguments) const {
    const std::string script = fmt::format(
        "cc -std=c99 -Wall -Werror {} -I '{}/common/package/c' -L '{lib}' -Wl,-rpath,'{lib}' "
        "-ltuner_model {} -o program && ./program {}",
        source, TUNER_SOURCE_DIR, flags, arguments, fmt::arg("lib", TUNER_BINARY_DIR "/lib"));
    return sandbox_.Start({"/bin/sh", "-c", script})->Wait();
  }

  static std::vector<double> PrintedValues(const std::string& text, const std::string& name) {
    std::istringstream numbers(text.substr(text.find(name + ":") + name.size() + 1));
    return {std::istream_iterator<double>(numbers), {}};
  }

  Sandbox sandbox_;
  const Array image_ = DecodeArray(ReadNpz(kInputs).at("image"));
};

class OpenClModelTest : public ModelTest {
 protected:
  OpenClModelTest() : ModelTest(Runtime::kPocl) {}
};

TEST_F(ModelTest, TakesTvmcsThreeCommands) {
  Do({"tune", "--target", "rocm", "--output", "records.json", kModel, "--input-shapes", kShapes,
      "--trials", "8"});
  const Result compiled = Do({"compile", "--target", "rocm", "--tuning-records", "records.json",
                              "--output", "model.tar", kModel});
  EXPECT_THAT(compiled.err, HasSubstr(kShapes + "\", as the records were tuned"));
  EXPECT_THAT(compiled.out, Not(HasSubstr("none tuned")));
  const Result ran = Do({"run", "--inputs", kInputs, "--output", "out.npz", "model.tar", "--device",
                         "rocm", "--print-time", "--repeat", "100"});
  ExpectRightOutputs();
  EXPECT_THAT(ran.out, testing::ContainsRegex("mean.*max.*min.*std \\(ms\\)\n *[0-9]"));

  const auto with_records = [](const std::string& model, const Words& options) {
    Words command = {"compile", model, "--tuning-records", "records.json", "--output", "other.tar"};
    command.insert(command.end(), options.begin(), options.end());
    return command;
  };
  ExpectRefusal(with_records(kModel, {"--target", "gfx942"}), "for another device");
  ExpectRefusal(with_records(kModel, {"--target", "mi210"}), "for another device");
  ExpectRefusal(with_records(kModel, {"--target", "cuda"}), "for another device");
  ExpectRefusal(with_records(kModel, {"--precision", "fp16"}), "tuned with --precision fp32");
  ExpectRefusal(with_records(kModel, {"--input-shapes", "image:[2,3,12,12]"}), "lack its layer");
  EXPECT_FALSE(fs::exists(sandbox_.path() / "other.tar"));

  onnx::ModelProto retrained;
  ASSERT_TRUE(retrained.ParseFromString(ReadFile(kModel)));
  retrained.mutable_graph()->mutable_initializer(0)->mutable_raw_data()->at(0) ^= 1;
  sandbox_.Write("retrained.onnx", retrained.SerializeAsString());
  EXPECT_THAT(Do(with_records("retrained.onnx", {"--target", "gfx90a"})).err,
              HasSubstr("the records are for another model, model.onnx; they are applied"));

  Json records = Json::parse(ReadFile(sandbox_.path() / "records.json"));
  records["state"] = "paused";
  records["tasks"].back()["state"] = "running";
  sandbox_.Write("records.json", records.dump());
  ExpectRefusal(with_records(kModel, {}), "never checked together");
}

TEST_F(ModelTest, KeepsALibrarysWinAndOurOwnKernelBesideIt) {
  sandbox_.Set("TUNER_HIPBLASLT_LIBRARY",
               TUNER_BINARY_DIR "/tests/library_doubles/libhipblaslt.so");
  sandbox_.Set("HIP_DOUBLE_LIBRARY_US", "0.1");
  Do({"tune", kModel, "--input-shapes", kShapes, "--trials", "1", "--output", "records.json"});
  const Words compile = {"compile", kModel,      "--tuning-records=records.json",
                         "-o",      "model.tar", "--json"};
  EXPECT_GT(Do(compile).Object()["library_layers"], 0);
  const auto notes = [&] {
    const Json ran = Do({"run", "model.tar", "-i", kInputs, "-o", "out.npz", "--json"}).Object();
    ExpectRightOutputs();
    return ran["notes"].dump();
  };
  EXPECT_EQ(notes(), "[]");
  sandbox_.Set("HIP_DOUBLE_ROCM", "7");
  EXPECT_THAT(notes(), HasSubstr("it was tuned with hipblaslt"));
  sandbox_.Set("TUNER_HIPBLASLT_LIBRARY", sandbox_.path() / "absent.so");
  EXPECT_THAT(notes(), HasSubstr("its own kernels in place of"));
}

TEST_F(ModelTest, RunSaysWhatIsWrong) {
  Compile();
  const auto given = [&](const std::string& name, const Array& array) -> Words {
    return {"run", "model.tar", "--inputs", WriteInput(name, array)};
  };
  ExpectRefusal(given("imag", image_), "no input \"imag\"; did you mean \"image\"?");
  ExpectRefusal(given("image", {image_.type, {1, 12, 12, 3}, image_.bytes}),
                "its shape is [1, 12, 12, 3], and the package was compiled for [1, 3, 12, 12]");
  ExpectRefusal(given("image", {v1::DATA_TYPE_I32, image_.shape, image_.bytes}),
                "its type is int32, and the model takes float32");
  ExpectRefusal({"run", "model.tar", "--inputs", sandbox_.Write("none.npz", EncodeNpz({}))},
                "lacks the input \"image\"");
  ExpectRefusal({"run", kModel}, "not a package");
  const std::string whole = ReadFile(sandbox_.path() / "model.tar");
  ExpectRefusal({"run", sandbox_.Write("cut.tar", whole.substr(0, whole.size() / 2))}, "damaged");
  ExpectRefusal({"run", "model.tar", "--device", "cuda"}, "for another device");
  sandbox_.Set("HIP_DOUBLE_ARCH", "gfx1100");
  ExpectRefusal({"run", "model.tar"},
                "compiled for gfx90a:sramecc+:xnack- on hip, and hip:0 is gfx1100");
}

TEST_F(ModelTest, APackageChecksItselfOnFirstUse) {
  Compile({"--precision", "fp16"});
  // Running needs no compiler.
  sandbox_.Set("TUNER_HIPRTC_LIBRARY", sandbox_.path() / "absent.so");
  const Words run = {"run", "model.tar", "-i", kInputs, "-o", "out.npz", "--profile", "--json"};
  EXPECT_EQ(Do(run).Object()["checked"], true);
  const Json again = Do(run).Object();
  EXPECT_EQ(again["checked"], false);
  EXPECT_THAT(again["profile"].dump(), AllOf(HasSubstr("conv1"), HasSubstr("softmax")));
  // Another driver, and one that has graphs.
  sandbox_.Set("HIP_DOUBLE_ROCM", "7");
  EXPECT_EQ(Do(run).Object()["checked"], true);
  ExpectRightOutputs(1e-2);

  const auto lose_a_step = [](v1::Manifest::Variant& variant) {
    variant.mutable_program()->mutable_steps()->DeleteSubrange(1, 1);
  };
  Alter("wrong.tar", [&](Package& package) { lose_a_step(*package.manifest.mutable_variants(0)); });
  for (int attempt = 0; attempt < 2; ++attempt) {
    const Result wrong = Try({"run", "wrong.tar", "--output", "wrong.npz"});
    EXPECT_EQ(wrong.status, 1);
    EXPECT_THAT(wrong.err, HasSubstr("failed its check"));
    EXPECT_FALSE(fs::exists(sandbox_.path() / "wrong.npz"));
  }

  Alter("fallback.tar", [&](Package& package) {
    auto& variants = *package.manifest.mutable_variants();
    for (int copy = 0; copy < 2; ++copy) *variants.Add() = v1::Manifest::Variant(variants[0]);
    variants[0].add_libraries()->set_name("miopen");
    lose_a_step(variants[1]);
  });
  EXPECT_THAT(Do({"run", "fallback.tar", "-i", kInputs, "-o", "out.npz"}).err,
              AllOf(HasSubstr("its own kernels in place of"), HasSubstr("and should be")));
  ExpectRightOutputs(1e-2);
}

TEST_F(ModelTest, TheExampleRunsItOnItsOwnStream) {
  Compile();
  sandbox_.Write("image.bin", image_.bytes);
  sandbox_.Set("HIP_DOUBLE_ROCM", "7");
  const std::string hip = TUNER_BINARY_DIR "/tests/hip_double";
  const Result result =
      RunProgram(Example("model/run_model.c"),
                 fmt::format("-D__HIP_PLATFORM_AMD__ -L '{0}' -Wl,-rpath,'{0}' -lamdhip64", hip),
                 "model.tar image.bin && ! ./program image.bin");
  ASSERT_EQ(result.status, 0) << result;
  ExpectOutput(PrintedValues(result.out, "logits"), "output_0");
  ExpectOutput(PrintedValues(result.out, "probabilities"), "output_1");
  EXPECT_THAT(result.err, HasSubstr("image.bin is not a package"));
}

TEST_F(ModelTest, TheLibraryIsSelfContained) {
  const std::string library = "'" TUNER_BINARY_DIR "/lib/libtuner_model.so'";
  const auto shell = [&](const std::string& line) {
    return sandbox_.Start({"/bin/sh", "-c", line})->Wait().out;
  };
  EXPECT_THAT(shell("ldd " + library),
              AllOf(HasSubstr("libc."), Not(HasSubstr("grpc")), Not(HasSubstr("sqlite"))));
  const std::string symbols = "nm -D --defined-only " + library;
  EXPECT_THAT(shell(symbols), HasSubstr("tuner_model_run"));
  EXPECT_EQ(shell(symbols + " | grep -vi ' tuner_'"), "");
}

TEST_F(ModelTest, CompilesThroughTheRealHiprtcWithNoGpu) {
  sandbox_.Set("TUNER_HIP_LIBRARY", "");
  sandbox_.Set("TUNER_HIPRTC_LIBRARY", "");
  Compile({"--target", "gfx906"});
  const Package package = Package::Read(sandbox_.path() / "model.tar");
  EXPECT_EQ(package.manifest.target().arch(), "gfx906");
  ASSERT_FALSE(package.manifest.variants(0).binaries().empty());
  for (const std::string& hash : package.manifest.variants(0).binaries()) {
    EXPECT_THAT(package.blobs.at(hash), HasSubstr("amdgcn-amd-amdhsa--gfx906"));
  }
}

TEST_F(OpenClModelTest, GoesThroughAllThreeCommandsAndTheLibrary) {
  Do({"tune", kModel, "--input-shapes", kShapes, "--trials", "1", "--output", "records.json"});
  Compile({"--tuning-records", "records.json"});
  Do({"run", "model.tar", "--inputs", kInputs, "--output", "out.npz"});
  ExpectRightOutputs();

  sandbox_.Write("image.bin", image_.bytes);
  sandbox_.Set("POCL_WORK_GROUP_SPECIALIZATION", "0");
  const Result result = RunProgram(TUNER_SOURCE_DIR "/tests/end_to_end/opencl_user.c",
                                   "-l:libOpenCL.so.1", "model.tar < image.bin");
  ASSERT_EQ(result.status, 0) << result;
  ExpectOutput(PrintedValues(result.out, "host"), "output_0");
  ExpectOutput(PrintedValues(result.out, "queue"), "output_0");
}

}  // namespace
}  // namespace tuner::test
