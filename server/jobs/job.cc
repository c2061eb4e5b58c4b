#include "server/jobs/job.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ctime>

#include "common/data/names.h"
#include "server/jobs/limits.h"
#include "server/jobs/lineage.h"
#include "server/tasks/work.h"

namespace tuner {

uint64_t Job::Create(Store& store, const v1::JobSpec& spec) {
  if (spec.options().trials() > kMaxTrialsOfJob) {
    throw InputError("a job has at most {} trials", kMaxTrialsOfJob);
  }
  for (const v1::RecordedSpace& prior : spec.priors()) ToHistory(prior);
  v1::JobStatus status;
  status.set_name(spec.name());
  status.set_state(v1::STATE_RUNNING);
  status.set_created_unix_seconds(std::time(nullptr));
  *status.mutable_options() = spec.options();
  *status.mutable_skipped() = spec.skipped();
  for (const v1::Work& work : spec.work()) {
    v1::TaskStatus& task = *status.add_tasks();
    task.set_name(NameOf(work));
    task.set_weight(work.weight());
    task.set_state(v1::STATE_RUNNING);
    task.set_timing(spec.options().timing());
  }
  return store.AddJob(spec, std::move(status));
}

Job::Job(Store& store, BlobStore& blobs, uint64_t id)
    : store_(store),
      blobs_(blobs.Holder()),
      spec_(store.LoadSpec(id)),
      demands_(spec_),
      status_(store.LoadJob(id)),
      budget_(spec_),
      docket_(store, blobs_, spec_, status_, budget_) {
  budget_.Spend(store.SearchSecondsATask(id) * status_.tasks_size());
  status_.set_state(v1::STATE_RUNNING);
  status_.clear_message();
  Save();
}

bool Job::Accepts(const v1::DeviceInfo& device) const {
  return (!is_bound() || (docket_.IsRunning(device.kind()) && demands_.Match(device, device_))) &&
         demands_.AreMetBy(device);
}

std::string Job::Needs() const {
  const auto task = std::ranges::find(status_.tasks(), v1::STATE_RUNNING, &v1::TaskStatus::state);
  return demands_.Describe(is_bound() && task != status_.tasks().end() ? &task->device() : nullptr);
}

std::optional<v1::DeviceInfo> Job::former_device() const {
  const v1::TaskStatus& first = status_.tasks(0);
  return first.has_device() ? std::optional(first.device()) : std::nullopt;
}

void Job::Bind(const v1::DeviceInfo& device, Clock::time_point deadline) {
  device_ = device;
  is_bound_ = Load(deadline);
  Settle();
}

bool Job::Load(Clock::time_point deadline) {
  const bool learns = spec_.options().policy() == v1::SEARCH_POLICY_MODEL;
  while (docket_.Load(device_, learns && !IsOutOfBudget())) {
    if (Clock::now() >= deadline) return false;
  }
  return true;
}

bool Job::IsOutOfBudget() const {
  return docket_.committed() >= budget_.trials() ||
         budget_.SearchSecondsLeft(docket_.followers()) <= 0;
}

bool Job::HasWork(const std::string& kind) const {
  const Agenda& agenda = docket_.agenda();
  return is_running() && is_bound() &&
         (agenda.Owing(kind) || docket_.HasFollower(kind) ||
          (agenda.MostPromising(kind) &&
           docket_.committed() + agenda.pending() < budget_.trials()));
}

std::optional<Offer> Job::Next(const std::string& kind) {
  while (HasWork(kind)) {
    const std::optional<int> owing = docket_.agenda().Owing(kind);
    if (!owing && docket_.HasFollower(kind)) {
      docket_.StartFollower(kind);
    } else {
      const int position = owing ? *owing : docket_.agenda().MostPromising(kind).value_or(0);
      TaskRun& task = *docket_.Find(position);
      std::optional<Offer> offer = owing ? task.Owed() : task.Propose();
      docket_.Update(position);
      if (offer) return offer;
    }
    Settle();
  }
  return std::nullopt;
}

bool Job::Wants(const v1::Ticket& ticket) const {
  const TaskRun* task = is_running() && is_bound() ? docket_.Find(ticket.position()) : nullptr;
  return task != nullptr && task->Wants(ticket);
}

void Job::Return(const v1::Ticket& ticket) {
  if (!Wants(ticket)) return;
  docket_.Find(ticket.position())->Return(ticket);
  docket_.Update(static_cast<int>(ticket.position()));
}

void Job::Record(const v1::Ticket& ticket, const v1::LeaseResult& result,
                 const std::string& ran_on) {
  if (!Wants(ticket)) return;
  const int position = static_cast<int>(ticket.position());
  v1::Trial trial;
  trial.set_ran_on(ran_on);
  trial.set_at_seconds(status_.seconds() + since_advance_.seconds());
  try {
    docket_.Find(position)->Record(ticket, result, std::move(trial));
  } catch (const StoreError&) {
    throw;
  } catch (const Error& error) {
    return Stop(v1::STATE_FAILED, error.what());
  }
  if (ticket.playoff() && result.has_passed()) {
    if (docket_.IsFollower(position)) {
      budget_.NoteFollower(result.device_seconds());
    } else {
      budget_.NotePlayoff(result.device_seconds());
    }
  }
  if (!ticket.playoff() && !result.has_declined() && ticket.points(0).library().empty()) {
    docket_.NoteTrial(position);
  }
  docket_.Update(position);
  Settle();
}

void Job::Advance(bool is_served, size_t devices) {
  const double seconds = std::exchange(since_advance_, {}).seconds();
  status_.set_seconds(status_.seconds() + seconds);
  budget_.set_devices(devices);
  // Between a model's parts and its swaps no lease is out, and the user still waits.
  is_served =
      is_served || (devices > 0 && is_bound() && docket_.agenda().searching() == 0 && is_busy());
  if (is_served && !budget_spent_) budget_.Spend(seconds);
  if (is_served && budget_spent_) budget_.SpendAfterSearch(seconds);
  unsaved_seconds_ += seconds;
  if (unsaved_seconds_ >= 1) Save();
  constexpr double kLoadingSeconds = 0.01;
  if (is_bound()) Load(Clock::now() + Seconds(kLoadingSeconds));
  docket_.EndLateSearches();
  Settle();
}

// Ends the search when the budget is spent, and the job when its tasks have ended.
void Job::Settle() {
  if (!is_running() || !is_bound()) return;
  if (!budget_spent_ && IsOutOfBudget()) {
    budget_spent_ = true;
    docket_.EndSearches();
  } else if (!budget_spent_ && budget_.seconds() > 0) {
    EndSearchesInTurn();
  }
  if (docket_.is_running()) return;
  const auto failed = std::ranges::count(status_.tasks(), v1::STATE_FAILED, &v1::TaskStatus::state);
  if (failed == 0) return Stop(v1::STATE_DONE);
  Stop(v1::STATE_FAILED, fmt::format("{} of {} tasks failed", failed, status_.tasks_size()));
}

// Playoffs need the device and trials mostly the compilers. So as time runs out the tasks with
// least to gain go to their playoffs one by one, while the rest keep the compilers busy.
void Job::EndSearchesInTurn() {
  constexpr double kPlayoffSeconds = 0.2;
  const double seconds_left = budget_.SearchSecondsLeft(docket_.followers());
  const double closing_seconds = budget_.seconds() / 10;
  // On a CPU the compilers would disturb the playoffs.
  if (seconds_left > closing_seconds || status_.tasks(0).device().profile().is_cpu()) return;
  const double interval =
      std::min(kPlayoffSeconds, closing_seconds / static_cast<double>(docket_.searches()));
  if (static_cast<double>(docket_.agenda().searching()) > 1 + seconds_left / interval) {
    const int position = docket_.agenda().LeastPromising();
    docket_.Find(position)->EndSearch();
    docket_.Update(position);
  }
}

void Job::Stop(v1::State state, const std::string& message) {
  status_.set_state(state);
  status_.set_message(message);
  status_.clear_waiting_for();
  for (int position = 0; position < status_.tasks_size(); ++position) {
    store_.SaveTask(status_.id(), position, status_.tasks(position));
  }
  Save();
  spdlog::info("job {} is {}{}{}", status_.id(), Name(state), message.empty() ? "" : ": ", message);
}

void Job::Save() {
  unsaved_seconds_ = 0;
  // Swapping moves only pointers, so the tasks' references to their statuses hold.
  google::protobuf::RepeatedPtrField<v1::TaskStatus> tasks;
  tasks.Swap(status_.mutable_tasks());
  v1::JobStatus head = status_;
  tasks.Swap(status_.mutable_tasks());
  head.clear_waiting_for();
  store_.SaveJob(head, budget_.own_seconds() / status_.tasks_size());
}

}  // namespace tuner
