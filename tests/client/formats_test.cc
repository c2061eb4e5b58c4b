#include <fmt/format.h>
#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>
#include <random>

#include "client/formats/input.h"
#include "client/formats/npy.h"
#include "client/formats/recorded_space.h"
#include "client/formats/text.h"
#include "common/base/error.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

template <typename Function>
std::string Refusal(Function function) {
  try {
    function();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

template <typename T>
std::string Bytes(std::initializer_list<T> values) {
  std::string bytes;
  for (const T value : values) bytes += BytesOf(value);
  return bytes;
}

std::string Npy(std::string_view descr, std::string_view shape, const std::string& data,
                bool fortran = false, char version = 1) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}  \n", descr,
                  fortran ? "True" : "False", shape);
  const std::string length = BytesOf<uint32_t>(header.size()).substr(0, version == 1 ? 2 : 4);
  return std::string("\x93NUMPY") + version + '\0' + length + header + data;
}

class Files : public testing::Test {
 protected:
  Files() { Write("k.hip", "// A kernel.\n"); }

  fs::path Write(const fs::path& name, std::string_view text) {
    fs::path path = folder_.path() / name;
    fs::create_directories(path.parent_path());
    WriteFile(path, text);
    return path;
  }
  Input Read(std::string_view text) { return ReadInput(Write("job.yaml", text)); }
  std::string Refuse(std::string_view text) {
    return Refusal([&] { Read(text); });
  }

 private:
  TemporaryDirectory folder_;
};

using KernelJobTest = Files;
using MiopenLogTest = Files;
using SpaceFileTest = Files;

constexpr std::string_view kJob = R"(kernel: {file: k.hip, name: k}
parameters: {B: [1, 2]}
launch: {block: B, grid: [1]}
arguments:
  - {name: y, type: f32, size: 4, access: write}
)";

std::string Edited(std::string_view from, std::string_view to) {
  return boost::replace_first_copy(std::string(kJob), from, to);
}

TEST_F(KernelJobTest, ReadsEveryKey) {
  Write("x.npy", Npy("<i4", "(2,)", Bytes({7, 8})));
  const Input input = Read(R"yaml(name: all
kernel: {file: k.hip, name: "k<T, 2>", options: -O2 -DX=1}
sizes: {n: 8, m: n * 2}
parameters:
  A: [1, 0x10, 2.5, true, half, "3"]
  B: range(1, 4)
  T: float
  U: 7
constraints: A < B
default: {A: false}
launch: {block: [A, 2], grid: "ceil(n / 2)", shared_bytes: 16}
tolerance: {rtol: 1e-3}
arguments:
  - {name: y, type: half, size: [n, m + 1], access: write, allow: [constant, non_finite]}
  - {name: z, type: int, access: read_write, file: x.npy, expected: x.npy}
  - {name: w, type: double, size: n, access: read_write, fill: i % 3, tolerance: 0.5}
  - {name: r, type: unsigned char, size: n, range: [0, n - 1]}
  - {name: s, type: size_t, size: A, access: workspace}
  - {name: on, type: bool, value: true}
reference: {name: plain, launch: {block: 1, grid: n}, arguments: [y, z]}
flops: 2 * n
timing: cold
)yaml");
  const v1::KernelJob& job = input.spec.work(0).kernel();
  EXPECT_EQ(job.name(), "all");
  EXPECT_EQ(input.spec.options().timing(), v1::TIMING_COLD);
  EXPECT_THAT(job.kernel().source().options(), ElementsAre("-O2", "-DX=1"));
  EXPECT_EQ(job.sizes(1).value().text(), "n * 2");
  EXPECT_THAT(job.sizes(1).value().where(), testing::EndsWith("job.yaml:3"));

  std::vector<std::string> values;
  for (const auto& value : job.parameters(0).values()) values.push_back(value.ShortDebugString());
  EXPECT_THAT(values, ElementsAre("integer: 1", "integer: 16", "real: 2.5", "integer: 1",
                                  "text: \"half\"", "text: \"3\""));
  EXPECT_EQ(job.parameters(1).expression(), "range(1, 4)");
  EXPECT_EQ(job.parameters(2).values(0).text(), "float");
  EXPECT_EQ(job.parameters(3).values(0).integer(), 7);
  EXPECT_EQ(job.constraints(0).text(), "A < B");
  EXPECT_TRUE(job.defaults(0).value().has_integer());
  EXPECT_EQ(job.launch().shared_bytes().text(), "16");

  EXPECT_EQ(job.arguments(0).type(), v1::DATA_TYPE_F16);
  EXPECT_EQ(job.arguments(0).size().text(), "(n) * (m + 1)");
  EXPECT_EQ(job.arguments(0).tolerance().relative(), 1e-3);
  EXPECT_EQ(job.arguments(0).allow().ShortDebugString(), "constant: true non_finite: true");
  EXPECT_EQ(input.blobs.at(job.arguments(1).array().blob()), Bytes({7, 8}));
  EXPECT_EQ(job.arguments(1).expected().count(), 2);
  EXPECT_FALSE(job.arguments(1).has_tolerance()) << "integers stay exact";
  EXPECT_EQ(job.arguments(2).formula().text(), "i % 3");
  EXPECT_EQ(job.arguments(2).tolerance().absolute(), 0.5);
  EXPECT_EQ(job.arguments(3).random().high().text(), "n - 1");
  EXPECT_EQ(job.arguments(4).role(), v1::Buffer::ROLE_WORKSPACE);
  EXPECT_EQ(job.arguments(5).value().text(), "1");

  EXPECT_EQ(job.reference().kernel().source().main(), "k.hip");
  EXPECT_EQ(job.reference().arguments(1).text(), "z");
  EXPECT_EQ(job.flops().text(), "2 * n");
}

