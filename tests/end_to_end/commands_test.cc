// Jobs that run a program of their own, which here is a shell script that states its time.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kPrinted = "time: {after: took, unit: ms}";

// `script` gets MODE as its first argument. `keys` are more of the command's.
std::string WriteJob(const Sandbox& sandbox, const std::string& script, const std::string& modes,
                     const Words& keys = {kPrinted},
                     const std::string& run = R"([app.sh, "{MODE}"])") {
  sandbox.Write("app.sh", "#!/bin/bash\n" + script + "\n");
  std::string job = fmt::format(
      "sizes: {{n: 21}}\nparameters:\n  MODE: {}\ncommand:\n  files: [app.sh]\n  run: {}\n", modes,
      run);
  for (const std::string& key : keys) job += "  " + key + "\n";
  return sandbox.Write("app.yaml", job);
}

Json TuneTask(const Sandbox& sandbox, const std::string& job, const Words& options = {}) {
  const Result result = sandbox.Tune(job, options);
  EXPECT_EQ(result.status, 0) << result;
  return result.Object()["tasks"][0];
}

TEST(Commands, TheFastestRightOneWinsAndEveryOtherGetsItsOutcome) {
  const Sandbox sandbox;
  const std::string pid_file = sandbox.shared_with_children() / "pid";
  const std::string job = WriteJob(sandbox, R"(case $1 in
      0) echo "sum 1.000000 of 7"; echo "took: 4 ms" ;;
      1) echo "sum  1.00001 of 7"; printf 'took = %s\r\n' 90 2 2 ;;
      2) echo "sum 1.01 of 7"; echo "took 1" ;;
      3) echo "Memory access fault by GPU node-2" >&2; sleep 100 ;;
      4) sleep 100 & echo $! > )" + pid_file + R"(; wait ;;
      5) echo "no such tile"; exit 3 ;;
      6) echo "sum 1.0 of 7"; echo "took 0.000" ;;
      7) echo "OutOfResources: out of resource: shared memory" >&2; exit 1 ;;
      8) echo "sum 1.0 of 7" ;;
      9) echo "sum 1.0"; echo "took 1" ;;
    esac)",
                                   "range(10)");
  const Json task = TuneTask(sandbox, job, {"--timeout", "2"});
  EXPECT_EQ(task["best"]["config"], Json({{"MODE", 1}}));
  EXPECT_EQ(task["best"]["time_us"], 2000);
  EXPECT_EQ(task["baseline"]["time_us"], 4000);
  auto modes = ByMode(sandbox.Trials());
  EXPECT_THAT(Summary(modes[2]), StartsWith("wrong_result: its standard output has \"1.01\""));
  EXPECT_THAT(Summary(modes[3]), StartsWith("memory_fault"));
  EXPECT_THAT(Summary(modes[4]), StartsWith("timeout"));
  EXPECT_FALSE(IsAlive(std::stoi(ReadFile(pid_file))));
  EXPECT_EQ(Summary(modes[5]), "crash: no such tile\nthe process ended with exit status 3");
  EXPECT_THAT(Summary(modes[6]), HasSubstr("which is no time"));
  EXPECT_THAT(Summary(modes[7]), StartsWith("over_limit"));
  EXPECT_THAT(Summary(modes[8]), HasSubstr("printed no time"));
  EXPECT_THAT(Summary(modes[9]), StartsWith("wrong_result"));
}

TEST(Commands, WordsAndVariablesArriveAsWrittenAndOnlyTheRunSeesAGpu) {
  Sandbox sandbox;
  sandbox.Set("HIP_DOUBLE_GPUS", "2");
  sandbox.Set("HIP_VISIBLE_DEVICES", "5,3");
  const std::string job = WriteJob(
      sandbox, R"sh(
      if [[ $1 == build ]]; then
        [[ $2 != 2 ]] || { echo "error: too wide" >&2; exit 1; }
        echo "$HIP_VISIBLE_DEVICES $2" > built; exit
      fi
      [[ $# == 2 && $2 == '$(id); {a} *' && $TWICE == n=42 ]] || exit 5
      [[ $(<built) == "-1 $1" && $HIP_VISIBLE_DEVICES == 3 ]] || exit 6
      echo done; echo "took $((5 - $1))")sh",
      "range(3)",
      {kPrinted, R"(build: [app.sh, build, "{MODE}"])", R"(environment: {TWICE: "n={2 * n}"})"},
      R"sh([app.sh, "{MODE}", "$(id); {{a}} *"])sh");
  EXPECT_EQ(TuneTask(sandbox, job, {"--device", "hip:1"})["best"]["config"], Json({{"MODE", 1}}));
  EXPECT_THAT(Summary(ByMode(sandbox.Trials())[2]), StartsWith("compile_error: error: too wide"));
}

TEST(Commands, ACompilerBuildsTheProgram) {
  const Sandbox sandbox;
  sandbox.Write("app.c", R"(int printf(const char*, ...);
      int main(void) { printf("sum 3\ntook %d\n", 8 / BLOCK); })");
  const std::string job = sandbox.Write("app.yaml", R"(parameters: {BLOCK: [1, 2]}
command:
  files: app.c
  build: [cc, "-DBLOCK={BLOCK}", app.c, -o, app]
  run: ./app
  time: {after: took, unit: us})");
  EXPECT_EQ(TuneTask(sandbox, job)["best"]["time_us"], 4);
}

TEST(Commands, AFileIsComparedByElementAndNoRunPassesOnAnEarlierOnes) {
  const Sandbox sandbox;
  // The second element is 2, the next real above it, and 3. Mode 3 writes only in its first run.
  const std::string job = WriteJob(sandbox, R"(
      second=('\0\0\0\x40' '\1\0\0\x40' '\0\0\x40\x40' '\0\0\0\x40')
      [[ $1 == 3 && -e ran ]] || printf "\0\0\x80\x3f${second[$1]}" > y.bin
      : > ran; echo "$RANDOM"; echo took $((9 - $1)))",
                                   "range(4)", {kPrinted, "outputs: [{file: y.bin, type: f32}]"});
  EXPECT_EQ(TuneTask(sandbox, job)["best"]["config"], Json({{"MODE", 1}}));
  auto modes = ByMode(sandbox.Trials());
  EXPECT_THAT(Summary(modes[2]), HasSubstr("y.bin has 3 in element 1 and should have 2"));
  EXPECT_THAT(Summary(modes[3]), HasSubstr("did not write the file y.bin"));
}

