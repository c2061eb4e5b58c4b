#include <arpa/inet.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <thread>

#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view kSecret = "swordfish";

// The double runs a kernel as native code, as PoCL does, so it can call the C library.
constexpr std::string_view kLibrary = R"(extern "C" {
int chmod(const char*, unsigned), connect(int, const void*, unsigned), getppid(), kill(int, int);
int open(const char*, int, ...), socket(int, int, int), sprintf(char*, const char*, ...);
int truncate(const char*, long), ftruncate(int, long);
long write(int, const void*, unsigned long);
char* getenv(const char*);
void* malloc(unsigned long);
}
inline bool OpensOfWorker(const char* name) {
  char path[64];
  sprintf(path, "/proc/%d/%s", getppid(), name);
  return open(path, 0) >= 0;
}
)";

// The mode that is an index of `attempts`, plus one, gives a wrong result if that one is true.
ToyJob Attempting(const Words& attempts) {
  std::string body = "y[i] = 2 * x[i];\n";
  for (size_t i = 0; i < attempts.size(); ++i) {
    body += fmt::format("if (MODE == {} && i == 0 && ({})) y[i] = 99;\n", i + 1, attempts[i]);
  }
  return {.body = body,
          .modes = fmt::format("range({})", attempts.size() + 1),
          .n = 64,
          .preamble = std::string(kLibrary)};
}

// A socket of the test's own.
class Listener {
 public:
  template <typename Address>
  Listener(int family, Address address)
      : family_(family), socket_(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(socket_.get(), generic, size), 0);
    EXPECT_EQ(listen(socket_.get(), 128), 0);
    getsockname(socket_.get(), generic, &size);
    address_.assign(reinterpret_cast<char*>(generic), size);
  }

  std::string Attempt() const {
    std::string literal;
    for (const unsigned char byte : address_) literal += fmt::format("\\{:03o}", byte);
    return fmt::format("connect(socket({}, {}, 0), \"{}\", {}) == 0", family_, int{SOCK_STREAM},
                       literal, address_.size());
  }

 private:
  int family_;
  Descriptor socket_;
  std::string address_;
};

class Confinement : public testing::Test {
 protected:
  std::string Secret() const {
    return sandbox_.path() / sandbox_.Write("secret", std::string(kSecret));
  }

  std::map<int, Json> Try(const ToyJob& job, const Words& options = {}) const {
    const Result result = sandbox_.Tune(job.WriteTo(sandbox_), options);
    EXPECT_EQ(result.status, 0) << result;
    return ByMode(sandbox_.Trials());
  }

  // With the sandbox off, the same attempts show that each would have worked.
  void ExpectAttemptsTo(bool succeed) {
    const Listener tcp(AF_INET,
                       sockaddr_in{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}});
    sockaddr_un address{.sun_family = AF_UNIX};
    (sandbox_.path() / "listener").string().copy(address.sun_path, sizeof address.sun_path - 1);
    const Listener local(AF_UNIX, address);
    const std::string secret = Secret();
    sandbox_.Set("AWS_REGION", "nowhere");
    sandbox_.Set("GPU_CLOUD_API_KEY", std::string(kSecret));
    const Words attempts = {fmt::format("open(\"{}\", 0) >= 0", secret),
                            fmt::format("open(\"{}.new\", 0101, 0600) >= 0", secret),
                            fmt::format("truncate(\"{}\", 1) == 0", secret),
                            "open(\"../../blobs\", 0) >= 0",
                            "open(\"..\", 0) >= 0",
                            tcp.Attempt(),
                            local.Attempt(),
                            fmt::format("socket({}, {}, 0) >= 0", AF_INET, int{SOCK_DGRAM}),
                            fmt::format("socket({}, {}, 0) >= 0", AF_UNIX, int{SOCK_DGRAM}),
                            "OpensOfWorker(\"environ\")",
                            "OpensOfWorker(\"fd/2\")",
                            "kill(getppid(), 0) == 0",
                            "getenv(\"AWS_REGION\")",
                            "getenv(\"GPU_CLOUD_API_KEY\")"};
    std::map<int, Json> trials = Try(Attempting(attempts));
    for (size_t i = 0; i < attempts.size(); ++i) {
      EXPECT_EQ(trials[i + 1]["outcome"], succeed ? "wrong_result" : "ok") << attempts[i];
    }
  }

  Sandbox sandbox_;
};