TEST_F(KernelJobTest, ReadsJsonAndReferenceFiles) {
  Write("y.npy", Npy("<f4", "(1, 2)", Bytes({1.f, 2.f})));
  const Input input = Read(R"({"kernel":{"file":"k.hip","name":"k"},"launch":{"block":1,"grid":1},
	"arguments":[{"name":"y","type":"f32","access":"write"}],"reference":{"files":{"y":"y.npy"}}})");
  EXPECT_EQ(input.spec.work(0).kernel().arguments(0).expected().count(), 2);
  EXPECT_FALSE(input.spec.work(0).kernel().has_reference());
}

TEST_F(KernelJobTest, NamesTheLineAndTheCause) {
  const std::vector<std::array<std::string, 3>> cases = {
      {Edited("parameters", "paramters"), "job.yaml:2", "did you mean \"parameters\""},
      {Edited("size", "szie"), "job.yaml:5", "did you mean \"size\""},
      {Edited("launch", "parameters: {}\nlaunch"), "job.yaml:3", "given twice"},
      {Edited("[1]", "[ceil(n / max(A, B))]"), "job.yaml:3", "put quotes"},
      {Edited("name: k", "name: k<float, 4>"), "job.yaml:1", "put quotes"},
      {Edited("[1]", "[1, 1, 1, 1]"), "job.yaml:3", "one to three"},
      {Edited("[1, 2]", "[]"), "job.yaml:2", "no values"},
      {Edited("k.hip", "gone.hip"), "job.yaml:1", "No such file"},
      {Edited("f32", "f8"), "job.yaml:5", "unknown type"},
      {Edited("write", "writes"), "job.yaml:5", "did you mean \"write\""},
      {Edited("write", "write, fill: 0"), "job.yaml:5", "use read_write"},
      {Edited("write", "read, tolerance: 1"), "job.yaml:5", "does not apply"},
      {Edited("write", "write, tolerance: -1"), "job.yaml:5", "0 or more"},
      {Edited("size: 4", "value: 4"), "job.yaml:5", "scalar"},
      {Edited("size: 4, ", ""), "job.yaml:5", "needs a"},
      {Edited("launch", "constraints:\n  - !B or B\nlaunch"), "job.yaml:4", "tag"},
      {Edited("  - ", "\t- "), "job.yaml:", "not tabs"},
      {Edited("[1]}", "[1]"), "job.yaml:", "not valid YAML"},
      {std::string(kJob) + "---\nkernel: {}\n", "job.yaml", "a file holds one"},
      {std::string("\xff\xfe"
                   "k\0e\0",
                   6),
       "job.yaml", "UTF-16"},
      {"__global__ void k() {}\n", "job.yaml", "neither a kernel job"},
      {"\n", "job.yaml", "is empty"},
  };
  for (const auto& [text, where, cause] : cases) {
    EXPECT_THAT(Refuse(text), AllOf(HasSubstr(where), HasSubstr(cause))) << text;
  }
}

