#include "server/jobs/job.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <bit>
#include <ctime>

#include "common/data/names.h"
#include "server/jobs/lineage.h"
#include "server/jobs/placement.h"
#include "server/tasks/work.h"

namespace tuner {

uint64_t Job::Create(Store& store, const v1::JobSpec& spec) {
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
    : store_(store), blobs_(blobs), spec_(store.LoadSpec(id)), status_(store.LoadJob(id)) {
  status_.set_state(v1::STATE_RUNNING);
  status_.clear_message();
  Save();
}

bool Job::Accepts(const v1::DeviceInfo& device) const {
  if (!is_bound()) return Suits(spec_, device);
  const auto tasks = by_kind_.find(device.kind());
  return tasks != by_kind_.end() && std::ranges::any_of(tasks->second, &TaskRun::is_running) &&
         IsChosen(spec_.options(), device);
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

void Job::Bind(const v1::DeviceInfo& device) {
  for (int position = 0; position < spec_.work_size(); ++position) {
    v1::TaskStatus& status = *status_.mutable_tasks(position);
    const v1::Work& work = spec_.work(position);
    const v1::DeviceInfo& own = work.has_device() ? work.device() : device;
    const bool moved = status.device().kind() != own.kind();
    *status.mutable_device() = own;
    if (moved || status.state() != v1::STATE_DONE) {
      status.set_state(v1::STATE_RUNNING);
      status.clear_message();
    }
    std::unique_ptr<TaskRun>& task = slots_.emplace_back();
    try {
      Task made = MakeTask(work, own.profile(), blobs_);
      if (work.has_device()) made.name += " on " + own.profile().name();
      task =
          std::make_unique<TaskRun>(store_, TaskRun::Place{status_.id(), position, Identity(work)},
                                    std::move(made), spec_.options(), status);
      tasks_.push_back(task.get());
      by_kind_[own.kind()].push_back(task.get());
      own_search_seconds_ += store_.SearchSeconds(task->search(), status_.id(), true);
      earlier_search_seconds_ += store_.SearchSeconds(task->search(), status_.id(), false);
    } catch (const InputError& error) {
      status.set_state(v1::STATE_FAILED);
      status.set_message(error.what());
    }
    store_.SaveTask(status_.id(), position, status);
  }
  Settle();
  if (!budget_spent_ && spec_.options().policy() == v1::SEARCH_POLICY_MODEL) Introduce();
}

// Gives each task the records of its nearest relatives: stored ones, and others of this job.
void Job::Introduce() {
  std::map<std::string, std::vector<TaskRun*>> families;
  for (TaskRun* task : tasks_) families[task->family().name].push_back(task);
  for (const auto& [family, members] : families) {
    std::vector<const v1::Lineage*> siblings;
    for (const TaskRun* member : members) siblings.push_back(&member->lineage());
    std::vector<Store::Relative> relatives;
    if (!spec_.options().fresh()) relatives = store_.Relatives(family, status_.id());
    std::vector<const v1::Lineage*> stored;
    for (const Store::Relative& relative : relatives) stored.push_back(&relative.lineage);

    for (TaskRun* task : members) {
      for (const size_t index : Nearest(task->lineage(), stored)) {
        const int64_t search = relatives[index].search;
        task->policy().Advise(std::to_string(search), LoadHistory(store_, search));
      }
      for (const size_t index : Nearest(task->lineage(), siblings))
        pupils_.emplace(members[index], task);
    }
  }
  for (const TaskRun* task : tasks_) ShareResults(*task);
}

void Job::ShareResults(const TaskRun& task) {
  const auto [first, last] = pupils_.equal_range(&task);
  if (first == last || task.ledger().size() == 0) return;
  const History history = task.ledger().ToHistory(*task.family().space);
  for (auto pupil = first; pupil != last; ++pupil) {
    if (pupil->second->Gain())
      pupil->second->policy().Advise(std::to_string(task.search()), history);
  }
}

std::optional<Offer> Job::Next(const std::string& kind) {
  const std::vector<TaskRun*>& tasks = by_kind_.at(kind);
  while (is_running()) {
    for (TaskRun* task : tasks) {
      if (auto offer = task->Owed()) return offer;
    }
    const auto best = std::ranges::max_element(tasks, {}, &TaskRun::Gain);
    if (!(*best)->Gain()) break;
    uint64_t committed = 0;
    for (const TaskRun* task : tasks_) committed += task->spent() + task->pending();
    if (spec_.options().trials() > 0 && committed >= spec_.options().trials()) break;
    if (auto offer = (*best)->Propose()) return offer;
    Settle();
  }
  Settle();
  return std::nullopt;
}

TaskRun* Job::TaskOf(const v1::Ticket& ticket) const {
  return is_running() && ticket.position() < slots_.size() ? slots_[ticket.position()].get()
                                                           : nullptr;
}

bool Job::Wants(const v1::Ticket& ticket) const {
  return TaskOf(ticket) != nullptr && TaskOf(ticket)->Wants(ticket);
}

void Job::Return(const v1::Ticket& ticket) {
  if (TaskRun* task = TaskOf(ticket)) task->Return(ticket);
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
  // At 8, 12, 16, 24, 32 and so on, so that sharing costs in proportion to the trials.
  const size_t trials = task->ledger().size();
  if (trials > before && trials >= 8 && trials <= 1024 &&
      trials % (std::bit_floor(trials) / 2) == 0) {
    ShareResults(*task);
  }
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
  const v1::JobOptions& options = spec_.options();
  uint64_t spent = 0;
  for (const TaskRun* task : tasks_) spent += task->spent();
  // The allowance is for rounding in sums of shares.
  const double seconds = own_search_seconds_ + earlier_search_seconds_ + 1e-6;
  if (!budget_spent_ && ((options.trials() > 0 && spent >= options.trials()) ||
                         (options.seconds() > 0 && seconds >= options.seconds()))) {
    budget_spent_ = true;
    for (TaskRun* task : tasks_) task->EndSearch();
  } else if (!budget_spent_ && options.seconds() > 0) {
    EndSearchesInTurn(options.seconds() - seconds);
  }
  if (std::ranges::any_of(tasks_, &TaskRun::is_running)) return;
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
  std::vector<TaskRun*> searching;
  std::ranges::copy_if(tasks_, std::back_inserter(searching),
                       [](const TaskRun* task) { return task->Gain().has_value(); });
  const double interval =
      std::min(kPlayoffSeconds, closing_seconds / static_cast<double>(tasks_.size()));
  if (static_cast<double>(searching.size()) > 1 + seconds_left / interval) {
    (*std::ranges::min_element(searching, {}, &TaskRun::Gain))->EndSearch();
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
