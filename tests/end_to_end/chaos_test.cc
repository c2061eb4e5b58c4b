// Seeded faults against a running fleet. TUNER_CHAOS=SEED,FAULTS chooses another run. The seed
// fixes the faults and their order, but not what the programs are doing when each one strikes.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <csignal>
#include <random>
#include <thread>

#include "common/base/error.h"
#include "common/base/stopwatch.h"
#include "tests/support/namespaces.h"
#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

constexpr int kWorkers = 3;
// The server's host comes first, then the workers', then that of the person who watches.
constexpr int kDesk = kWorkers + 1;
constexpr int kTrials = 12;
constexpr size_t kJobsAtOnce = 2;
// Long enough for the server to give a worker up.
constexpr double kLongSeconds = 13;

// Over TLS between hosts where namespaces are allowed, and otherwise on a Unix socket.
class Fleet {
 public:
  Fleet() {
    if (Namespaces::AreAllowed()) {
      network_.emplace(sandbox_, kDesk + 1);
      const Result made =
          sandbox_.Start({"tunectl", "cluster", "init", "cluster", "--address", kAddress})->Wait();
      if (made.status != 0) throw Error("cannot make a cluster: {}", made.err);
    }
    StartServer();
    for (int index = 0; index < kWorkers; ++index) StartWorker(index);
  }

  const Sandbox& sandbox() const { return sandbox_; }
  const std::optional<Network>& network() const { return network_; }
  Process& server() { return *server_; }
  Process& worker(int index) { return *workers_[index]; }

  // These kill the one before.
  void StartServer() {
    server_.reset();
    Words command = {"tuner-server", "--db", sandbox_.database(), "--listen", sandbox_.address()};
    if (network_) command.insert(command.end(), {"--listen", kAddress, "--cluster", "cluster"});
    server_ = Start(0, command);
    WaitUntil("the server to listen", [&] {
      if (server_->HasEnded()) throw Error("the server ended: {}", server_->err());
      return server_->err().find("listening on") != std::string::npos;
    });
  }

  void StartWorker(int index) {
    workers_[index].reset();
    const std::string name = fmt::format("host{}", index + 1);
    // GPUs and locks of its own, as on a host of its own.
    fs::create_directory(sandbox_.path() / name);
    workers_[index] =
        Dial(index + 1, "worker",
             {"tuner-worker", "--name", name, "--lock-dir", name, "--compilers", "1"});
  }

  std::unique_ptr<Process> Watch(const std::string& job) const {
    auto watch = Dial(kDesk, "viewer", {"tunectl", "watch", job, "--json"});
    // It waits for a server that goes away, but not for one that it has never reached.
    WaitUntil("the watch to begin", [&] { return !watch->err().empty() || watch->HasEnded(); });
    return watch;
  }

 private:
  static inline const std::string kAddress = Network::Address(0) + ":7000";

  std::unique_ptr<Process> Start(int host, const Words& command) const {
    return sandbox_.Start(network_ ? network_->host(host).Enter(command) : command);
  }

  std::unique_ptr<Process> Dial(int host, const std::string& role, Words command) const {
    command.push_back(network_ ? "--credential=cluster/" + role + ".credential"
                               : "--server=" + sandbox_.address());
    return Start(host, command);
  }

  Sandbox sandbox_;
  std::optional<Network> network_;
  std::unique_ptr<Process> server_;
  std::array<std::unique_ptr<Process>, kWorkers> workers_;
};

class Chaos : public testing::Test {
 protected:
  struct Submitted {
    std::unique_ptr<Process> watch;
    // What the server has shown so far, and so must never take back.
    std::vector<Json> seen;
  };

  // Returns what it did.
  std::string Strike() {
    // Every fault draws the same numbers, so that what happens here cannot shift later ones.
    const int worker = static_cast<int>(rng_() % kWorkers);
    const int host = static_cast<int>(rng_() % (kDesk + 1));
    const uint64_t child = rng_();
    const double brief = 0.1 * static_cast<double>(1 + rng_() % 15);
    const double seconds = rng_() % 5 == 0 ? kLongSeconds : brief;
    const auto pause = [&](const std::function<void(int)>& signal) {
      signal(SIGSTOP);
      std::this_thread::sleep_for(Seconds(seconds));
      signal(SIGCONT);
    };
    const auto signal_child = [children = ChildrenOf(fleet_.worker(worker).pid()),
                               child](int signal) {
      if (!children.empty()) kill(children[child % children.size()], signal);
    };

    if (deck_.empty()) deck_ = {0, 1, 2, 3, 4, 5, 6, 7};
    const auto card = deck_.begin() + static_cast<ptrdiff_t>(rng_() % deck_.size());
    const int kind = *card;
    deck_.erase(card);
    switch (kind) {
      case 0:
        fleet_.server().Signal(SIGKILL);
        std::this_thread::sleep_for(Seconds(brief));
        fleet_.StartServer();
        return "killed the server";
      case 1:
        pause([&](int signal) { fleet_.server().Signal(signal); });
        return fmt::format("paused the server for {:.1f} s", seconds);
      case 2:
        fleet_.StartWorker(worker);
        return fmt::format("killed host {}'s worker", worker + 1);
      case 3:
        pause([&](int signal) { fleet_.worker(worker).Signal(signal); });
        return fmt::format("paused host {}'s worker for {:.1f} s", worker + 1, seconds);
      case 4:
        signal_child(SIGKILL);
        return fmt::format("killed a child on host {}", worker + 1);
      case 5:
        pause(signal_child);
        return fmt::format("paused a child on host {} for {:.1f} s", worker + 1, seconds);
      default:
        if (!fleet_.network()) return "skipped a partition: namespaces are not allowed";
        fleet_.network()->Cut(host);
        std::this_thread::sleep_for(Seconds(seconds));
        // The host then comes back with a connection that the server has never heard of.
        if (kind == 7) fleet_.StartServer();
        fleet_.network()->Heal(host);
        return fmt::format("cut host {} off for {:.1f} s{}", host, seconds,
                           kind == 7 ? ", and killed the server meanwhile" : "");
    }
  }