TEST_F(KernelJobTest, IgnoresHowTheFileWasSaved) {
  const std::string plain = Read("# A job.\n" + std::string(kJob)).spec.DebugString();
  const std::string windows = boost::replace_all_copy(std::string(kJob), "\n", "\r\n");
  Write("k.hip", "\xEF\xBB\xBF// A kernel.\r\n");
  EXPECT_EQ(Read("\xEF\xBB\xBF# A job.\r\n" + windows + "\r\n").spec.DebugString(), plain);
  EXPECT_EQ(Read("# Un caf\xE9\n" + std::string(kJob)).spec.DebugString(), plain);
}

TEST_F(KernelJobTest, DamagedTextIsRefusedOrStillSendable) {
  std::mt19937 random(1);
  constexpr std::string_view kNoise = "{}[],:-&*!#\"'\n \xE9";
  for (int round = 0; round < 400; ++round) {
    std::string text(kJob);
    for (int edit = 0; edit <= round % 3; ++edit) {
      text[random() % text.size()] = kNoise[random() % kNoise.size()];
    }
    Refusal([&] {
      EXPECT_TRUE(v1::JobSpec().ParseFromString(Read(text).spec.SerializeAsString())) << text;
    });
  }
}

TEST_F(KernelJobTest, FollowsIncludesFromACommonRoot) {
  Write("app/src/k.cu",
        "#include <hip/hip_runtime.h>\n  #  include \"../../shared/a.h\"\n#include <lib/c.h>\n");
  Write("shared/a.h", "#include \"b.h\"\n");
  Write("shared/b.h", "#include \"a.h\"\n");
  Write("app/include/lib/c.h", "");
  Write("app/by_macro.h", "// Unnamed.\n");
  const Input input = ReadInput(Write(
      "app/job.yaml",
      Edited("k.hip", "src/k.cu, options: [-I, include, -O1, -I/no/such/sdk], files: by_macro.h")));
  const v1::SourceTree& tree = input.spec.work(0).kernel().kernel().source();
  std::vector<std::string> paths;
  for (const auto& file : tree.files()) paths.push_back(file.path());
  EXPECT_THAT(paths, ElementsAre("app/by_macro.h", "app/include/lib/c.h", "app/src/k.cu",
                                 "shared/a.h", "shared/b.h"));
  EXPECT_EQ(tree.main(), "app/src/k.cu");
  EXPECT_THAT(tree.include_directories(), ElementsAre("app/include"));
  EXPECT_THAT(tree.options(), ElementsAre("-O1", "-I/no/such/sdk"));
  EXPECT_EQ(input.blobs.size(), 5);
}

TEST_F(KernelJobTest, KeepsTheFolderThatAnIncludeClimbsOutOf) {
  Write("src/k.hip", "#include \"../src/a.h\"\n");
  Write("src/a.h", "");
  const Input input = Read(Edited("k.hip", "src/k.hip"));
  EXPECT_EQ(input.spec.work(0).kernel().kernel().source().main(), "src/k.hip");
}

TEST(ExamplesTest, AllAreRead) {
  int read = 0;
  for (const auto& entry : fs::recursive_directory_iterator(TUNER_SOURCE_DIR "/examples")) {
    if (entry.path().extension() != ".yaml" && entry.path().extension() != ".txt") continue;
    EXPECT_TRUE(ReadInput(entry.path()).spec.skipped().empty()) << entry.path();
    ++read;
  }
  EXPECT_GT(read, 0);
}

TEST(NpyTest, ConvertsOrderAndByteOrder) {
  const std::string rows = Bytes<int16_t>({1, 2, 3, 4, 5, 6});
  for (const char version : {1, 2, 3}) {
    EXPECT_EQ(DecodeNpy(Npy("<i2", "(2, 3)", rows, false, version), v1::DATA_TYPE_I16), rows);
  }
  const std::string columns = Bytes<int16_t>({0x100, 0x400, 0x200, 0x500, 0x300, 0x600});
  EXPECT_EQ(DecodeNpy(Npy(">i2", "(2, 3)", columns, true), v1::DATA_TYPE_I16), rows);
  EXPECT_EQ(DecodeNpy(Npy("|b1", "()", "\1"), v1::DATA_TYPE_BOOL), "\1");
}

