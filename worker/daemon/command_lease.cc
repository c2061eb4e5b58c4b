#include "worker/daemon/command_lease.h"

#include <algorithm>
#include <deque>
#include <future>
#include <numeric>
#include <random>
#include <utility>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/statistics.h"
#include "common/base/stopwatch.h"
#include "common/base/text.h"
#include "common/data/deadlines.h"
#include "worker/daemon/command_folder.h"
#include "worker/daemon/endings.h"

namespace tuner {
namespace {

// One of the lease's programs, or else the reference.
using Culprit = std::optional<uint32_t>;

// Ends work on the device early: a program died, or fell short.
struct Stopped {
  Answer answer;
};

// Ends the lease without a reference. Thrown, so that it is not cached.
struct NoReference {
  v1::LeaseResult result;
};

v1::LeaseResult Failed(Culprit culprit, v1::Outcome outcome, std::string_view detail) {
  v1::LeaseResult result;
  if (culprit) result.mutable_failed()->set_entry(*culprit);
  result.mutable_failed()->set_outcome(outcome);
  result.mutable_failed()->set_detail(Excerpt(detail));
  return result;
}

Answer AnswerOf(v1::LeaseResult result) {
  Answer answer;
  *answer.reply.emplace().mutable_result() = std::move(result);
  return answer;
}

class CommandLease {
 public:
  CommandLease(const v1::Lease& lease, const std::atomic<bool>& revoked, Scratch& scratch,
               Compilers& compilers, Station* station)
      : lease_(lease),
        revoked_(revoked),
        scratch_(scratch),
        compilers_(compilers),
        station_(station) {}

  v1::LeaseResult Perform() {
    const Stopwatch building;
    std::vector<std::future<std::optional<std::string>>> builds;
    for (const v1::Program& program : lease_.programs()) {
      CommandFolder& folder = folders_.emplace_back(program.command(), scratch_, revoked_);
      builds.push_back(std::async(std::launch::async, [&] { return folder.Build(compilers_); }));
    }
    for (const auto& build : builds) build.wait();
    const double build_seconds = building.seconds();

    // Before any candidate is blamed, since what is wrong with the job fails them all.
    std::shared_ptr<const CommandReference> reference;
    if (station_ != nullptr) {
      reference = station_->references().Get(Hash(lease_.problem().SerializeAsString()),
                                             [&] { return MakeReference(); });
    }
    v1::LeaseResult result;
    result.mutable_passed();
    for (uint32_t entry = 0; entry < builds.size() && result.has_passed(); ++entry) {
      if (const auto log = builds[entry].get())
        result = Failed(entry, v1::OUTCOME_COMPILE_ERROR, *log);
    }
    if (result.has_passed() && reference) result = OnDevice([&] { return Compete(*reference); });
    result.set_compile_seconds(build_seconds);
    return result;
  }

 private:
  v1::LeaseResult OnDevice(const std::function<v1::LeaseResult()>& work) {
    return station_->Lend(lease_, revoked_, [&] {
      try {
        return AnswerOf(work());
      } catch (const Stopped& stopped) {
        return stopped.answer;
      }
    });
  }

  [[noreturn]] static void Stop(Culprit culprit, v1::Outcome outcome, std::string_view detail) {
    throw Stopped{AnswerOf(Failed(culprit, outcome, detail))};
  }

  // Returns its microseconds and its outputs.
  std::pair<double, std::vector<std::string>> RunOnce(CommandFolder& folder, Culprit culprit,
                                                      double seconds) {
    if (revoked_) throw Stopped{};
    Answer answer = folder.Run(station_->device().id(), seconds);
    if (answer.status != 0 || IsFatal(answer.words)) {
      if (culprit) {
        answer.phase.set_entry(*culprit);
      } else {
        answer.phase.set_reference(true);
      }
      throw Stopped{std::move(answer)};
    }
    try {
      return {folder.Microseconds(), folder.Outputs()};
    } catch (const InputError& error) {
      Stop(culprit, v1::OUTCOME_WRONG_RESULT, fmt::format("{}\n{}", error.what(), answer.words));
    }
  }

  static std::optional<std::string> Compare(const v1::Command& command,
                                            const std::vector<std::string>& outputs,
                                            const CommandReference& reference) {
    for (int i = 0; i < command.outputs_size(); ++i) {
      if (auto mismatch = FindMismatch(command.outputs(i), outputs[i], reference.outputs.at(i)))
        return mismatch;
    }
    return std::nullopt;
  }