  // Keeps some jobs running, and checks those that have ended.
  void Review(bool submits) {
    for (auto entry = jobs_.begin(); entry != jobs_.end();) {
      auto& [id, job] = *entry;
      const bool has_ended = job.watch->HasEnded();
      ExpectNothingLost(job, fleet_.sandbox().Trials(id));
      if (has_ended) ExpectComplete(job);
      entry = has_ended ? jobs_.erase(entry) : std::next(entry);
    }
    while (submits && jobs_.size() < kJobsAtOnce) {
      const std::string input = SteadyJob(kTrials, 30'000).WriteTo(fleet_.sandbox());
      const std::string id = fleet_.sandbox().Submit(input, {"--policy", "random", "--fresh"});
      jobs_[id].watch = fleet_.Watch(id);
    }
  }

  static void ExpectNothingLost(Submitted& job, std::vector<Json> trials) {
    ASSERT_GE(trials.size(), job.seen.size());
    for (size_t i = 0; i < job.seen.size(); ++i) {
      // A playoff may still change an outcome.
      for (const char* key : {"config", "ran_on", "at_seconds"}) {
        EXPECT_EQ(trials[i][key], job.seen[i][key]);
      }
    }
    EXPECT_EQ(ByMode(trials).size(), trials.size());
    job.seen = std::move(trials);
  }

  void ExpectComplete(Submitted& job) {
    const Result result = job.watch->Wait();
    ++tally_["jobs"];
    // To a worker, a paused runner is a kernel that hangs, and a second loss is no longer chance.
    const auto is_excused = testing::ContainsRegex("still running after|went down|signal 9");
    for (const Json& trial : job.seen) {
      ++tally_[trial["outcome"]];
      if (trial["outcome"] != "ok") {
        EXPECT_THAT(Summary(trial), is_excused);
      }
    }
    if (result.status == 0) {
      EXPECT_EQ(job.seen.size(), kTrials) << result;
      EXPECT_EQ(result.Object()["tasks"][0]["trials"], kTrials) << result;
    } else {
      ++tally_["failed jobs"];
      EXPECT_THAT(result.out,
                  testing::AllOf(testing::HasSubstr("which is the reference"), is_excused))
          << result;
    }
  }

  Fleet fleet_;
  std::mt19937_64 rng_;
  // Each kind of fault comes once before any comes again.
  std::vector<int> deck_;
  std::map<std::string, Submitted> jobs_;
  std::map<std::string, int> tally_;
};

TEST_F(Chaos, NoTrialIsLostOrDoubledAndEveryJobEnds) {
  unsigned seed = 1;
  int faults = 8;
  if (const char* chosen = std::getenv("TUNER_CHAOS")) {
    ASSERT_EQ(std::sscanf(chosen, "%u,%d", &seed, &faults), 2) << "TUNER_CHAOS is SEED,FAULTS";
  }
  rng_.seed(seed);
  for (int fault = 1; fault <= faults && !HasFailure(); ++fault) {
    Review(true);
    std::this_thread::sleep_for(Seconds(0.5 + 0.1 * static_cast<double>(rng_() % 10)));
    Review(true);
    fmt::print("{}: {}\n", fault, Strike());
    std::fflush(stdout);
    ASSERT_FALSE(fleet_.server().HasEnded()) << fleet_.server().err();
    for (int index = 0; index < kWorkers; ++index) {
      ASSERT_FALSE(fleet_.worker(index).HasEnded()) << fleet_.worker(index).err();
    }
  }
  WaitUntil("every job and its watch to end", [&] {
    std::this_thread::sleep_for(Seconds(0.5));
    Review(false);
    return jobs_.empty();
  });
  WaitUntil("every worker to be back", [&] {
    return fleet_.sandbox().Tunectl({"workers", "--json"}).Lines().size() == kWorkers;
  });
  EXPECT_GT(tally_["ok"], 0);
  fmt::print("seed {}: {}\n", seed, Json(tally_).dump());
}

}  // namespace
}  // namespace tuner::test