TEST(NpyTest, TakesBf16AsFloatsOrRawBytes) {
  const std::string raw = Bytes<uint16_t>({0x3f80, 0xc000});
  EXPECT_EQ(DecodeNpy(Npy("<f4", "(2,)", Bytes({1.001f, -2.f})), v1::DATA_TYPE_BF16), raw);
  EXPECT_EQ(DecodeNpy(Npy("<V2", "(2,)", raw), v1::DATA_TYPE_BF16), raw);
}

TEST(NpyTest, RefusesOtherTypesAndEveryTruncation) {
  const auto refuse = [](const std::string& file, v1::DataType type = v1::DATA_TYPE_F32) {
    return Refusal([&] { DecodeNpy(file, type); });
  };
  EXPECT_THAT(refuse(Npy("<f8", "(1,)", Bytes({1.0}))), HasSubstr("holds f64"));
  EXPECT_THAT(refuse(Npy("<f2", "(1,)", "ab"), v1::DATA_TYPE_BF16), HasSubstr("holds f16"));
  EXPECT_THAT(refuse(Npy("<c8", "(1,)", Bytes({1.0}))), HasSubstr("\"c8\""));
  EXPECT_THAT(refuse(Npy("<f4", "(4294967296, 4294967296)", "")), HasSubstr("damaged"));
  const std::string whole = Npy("<f4", "(2,)", Bytes({1.f, 2.f}));
  EXPECT_THAT(refuse(whole + "x"), HasSubstr("too long"));
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_NE(refuse(whole.substr(0, size)), "accepted") << size;
  }
}

std::string Conv(std::string_view flags) {
  return fmt::format("./bin/MIOpenDriver conv -I NHWC -f NHWC -O NHWC {}\n", flags);
}

TEST_F(MiopenLogTest, ShortAndLongFlagsMeanTheSame) {
  const v1::JobSpec spec =
      Read(
          "Epoch 1, d\xE9j\xE0 vu\n     12 " +
          Conv("-n 9 -n 2 -c 3 -k 4 -H 50 -W 60 -y 7 -x 8 -p 9 -q 10 -u 11 -v 12 -l 2\t-j 3 -F 1") +
          "MIOpen(HIP): Command [LogCmdConvolution] MIOpenDriver conv --batchsize 2 "
          "--in_channels 3 --out_channels 4 --in_h 50 --in_w 60 --fil_h 7 --fil_w 8 \\\n"
          "--pad_h 9 --pad_w 10 --conv_stride_h 11 --conv_stride_w 12 --dilation_h 2 "
          "--dilation_w 3 --in_layout NHWC --fil_layout NHWC --out_layout nhwc --group_count 1 "
          "--forw 1 -t 1 -S 85 | tee -a log\n# " +
          Conv("-F 1") + "MIOpenDriver is a program\n")
          .spec;
  ASSERT_EQ(spec.work_size(), 1);
  EXPECT_EQ(spec.skipped_size(), 0);
  EXPECT_EQ(spec.work(0).weight(), 13);
  EXPECT_EQ(spec.work(0).convolution().ShortDebugString(),
            "type: DATA_TYPE_F32 batch: 2 in_channels: 3 height: 50 width: 60 out_channels: 4 "
            "filter_height: 7 filter_width: 8 pad_height: 9 pad_width: 10 stride_height: 11 "
            "stride_width: 12 dilation_height: 2 dilation_width: 3");
}

TEST_F(MiopenLogTest, DefaultsAskForEveryPass) {
  const v1::JobSpec spec = Read(Conv("")).spec;
  EXPECT_EQ(spec.work(0).convolution().ShortDebugString(),
            "type: DATA_TYPE_F32 batch: 100 in_channels: 3 height: 32 width: 32 out_channels: 32 "
            "filter_height: 3 filter_width: 3 stride_height: 1 stride_width: 1 "
            "dilation_height: 1 dilation_width: 1");
  EXPECT_THAT(spec.skipped(0).reason(), HasSubstr("backward part"));
}