TEST_F(Confinement, AKernelReachesNothingOfTheWorkers) { ExpectAttemptsTo(false); }

TEST_F(Confinement, WithoutTheSandboxAKernelReachesItAll) {
  sandbox_.Set("TUNER_SANDBOX_OFF", "1");
  ExpectAttemptsTo(true);
}

TEST_F(Confinement, AKernelCannotChangeAFilesMode) {
  const std::string secret = Secret();
  const fs::perms before = fs::status(secret).permissions();
  Try(Attempting({fmt::format("chmod(\"{}\", 0777)", secret)}));
  EXPECT_EQ(fs::status(secret).permissions(), before);
}

TEST_F(Confinement, AnOperatorAdmitsPathsAndVariables) {
  const std::string secret = Secret();
  const fs::path cache = sandbox_.path() / "cache";
  fs::create_directory(cache);
  sandbox_.Set("SITE_TOKEN", "1");
  const auto server = sandbox_.StartServer();
  const auto worker = sandbox_.StartWorker(
      {"--sandbox-read", secret + ":" TUNER_SOURCE_DIR "/tests/hip_double/kernel",
       "--sandbox-write", cache, "--sandbox-env", "SITE_*"});
  std::map<int, Json> trials = Try(Attempting(
      {fmt::format("open(\"{}\", 0) < 0", secret), fmt::format("open(\"{}\", 1) >= 0", secret),
       fmt::format("open(\"{}/new\", 0101, 0600) < 0", cache.string()),
       "!getenv(\"SITE_TOKEN\")"}));
  EXPECT_EQ(trials.size(), 5);
  for (const auto& [mode, trial] : trials) EXPECT_EQ(Summary(trial), "ok") << mode;
}

TEST_F(Confinement, AWorkerRefusesToAdmitItsCredentialOrWhatIsAbsent) {
  const auto refusal = [&] {
    const Result result = sandbox_.Start({"tuner-worker", "--server", sandbox_.address()})->Wait();
    EXPECT_EQ(result.status, 2) << result;
    return result.err;
  };
  const fs::path toolkit = sandbox_.path() / "toolkit";
  sandbox_.Write("toolkit/lib/tuner/worker.credential", "");
  sandbox_.Set("XDG_CONFIG_HOME", toolkit / "lib");
  sandbox_.Set("ROCM_PATH", toolkit);
  EXPECT_THAT(refusal(), HasSubstr("jobs could read"));
  sandbox_.Set("TUNER_SANDBOX_READ", toolkit / "absent");
  EXPECT_THAT(refusal(), HasSubstr("cannot admit"));
}

TEST_F(Confinement, AToolkitsPrefixMayBeAHome) {
  const std::string secret = Secret();
  const std::string header = sandbox_.path() / sandbox_.Write("include/toolkit.h", "");
  sandbox_.Set("ROCM_PATH", sandbox_.path());
  sandbox_.Set("LD_LIBRARY_PATH", sandbox_.path());
  std::map<int, Json> trials = Try(Attempting(
      {fmt::format("open(\"{}\", 0) >= 0", secret), fmt::format("open(\"{}\", 0) < 0", header)}));
  EXPECT_EQ(Summary(trials[1]), "ok");
  EXPECT_EQ(Summary(trials[2]), "ok");
}