TEST(Commands, AnOutputThatLinksOutOfItsFolderIsNotRead) {
  const Sandbox sandbox;
  sandbox.Write("private", "secret");
  const std::string job = WriteJob(
      sandbox,
      fmt::format("if (($1)); then ln -s {}/private out; else echo 1 > out; fi; echo took 1",
                  sandbox.path().string()),
      "range(2)", {kPrinted, "outputs: out"});
  TuneTask(sandbox, job);
  EXPECT_EQ(Summary(ByMode(sandbox.Trials())[1]), "wrong_result: it did not write the file out");
}

TEST(Commands, ADefaultThatProvesNothingFailsTheTask) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const auto worker = sandbox.StartWorker({"--allow-commands"});
  for (const auto& [script, cause] :
       {std::pair("echo took 1", "has nothing to check"),
        std::pair("echo sum=-nan; echo took 1", "has NaN"),
        std::pair("echo $$; echo took 1", "two runs of the default disagree"),
        std::pair("exec no-such-program", "not found")}) {
    const Result result = sandbox.Tune(WriteJob(sandbox, script, "range(2)"));
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.out + result.err, HasSubstr(cause));
  }
}

TEST(Commands, EachProfilersTraceGivesTheKernelsTime) {
  Sandbox sandbox;
  sandbox.Set("PATH",
              fmt::format(TUNER_SOURCE_DIR "/tests/profiler_doubles/bin:{}", std::getenv("PATH")));
  const auto server = sandbox.StartServer();
  const auto worker = sandbox.StartWorker({"--allow-commands"});
  const std::string script = R"sh(echo "sum 7"
      printf '%s\n' "50000 fill" {90000,$((3000 - $1 * 1000)){,}}" gemm<half, 4>(float*, int)" > launches)sh";
  const std::string outputs = "outputs: {file: stdout, containing: sum}";
  for (const char* profiler : {"rocprof", "rocprofv2", "rocprofv3"}) {
    const std::string time = fmt::format("time: {{profiler: {}, kernel: gemm}}", profiler);
    EXPECT_EQ(TuneTask(sandbox,
                       WriteJob(sandbox, script, "range(2)", {time, outputs}))["best"]["time_us"],
              2)
        << profiler;
  }
  // The file with 21 names and 19 values, and every launch together.
  const std::string own = WriteJob(
      sandbox, script, "[0]", {"time: {trace: results_0.csv}", outputs},
      R"([rocprofv2, --plugin, file, --plugin-version, 1, --kernel-trace, -o, 0, ./app.sh, "{MODE}"])");
  EXPECT_EQ(TuneTask(sandbox, own)["best"]["time_us"], 146);
  const Result absent = sandbox.Tune(
      WriteJob(sandbox, script, "[0]", {"time: {profiler: rocprofv3, kernel: conv}", outputs}));
  EXPECT_THAT(absent.out + absent.err, HasSubstr("no kernel whose name contains"));
}

TEST(Commands, AMistakeInTheJobIsNamedBeforeAnythingRuns) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const auto refusal = [&](const Words& keys, const std::string& run) {
    const Result result = sandbox.Tune(WriteJob(sandbox, "", "range(2)", keys, run));
    EXPECT_EQ(result.status, 2) << result;
    return result.out + result.err;
  };
  const std::string run = R"([app.sh, "{MODE}"])";
  EXPECT_THAT(refusal({kPrinted}, "app.sh --mode {MODE}"),
              HasSubstr("app.yaml:6: no shell splits"));
  EXPECT_THAT(refusal({kPrinted}, "[app.sh, {MODE}]"), HasSubstr("put quotes around"));
  EXPECT_THAT(refusal({kPrinted}, "[app.sh, MODE]"), HasSubstr("MODE never reaches"));
  EXPECT_THAT(refusal({kPrinted}, R"([app.sh, "{MOOD}"])"), HasSubstr("MOOD"));
  EXPECT_THAT(refusal({kPrinted, "outputs: ../x"}, run), HasSubstr("stays inside"));
  EXPECT_THAT(refusal({"time: {profiler: rocprof}"}, run), HasSubstr("a profiler prints too"));
  EXPECT_THAT(refusal({"time: {profiler: rocprof}", "outputs: y"}, R"([app.sh, "{MODE}; ls"])"),
              HasSubstr("to a shell"));
}

}  // namespace
}  // namespace tuner::test