TEST_F(MiopenLogTest, NeverTunesSomethingElse) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"MIOpenDriver convint8 -F 1\n", "convint8 cannot be tuned"},
      {"MIOpenDriver bnorm -n 1\n", "not a plain convolution"},
      {Conv("-F 1 -I CHWN"), "in_layout is CHWN"},
      {Conv("-F 1 -O NCHW"), "mix NCHW with NHWC"},
      {Conv("-F 2"), "backward"},
      {Conv("-F 1 -g 2"), "groups do not divide"},
      {Conv("-F 1 -m trans"), "transposed"},
      {Conv("-F 1 --spatial_dim 3"), "2-D"},
      {Conv("-F 1 -b 1"), "bias"},
      {Conv("-F 1 -z same"), "padding mode"},
      {Conv("-F 1 --novel 1"), "unknown"},
      {Conv("-F 1 -n"), "cut short"},
      {Conv("-F 1 -n -c 4"), "lacks its value"},
      {Conv("-F 1 -n 0"), "batchsize"},
      {Conv("-F 1 -n 99999999999"), "batchsize"},
      {Conv("-F 1 -y 33"), "larger than"},
      {Conv("-n 1 caf\xE9 -g 2 -F 1"), "breaks into"},
  };
  for (const auto& [line, reason] : cases) {
    const v1::JobSpec spec = Read(Conv("-F 1") + line + line).spec;
    EXPECT_EQ(spec.work(0).weight(), 1) << line;
    ASSERT_EQ(spec.work_size(), 1) << line;
    ASSERT_EQ(spec.skipped_size(), 1) << line;
    EXPECT_THAT(spec.skipped(0).reason(), HasSubstr(reason));
    EXPECT_THAT(Refuse(line), AllOf(HasSubstr("job.yaml:1"), HasSubstr("nothing in this file")));
  }
}

TEST_F(MiopenLogTest, ALogCutAnywhereNeverLosesItsGroups) {
  for (const std::string prefix : {"", "MIOpen(HIP): Command [LogCmdConvolution] "}) {
    const std::string first = prefix + Conv("-n 1 -F 1 -t 1");
    const std::string grouped = prefix + Conv("-n 2 -c 32 -m conv -g 16 -F 1 -t 1");
    for (size_t size = 0; size <= grouped.size(); ++size) {
      const v1::JobSpec spec = Read(first + grouped.substr(0, size)).spec;
      EXPECT_TRUE(spec.work_size() == 1 || spec.work(1).convolution().groups() == 16) << size;
    }
  }
}

TEST_F(SpaceFileTest, SeparatesParametersFromResults) {
  const SpaceFile file = ReadSpaceFile(Write("space.csv",
                                             "\xEF\xBB\xBF"
                                             "a,\"b\",time_ms,status,compile_ms\r\n"
                                             "1,x,2.5,ok,9\r\n\r\n"
                                             "2,\"y,z\",,compile_error,9\r\n"
                                             "3,x,0,ok,9\r\n"));
  EXPECT_THAT(file.space.parameters(), ElementsAre("a", "b"));
  EXPECT_THAT(file.rows, ElementsAre("1,x,2.5,ok,9", "2,\"y,z\",,compile_error,9", "3,x,0,ok,9"));
  EXPECT_EQ(file.space.rows(0).time(), 2.5);
  EXPECT_EQ(file.space.rows(1).values(1).text(), "y,z");
  EXPECT_FALSE(file.space.rows(1).has_time());
  EXPECT_FALSE(file.space.rows(2).has_time());
}

TEST_F(SpaceFileTest, NamesWhatIsWrong) {
  const auto refuse = [&](std::string_view text) {
    return Refusal([&] { ReadSpaceFile(Write("space.csv", text)); });
  };
  EXPECT_THAT(refuse("a;time_ms\n1;2\n"), HasSubstr("commas"));
  EXPECT_THAT(refuse("a,time_ms\n1,2\n1\n"), HasSubstr("space.csv:3: this row has 1"));
  EXPECT_THAT(refuse("a,time_ms\n1,\"2,5\"\n"), HasSubstr("not a number"));
  EXPECT_THAT(refuse("a,time_ms,status\n1,2,ok.\n"), HasSubstr("not ok or"));
  EXPECT_THAT(refuse("a,time_ms\n"), HasSubstr("no row"));
}

}  // namespace
}  // namespace tuner
