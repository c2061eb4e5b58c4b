#include "server/jobs/job.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ctime>

#include "common/data/names.h"
#include "server/jobs/limits.h"
#include "server/jobs/placement.h"
#include "server/tasks/work.h"

namespace tuner {

uint64_t Job::Create(Store& store, const v1::JobSpec& spec) {
  if (spec.options().trials() > kMaxTrialsOfJob) {
    throw InputError("a job has at most {} trials", kMaxTrialsOfJob);
  }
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
      status_(store.LoadJob(id)),
      tutor_(store, id, spec_.options().fresh()) {
  status_.set_state(v1::STATE_RUNNING);
  status_.clear_message();
  Save();
}

bool Job::Accepts(const v1::DeviceInfo& device) const {
  if (!is_bound()) return Suits(spec_, device);
  return agenda_.IsRunning(device.kind()) && IsChosen(spec_.options(), device);
}

std::string Job::Needs() const {
  const auto task = std::ranges::find(status_.tasks(), v1::STATE_RUNNING, &v1::TaskStatus::state);
  return DescribeNeed(spec_,
                      is_bound() && task != status_.tasks().end() ? &task->device() : nullptr);
}

std::optional<v1::DeviceInfo> Job::former_device() const {
  const v1::TaskStatus& first = status_.tasks(0);
  return first.has_device() ? std::optional(first.device()) : std::nullopt;
}

void Job::Bind(const v1::DeviceInfo& device, Clock::time_point deadline) {
  const bool learns = spec_.options().policy() == v1::SEARCH_POLICY_MODEL;
  do {
    if (recalled_ < tasks_.size()) {
      TaskRun& task = *tasks_[recalled_];
      recalled_ += task.Recall();
      agenda_.Update(task);
    } else if (std::cmp_less(slots_.size(), spec_.work_size())) {
      BindNextTask(device);
    } else if (learns && !IsOutOfBudget() && introduced_ < tasks_.size()) {
      tutor_.Introduce(*tasks_[introduced_++]);
    } else {
      is_bound_ = true;
      return Settle();
    }
  } while (Clock::now() < deadline);
}

void Job::BindNextTask(const v1::DeviceInfo& otherwise) {
  const int position = static_cast<int>(slots_.size());
  v1::TaskStatus& status = *status_.mutable_tasks(position);
  const v1::Work& work = spec_.work(position);
  const v1::DeviceInfo& device = work.has_device() ? work.device() : otherwise;
  const bool moved = status.device().kind() != device.kind();
  *status.mutable_device() = device;
  if (moved || status.state() != v1::STATE_DONE) {
    status.set_state(v1::STATE_RUNNING);
    status.clear_message();
  }
  std::unique_ptr<TaskRun>& task = slots_.emplace_back();
  try {
    Task made = MakeTask(work, device.profile(), blobs_);
    if (work.has_device()) made.name += " on " + device.profile().name();
    task = std::make_unique<TaskRun>(store_, TaskRun::Place{status_.id(), position, Identity(work)},
                                     std::move(made), spec_.options(), status);
    tasks_.push_back(task.get());
    agenda_.Add(*task, device.kind());
    tutor_.Enrol(*task);
    own_search_seconds_ += store_.SearchSeconds(task->search(), status_.id(), true);
    earlier_search_seconds_ += store_.SearchSeconds(task->search(), status_.id(), false);
  } catch (const InputError& error) {
    status.set_state(v1::STATE_FAILED);
    status.set_message(error.what());
  }
  store_.SaveTask(status_.id(), position, status);
}

uint64_t Job::TrialBudget() const {
  return spec_.options().trials() > 0 ? spec_.options().trials() : kMaxTrialsOfJob;
}

double Job::SecondsLeft() const {
  // The allowance is for rounding in sums of shares.
  return spec_.options().seconds() - (own_search_seconds_ + earlier_search_seconds_ + 1e-6);
}

bool Job::IsOutOfBudget() const {
  return agenda_.spent() >= TrialBudget() || (spec_.options().seconds() > 0 && SecondsLeft() <= 0);
}

bool Job::HasWork(const std::string& kind) const {
  return is_running() && is_bound() &&
         (agenda_.Owing(kind) != nullptr || (agenda_.MostPromising(kind) != nullptr &&
                                             agenda_.spent() + agenda_.pending() < TrialBudget()));
}

std::optional<Offer> Job::Next(const std::string& kind) {
  while (HasWork(kind)) {
    TaskRun* const owing = agenda_.Owing(kind);
    TaskRun& task = owing != nullptr ? *owing : *agenda_.MostPromising(kind);
    std::optional<Offer> offer = owing != nullptr ? task.Owed() : task.Propose();
    agenda_.Update(task);
    if (offer) return offer;
    Settle();
  }
  return std::nullopt;
}

TaskRun* Job::TaskOf(const v1::Ticket& ticket) const {
  const bool exists = is_running() && is_bound() && ticket.position() < slots_.size();
  return exists ? slots_[ticket.position()].get() : nullptr;
}

bool Job::Wants(const v1::Ticket& ticket) const {
  return TaskOf(ticket) != nullptr && TaskOf(ticket)->Wants(ticket);
}

void Job::Return(const v1::Ticket& ticket) {
  if (TaskRun* task = TaskOf(ticket)) {
    task->Return(ticket);
    agenda_.Update(*task);
  }
}

void Job::Record(const v1::Ticket& ticket, const v1::LeaseResult& result,
                 const std::string& ran_on) {
  TaskRun* task = TaskOf(ticket);
  if (task == nullptr) return;
  v1::Trial trial;
  trial.set_ran_on(ran_on);
  trial.set_at_seconds(status_.seconds() + since_advance_.seconds());
  const size_t before = task->ledger().size();
  try {
    task->Record(ticket, result, std::move(trial));
  } catch (const StoreError&) {
    throw;
  } catch (const Error& error) {
    return Stop(v1::STATE_FAILED, error.what());
  }
  agenda_.Update(*task);
  if (task->ledger().size() > before) tutor_.NoteTrial(*task);
  Settle();
}

void Job::Advance(bool is_served) {
  const double seconds = std::exchange(since_advance_, {}).seconds();
  status_.set_seconds(status_.seconds() + seconds);
  if (is_served && !budget_spent_) own_search_seconds_ += seconds;
  unsaved_seconds_ += seconds;
  if (unsaved_seconds_ >= 1) Save();
  Settle();
}

// Ends the search when the budget is spent, and the job when its tasks have ended.
void Job::Settle() {
  if (!is_running() || !is_bound()) return;
  if (!budget_spent_ && IsOutOfBudget()) {
    budget_spent_ = true;
    for (TaskRun* task : tasks_) {
      task->EndSearch();
      agenda_.Update(*task);
    }
  } else if (!budget_spent_ && spec_.options().seconds() > 0) {
    EndSearchesInTurn(SecondsLeft());
  }
  if (agenda_.is_running()) return;
  const auto failed = std::ranges::count(status_.tasks(), v1::STATE_FAILED, &v1::TaskStatus::state);
  if (failed == 0) return Stop(v1::STATE_DONE);
  Stop(v1::STATE_FAILED, fmt::format("{} of {} tasks failed", failed, status_.tasks_size()));
}

// Playoffs need the device and trials mostly the compilers. So as time runs out the tasks with
// least to gain go to their playoffs one by one, while the rest keep the compilers busy.
void Job::EndSearchesInTurn(double seconds_left) {
  constexpr double kPlayoffSeconds = 0.2;
  const double closing_seconds = spec_.options().seconds() / 10;
  // On a CPU the compilers would disturb the playoffs.
  if (seconds_left > closing_seconds || status_.tasks(0).device().profile().is_cpu()) return;
  const double interval =
      std::min(kPlayoffSeconds, closing_seconds / static_cast<double>(tasks_.size()));
  if (static_cast<double>(agenda_.searching()) > 1 + seconds_left / interval) {
    TaskRun& task = agenda_.LeastPromising();
    task.EndSearch();
    agenda_.Update(task);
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
  store_.SaveJob(
      head, is_bound() ? std::optional(own_search_seconds_ / status_.tasks_size()) : std::nullopt);
}

}  // namespace tuner
