// The last task of a made-up model, whose parts take other times together than alone.

#include "server/jobs/model_run.h"

#include <gmock/gmock.h>

#include "server/jobs/job.h"

namespace tuner {
namespace {

using testing::ElementsAre;

constexpr uint32_t kParts = 4;
constexpr uint32_t kChoices = 3;
constexpr std::array<double, kChoices> kAloneUs = {20, 10, 11};

class ModelRunTest : public testing::Test {
 protected:
  static ModelChoices Choices() {
    std::vector<Parameter> parameters;
    ModelChoices made;
    for (uint32_t part = 0; part < kParts; ++part) {
      Parameter& parameter = parameters.emplace_back(Parameter{.name = std::to_string(part)});
      std::vector<v1::Timed>& choices = made.choices.emplace_back();
      for (uint32_t choice = 0; choice < kChoices; ++choice) {
        parameter.values.emplace_back(int64_t{choice});
        choices.emplace_back().mutable_config()->set_family(std::to_string(choice));
        choices.back().set_time_us(kAloneUs[choice]);
      }
    }
    made.task.family = {.name = "model",
                        .space = std::make_shared<Space>(parameters, std::vector<Constraint>()),
                        .build = [](const std::vector<Value>&) { return v1::Program(); }};
    made.task.baseline = Config(kParts, 0);
    made.winners = made.own_winners = Config(kParts, 1);
    return made;
  }

  v1::LeaseResult Perform(const v1::Ticket& ticket) const {
    v1::LeaseResult result;
    for (int index = 0; const Candidate& candidate : CandidatesOf(ticket)) {
      double time_us = 0;
      for (uint32_t part = 0; part < kParts; ++part) {
        const auto together = together_us_.find({part, candidate.config[part]});
        time_us +=
            together != together_us_.end() ? together->second : kAloneUs[candidate.config[part]];
      }
      if (std::isnan(time_us)) {
        result.mutable_failed()->set_entry(index);
        result.mutable_failed()->set_outcome(v1::OUTCOME_WRONG_RESULT);
        break;
      }
      result.mutable_passed()->add_entries()->add_samples_us(time_us);
      ++index;
    }
    return result;
  }

  // Returns the choice that each part's record is left with.
  std::vector<int> Run(uint64_t trials = 0) {
    v1::JobSpec spec;
    spec.mutable_options()->set_trials(trials);
    for (uint32_t part = 0; part < kParts; ++part) spec.add_work()->set_weight(1);
    spec.add_work()->mutable_model();
    v1::JobStatus status = store_.LoadJob(Job::Create(store_, spec));
    std::vector<v1::TaskStatus*> parts;
    for (int position = 0; std::cmp_less(position, kParts); ++position) {
      v1::TaskStatus& part = *parts.emplace_back(status.mutable_tasks(position));
      part.set_state(v1::STATE_DONE);
      *part.mutable_best() = Choices().choices[position][1];
      store_.SaveTask(status.id(), position, part);
    }
    const JobBudget budget(spec);
    ModelRun run({store_, status.id(), kParts, spec.work(kParts), spec.options(),
                  *status.mutable_tasks(kParts)},
                 Choices(), parts, budget);
    for (; run.Owes(); ++leases_) {
      if (const auto offer = run.Owed()) run.Record(offer->ticket, Perform(offer->ticket), {});
    }
    status = store_.LoadJob(status.id());
    EXPECT_EQ(status.tasks(kParts).state(), v1::STATE_DONE);
    std::vector<int> kept;
    for (int part = 0; std::cmp_less(part, kParts); ++part) {
      kept.push_back(std::stoi(status.tasks(part).best().config().family()));
    }
    return kept;
  }

  const TemporaryDirectory directory_;
  Store store_{directory_.path() / "tuner.db"};
  // By part and choice, where it is not as alone. NaN makes the model wrong.
  std::map<std::pair<uint32_t, uint32_t>, double> together_us_;
  int leases_ = 0;
};

TEST_F(ModelRunTest, KeepsEachSwapThatHelpsTheWhole) {
  together_us_ = {{{1, 1}, 13}, {{3, 2}, 9}};
  EXPECT_THAT(Run(), ElementsAre(1, 2, 1, 2));
}

TEST_F(ModelRunTest, AWinnerThatBreaksTheModelCostsOnlyItsOwnPart) {
  together_us_ = {{{2, 1}, NAN}};
  EXPECT_THAT(Run(), ElementsAre(1, 1, 2, 1));
}

TEST_F(ModelRunTest, WithNoBudgetToSwapItIsStillNoSlowerThanUntuned) {
  together_us_ = {{{0, 1}, 60}};
  EXPECT_THAT(Run(kParts), ElementsAre(0, 0, 0, 0));
  EXPECT_EQ(leases_, 1);
}

}  // namespace
}  // namespace tuner
