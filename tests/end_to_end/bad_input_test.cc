// Bad input gets one clear message, and loses nothing.

#include <gmock/gmock.h>
#include <sqlite3.h>

#include <boost/algorithm/string/replace.hpp>

#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using testing::HasSubstr;

void ExpectRefusal(const Result& result, const Words& phrases) {
  EXPECT_EQ(result.status, 2) << result;
  EXPECT_EQ(result.out, "");
  EXPECT_EQ(result.err.find("\ntunectl:"), std::string::npos) << result;
  for (const std::string& phrase : phrases) EXPECT_THAT(result.err, HasSubstr(phrase));
}

TEST(BadInput, AMistakeInAJobIsNamedWithItsLine) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  sandbox.Write("scale.hip", ReadFile(Example("scale/scale.hip")));
  const std::string good = R"yaml(kernel: {file: scale.hip, name: scale}
sizes: {n: 1000}
parameters:
  BLOCK: [32, 64]
  ITEMS: "[2**i for i in range(4)]"
constraints: ["BLOCK * ITEMS <= 256"]
default: {BLOCK: 64, ITEMS: 1}
launch: {block: [BLOCK], grid: ["ceil(n / (BLOCK * ITEMS))"]}
arguments:
  - {name: y, type: f32, size: n, access: write}
  - {name: x, type: f32, size: n, fill: random}
  - {name: n, type: i32, value: n}
)yaml";
  const std::vector<std::tuple<std::string, std::string, Words>> mistakes = {
      {"constraints:", "constrains:", {"job.yaml:6", "constraints"}},
      {"scale.hip,", "missing.hip,", {"job.yaml:1", "missing.hip"}},
      {"* ITEMS <=", "* ITEM <=", {"job.yaml:6", "ITEM"}},
      {"<= 256", "<= 1", {"job.yaml:6", "BLOCK * ITEMS <= 1"}},
      {"range(4)", "range(0)", {"job.yaml:5", "ITEMS has no values"}},
      {"BLOCK: 64,", "BLOCK: 48,", {"job.yaml:7", "BLOCK = 48"}},
      {"ITEMS: 1}", "ITEMS: 8}", {"job.yaml:7", "breaks job.yaml:6"}},
      {"ITEMS: 1}", "ITEMZ: 1}", {"job.yaml:7", "ITEMZ"}},
      {"ceil(n /", "(n /", {"job.yaml:8"}},
      {"ceil(n /", "ceil(m /", {"job.yaml:8", "m"}},
      {"size: n, access", "size: n * BLOCK, access", {"job.yaml:10", "depends on a parameter"}},
      {"size: n, access", "size: n - n, access", {"job.yaml:10", "is 0"}},
      {", access: write", "", {"nothing could be checked"}},
      {"f32, size: n, fill", "i32, size: n, fill", {"job.yaml:11", "range"}},
      {"fill: random", "fill: 1 / (i - 7)", {"job.yaml:11", "zero"}},
      {"name: x,", "name: y,", {"job.yaml:11", "y"}},
      {"i32, value: n", "u8, value: n", {"job.yaml:12", "1000 does not fit"}}};
  for (const auto& [right, wrong, phrases] : mistakes) {
    SCOPED_TRACE(wrong);
    ExpectRefusal(
        sandbox.Tune(sandbox.Write("job.yaml", boost::replace_first_copy(good, right, wrong))),
        phrases);
  }
  EXPECT_EQ(sandbox.Tunectl({"jobs", "--json"}).out, "");
  EXPECT_EQ(sandbox.Submit(sandbox.Write("job.yaml", good)), "1");
}

TEST(BadInput, WhatIsNotThereIsNamed) {
  const Sandbox sandbox;
  const std::string job = ToyJob().WriteTo(sandbox);
  ExpectRefusal(sandbox.Tune("absent.yaml"), {"absent.yaml"});
  ExpectRefusal(sandbox.Tune(job, {"--device", "hip:3"}), {"no such device hip:3", "hip:0 is"});
  ExpectRefusal(sandbox.Tune(job, {"--device", "cuda"}), {"no such device cuda", "absent.so"});
  ExpectRefusal(sandbox.Start({"tunectl", "tune", job, "--server", sandbox.address()})->Wait(),
                {"no server"});
  ExpectRefusal(sandbox.Start({"tunectl", "check", job, "--target", "gfx9"})->Wait(),
                {"gfx9", "gfx906"});
  ExpectRefusal(sandbox.Tunectl({"trials", "7"}), {"no job 7"});
  ExpectRefusal(
      sandbox.Start({"tuner-worker", "--server", sandbox.address(), "--device", "hip:1"})->Wait(),
      {"no such device hip:1"});
  ExpectRefusal(
      sandbox.Tune(sandbox.Write(
          "log.txt",
          "noise\nMIOpenDriver conv -c 4 -H 2 -W 2 -y 5 -x 5 -F 1 -I NHWC -f NHWC -O NHWC\n")),
      {"log.txt:2"});

  const Result unmatched = sandbox.Tune(Example("scale/scale.cl.yaml"));
  EXPECT_EQ(unmatched.status, 2);
  EXPECT_THAT(unmatched.err,
              testing::AllOf(HasSubstr("runs OpenCL kernels"), HasSubstr("only hip:0")));
  EXPECT_EQ(sandbox.Job()["state"], "paused");
}

TEST(Server, ItsSocketAndFilesAreItsOwnersAlone) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  sandbox.Submit(ToyJob().WriteTo(sandbox));
  for (const std::string name : {"socket", "tuner.db", "tuner.db-wal", "tuner.db.blobs"}) {
    const fs::perms others = fs::perms::group_all | fs::perms::others_all;
    EXPECT_EQ(fs::status(sandbox.path() / name).permissions() & others, fs::perms::none) << name;
  }
  ExpectRefusal(
      sandbox.Start({"tuner-server", "--listen", "127.0.0.1:0", "--db", "other.db"})->Wait(),
      {"TCP"});
}

TEST(Server, ASecondOneTakesNeitherTheSocketNorTheDatabase) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const Result socket =
      sandbox.Start({"tuner-server", "--listen", sandbox.address(), "--db", "other.db"})->Wait();
  EXPECT_EQ(socket.status, 1);
  EXPECT_THAT(socket.err, HasSubstr("another server is listening"));
  const Result database =
      sandbox.Start({"tuner-server", "--listen", "unix:other", "--db", "tuner.db"})->Wait();
  EXPECT_EQ(database.status, 1);
  EXPECT_THAT(database.err, HasSubstr("another server has tuner.db open"));
  EXPECT_EQ(sandbox.Start({"tunectl", "jobs", "--server", sandbox.address()})->Wait().status, 0);
}

TEST(Server, ADatabaseThatIsNotItsOwnIsRefusedUntouched) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "not a database"},
      {"CREATE TABLE recipes (name)", "another program's"},
      {"PRAGMA application_id = 0x54554e52; PRAGMA user_version = 999", "newer release"}};
  for (const auto& [sql, phrase] : cases) {
    const Sandbox sandbox;
    if (sql.empty()) {
      sandbox.Write("tuner.db", std::string(4096, 'x'));
    } else {
      sqlite3* connection = nullptr;
      sqlite3_open(sandbox.database().c_str(), &connection);
      ASSERT_EQ(sqlite3_exec(connection, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
      sqlite3_close(connection);
    }
    const std::string before = ReadFile(sandbox.database());
    ExpectRefusal(sandbox.Tunectl({"jobs"}), {phrase});
    EXPECT_EQ(ReadFile(sandbox.database()), before);
  }
}

}  // namespace
}  // namespace tuner::test