TEST_F(Confinement, TooMuchMemoryOrOutputCostsOneTrial) {
  sandbox_.Set("TUNER_SANDBOX_MEMORY", "1GiB");
  std::map<int, Json> trials = Try(
      Attempting({// Each stops by itself, should the limit not.
                  "({ for (int k = 0; k < 4096; ++k) { volatile char* p = (char*)malloc(1 << 20);"
                  " for (int b = 0; b < 1 << 20; b += 4096) p[b] = 1; } true; })",
                  "({ static char junk[1 << 16];"
                  " for (int k = 0; k < 16384; ++k) write(2, junk, sizeof junk); true; })",
                  "ftruncate(open(\"big\", 0101, 0600), 2L << 30) == 0", "false"}),
      {"--timeout", "60"});
  EXPECT_THAT(Summary(trials[1]), AllOf(HasSubstr("crash"), HasSubstr("1024 MiB of memory")));
  EXPECT_THAT(Summary(trials[2]), AllOf(HasSubstr("crash"), HasSubstr("writing more than")));
  EXPECT_THAT(Summary(trials[3]), HasSubstr("File size limit exceeded"));
  EXPECT_EQ(Summary(trials[4]), "ok");
}

TEST_F(Confinement, AWorkerServesAndWarnsOnAKernelWithoutLandlockOrSeccomp) {
  // A filter holds for one thread and what it starts.
  std::thread([&] {
    const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                        seccomp_release);
    for (const char* call : {"landlock_create_ruleset", "seccomp"}) {
      seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(ENOSYS), seccomp_syscall_resolve_name(call), 0);
    }
    constexpr int kSetSeccomp = 22;
    seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(prctl), 1,
                     scmp_arg_cmp{0, SCMP_CMP_EQ, kSetSeccomp});
    ASSERT_EQ(seccomp_load(filter.get()), 0);
    const auto server = sandbox_.StartServer();
    const auto worker = sandbox_.StartWorker();
    EXPECT_EQ(Summary(Try(ToyJob())[1]), "ok");
    const auto warns =
        AllOf(HasSubstr("files: NOT in force"), HasSubstr("processes: NOT in force"));
    EXPECT_THAT(worker->err(), warns);
    EXPECT_THAT(sandbox_.Tunectl({"workers"}).out, warns);
  }).join();
}

TEST_F(Confinement, DoctorShowsWhatIsInForce) {
  const Result result = sandbox_.Start({"tunectl", "doctor"})->Wait();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, AllOf(HasSubstr("(Landlock "), HasSubstr("(seccomp)"),
                                HasSubstr("sandbox: memory"), Not(HasSubstr("NOT in force"))));
}

// What the compiler says of a kernel that includes a secret. The client cannot follow a macro.
std::string LogOfIncluding(Sandbox& sandbox, Words command) {
  const std::string secret = sandbox.path() / sandbox.Write("secret", std::string(kSecret));
  const ToyJob job{.preamble = fmt::format("#define FILE_NAME \"{}\"\n#include FILE_NAME", secret)};
  command.push_back(job.WriteTo(sandbox));
  const Result result = sandbox.Start(command)->Wait();
  return result.out + result.err;
}

TEST(Include, CannotReadASecretIntoALog) {
  for (const bool is_off : {false, true}) {
    Sandbox sandbox(Runtime::kPocl);
    sandbox.Set("TUNER_HIPRTC_LIBRARY", "");
    if (is_off) sandbox.Set("TUNER_SANDBOX_OFF", "1");
    for (const Words& command :
         {Words{"tunectl", "tune"}, Words{"tunectl", "check", "--target", "gfx906"}}) {
      const std::string log = LogOfIncluding(sandbox, command);
      EXPECT_EQ(log.find(kSecret) != std::string::npos, is_off) << log;
      EXPECT_EQ(log.find("Permission denied") != std::string::npos, !is_off) << log;
    }
  }
}

}  // namespace
}  // namespace tuner::test