  // Twice, since an output that changes by itself would fail every candidate.
  v1::LeaseResult Study(CommandFolder& folder, CommandReference& reference) {
    const v1::Command& command = folder.command();
    const double patience = std::max(lease_.timeout_seconds(), kPatientSeconds);
    const Stopwatch stopwatch;
    reference.outputs = RunOnce(folder, {}, patience).second;
    reference.seconds = stopwatch.seconds();
    for (int i = 0; i < command.outputs_size(); ++i) {
      if (const auto flaw = FindFlaw(command.outputs(i), reference.outputs[i]))
        Stop({}, v1::OUTCOME_WRONG_RESULT, *flaw);
    }
    if (const auto mismatch = Compare(command, RunOnce(folder, {}, patience).second, reference)) {
      Stop({}, v1::OUTCOME_WRONG_RESULT,
           "two runs of the default disagree, so it needs a fixed seed, a tolerance or fewer "
           "\"outputs\": " +
               *mismatch);
    }
    v1::LeaseResult result;
    result.mutable_passed();
    return result;
  }

  std::shared_ptr<const CommandReference> MakeReference() {
    CommandFolder folder(lease_.problem().reference().command(), scratch_, revoked_);
    const auto log = folder.Build(compilers_);
    auto reference = std::make_shared<CommandReference>();
    v1::LeaseResult result = log ? Failed({}, v1::OUTCOME_COMPILE_ERROR, *log)
                                 : OnDevice([&] { return Study(folder, *reference); });
    // Other leases wait for this too, and a build that was cut short has not failed.
    if (revoked_ && !result.has_passed()) result = Decline("revoked");
    if (!result.has_passed()) throw NoReference{std::move(result)};
    return reference;
  }

  double Deadline(const CommandReference& reference) const {
    if (lease_.has_timeout_seconds()) return lease_.timeout_seconds();
    return std::max(2 + 20 * reference.seconds, lease_.patient() ? kPatientSeconds : 0);
  }

  // A trial is one run. A playoff has shuffled rounds, and every run is checked.
  v1::LeaseResult Compete(const CommandReference& reference) {
    std::vector<std::vector<double>> samples(folders_.size());
    const Stopwatch stopwatch;
    const auto is_settled = [&](int rounds) {
      const auto is_steady = [](const auto& times) {
        return MedianError(times) < 0.005 * Median(times);
      };
      if (!lease_.has_playoff()) return rounds == 1;
      return rounds >= 11 || (rounds >= 3 && stopwatch.seconds() > 20) ||
             (rounds >= 5 && std::ranges::all_of(samples, is_steady));
    };
    std::vector<uint32_t> order(folders_.size());
    std::iota(order.begin(), order.end(), 0);
    std::mt19937_64 rng(lease_.id());
    for (int rounds = 0; !is_settled(rounds); ++rounds) {
      std::ranges::shuffle(order, rng);
      for (const uint32_t entry : order) {
        const auto [microseconds, outputs] = RunOnce(folders_[entry], entry, Deadline(reference));
        if (const auto mismatch = Compare(folders_[entry].command(), outputs, reference)) {
          Stop(entry, v1::OUTCOME_WRONG_RESULT, *mismatch);
        }
        samples[entry].push_back(microseconds);
      }
    }
    v1::LeaseResult result;
    for (const std::vector<double>& times : samples) {
      result.mutable_passed()->add_entries()->mutable_samples_us()->Add(times.begin(), times.end());
    }
    return result;
  }

  const v1::Lease& lease_;
  const std::atomic<bool>& revoked_;
  Scratch& scratch_;
  Compilers& compilers_;
  Station* station_;
  std::deque<CommandFolder> folders_;
};

}  // namespace

v1::LeaseResult PerformCommands(const v1::Lease& lease, const std::atomic<bool>& revoked,
                                Scratch& scratch, Compilers& compilers, Station* station) {
  if (!scratch.confinement().allows_commands()) {
    const std::string refusal =
        "this worker runs no commands unless it is started with --allow-commands";
    return station != nullptr ? Decline(refusal) : Failed(0, v1::OUTCOME_COMPILE_ERROR, refusal);
  }
  try {
    const v1::LeaseResult result =
        CommandLease(lease, revoked, scratch, compilers, station).Perform();
    return revoked && !result.has_passed() ? Decline("revoked") : result;
  } catch (const NoReference& none) {
    return none.result;
  }
}

}  // namespace tuner
