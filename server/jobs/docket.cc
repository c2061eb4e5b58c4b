#include "server/jobs/docket.h"

#include <algorithm>

#include "server/jobs/brief_run.h"
#include "server/jobs/limits.h"
#include "server/jobs/lineage.h"
#include "server/jobs/model_run.h"
#include "server/jobs/placement.h"
#include "server/operators/gemm_sizes.h"
#include "server/tasks/work.h"

namespace tuner {
namespace {

void Restart(v1::TaskStatus& task) {
  task.set_state(v1::STATE_RUNNING);
  task.clear_message();
  task.clear_own_best();
  task.clear_library_best();
  task.clear_own_default();
  task.clear_finalists();
}

}  // namespace

Docket::Docket(Store& store, BlobStore& blobs, v1::JobSpec& spec, v1::JobStatus& status,
               JobBudget& budget)
    : store_(store),
      blobs_(blobs),
      spec_(spec),
      status_(status),
      budget_(budget),
      runs_(spec.work_size()),
      tutor_(store, status.id(), spec.options().fresh()) {
  for (const v1::RecordedSpace& prior : spec.priors()) priors_.push_back(ToHistory(prior));
}

void Docket::Plan(const v1::DeviceInfo& device) {
  series_ = Series::Of(spec_, status_, device);
  duties_ = AssignDuties(spec_, budget_, series_);
  std::ranges::copy(SearchOrder(spec_, duties_), std::back_inserter(unopened_));
}

TaskPlace Docket::PlaceOf(int position) {
  return {store_,          status_.id(),
          position,        spec_.work(position),
          spec_.options(), *status_.mutable_tasks(position)};
}

bool Docket::Load(const v1::DeviceInfo& device, bool learns) {
  if (seated_ < spec_.work_size()) {
    if (seated_ == 0) Plan(device);
    Seat(seated_++, device);
  } else if (recalling_) {
    RecallSearch(*recalling_);
  } else if (!unopened_.empty() && searches_.size() < kMaxOpenSearches) {
    OpenSearch(unopened_.front());
    unopened_.pop_front();
  } else if (!unadvised_.empty()) {
    const auto search = searches_.find(unadvised_.front());
    unadvised_.pop_front();
    if (learns && search != searches_.end()) tutor_.Introduce(*search->second);
  } else {
    return OpenModel();
  }
  return true;
}

void Docket::Seat(int position, const v1::DeviceInfo& otherwise) {
  v1::TaskStatus& task = *status_.mutable_tasks(position);
  v1::Work& work = *spec_.mutable_work(position);
  const v1::DeviceInfo& device = work.has_device() ? work.device() : otherwise;
  if (work.has_gemm()) UseDeviceFp8(*work.mutable_gemm(), device.profile());
  if (task.device().kind() != device.kind() || task.state() != v1::STATE_DONE) Restart(task);
  *task.mutable_device() = device;
  // So that whoever builds a configuration from the records finds the same space.
  *task.mutable_device()->mutable_profile() = WithinLimits(device.profile(), spec_.options());

  const Duty& duty = duties_[position];
  if (duty.model) {
    Model& model = models_[*duty.model];
    ++model.parts;
    model.unfinished_parts += task.state() == v1::STATE_RUNNING;
  }
  if (duty.kind == Duty::Kind::kModel) SeatModel(position);
  if (task.state() == v1::STATE_RUNNING) {
    unfinished_[device.kind()].insert(position);
    followers_ += IsFollower(position);
    store_.SaveTask(status_.id(), position, task);
  } else if (duty.series != nullptr) {
    duty.series->Ended(position);
  }
  all_followers_ += IsFollower(position);
  if (seated_ < spec_.work_size()) return;
  for (Series& series : series_) Release(series);
}

void Docket::SeatModel(int position) {
  Model& model = models_[position];
  v1::TaskStatus& task = *status_.mutable_tasks(position);
  // What a part finds must be checked in the whole.
  if (model.unfinished_parts > 0) Restart(task);
  if (task.state() != v1::STATE_RUNNING) return;
  model.maker = std::make_unique<ModelMaker>(spec_.work(position).model(), blobs_);
  if (model.unfinished_parts == 0) StartModel(position);
}

void Docket::Open(int position, const std::function<std::unique_ptr<TaskRun>()>& make) {
  try {
    runs_[position] = make();
  } catch (const InputError& error) {
    v1::TaskStatus& task = *status_.mutable_tasks(position);
    task.set_state(v1::STATE_FAILED);
    task.set_message(error.what());
    store_.SaveTask(status_.id(), position, task);
    Finished(position, {});
  }
}

void Docket::OpenSearch(int position) {
  const TaskPlace place = PlaceOf(position);
  // Its trials count against the budget, which is not worth thousands of spaces to know. An anchor
  // is still made, since that stores the sources that its followers name.
  if (place.status.state() == v1::STATE_DONE && searches() > kMaxOpenSearches &&
      duties_[position].series == nullptr) {
    return agenda_.CountSpent(place.status.trials() + place.status.reused_trials());
  }
  Open(position, [&] {
    const Duty& duty = duties_[position];
    auto run = std::make_unique<SearchRun>(
        place, MakeTask(place.work, place.status.device().profile(), blobs_), duty.quota, priors_,
        duty.model.has_value(), [this, position] { return Hurries(position); });
    searches_[position] = run.get();
    recalling_ = position;
    budget_.Inherit(store_.EarlierSeconds(run->journal().search(), status_.id()));
    store_.SaveTask(status_.id(), position, place.status);
    return run;
  });
}

bool Docket::Hurries(int position) const {
  const v1::Work& work = spec_.work(position);
  // A brief playoff draws no other inputs and trusts the reference, which a user's has not earned.
  if (work.has_kernel() || work.has_command()) return false;
  const bool is_large = searches() > kMaxOpenSearches;
  if (is_large && !work.only().empty()) return true;
  return (is_large || duties_[position].model) &&
         budget_.CannotAfford(searches_.size() + unopened_.size());
}

void Docket::RecallSearch(int position) {
  SearchRun& run = *searches_.at(position);
  if (!run.Recall()) return;
  recalling_.reset();
  if (searches_ended_) run.EndSearch();
  tutor_.Enrol(run);
  unadvised_.push_back(position);
  Admit(position);
}

void Docket::Admit(int position) {
  if (!runs_[position]) return;
  agenda_.Add(position, *runs_[position], status_.tasks(position).device().kind(),
              duties_[position].turn);
  Update(position);
}

void Docket::StartModel(int position) {
  const Model& model = models_.at(position);
  std::vector<v1::Record> parts;
  for (int part = position - model.parts; part < position; ++part) {
    v1::Record& record = parts.emplace_back();
    *record.mutable_work() = spec_.work(part);
    *record.mutable_task() = status_.tasks(part);
  }
  model.maker->Start(std::move(parts), status_.tasks(position).device().profile());
}

bool Docket::OpenModel() {
  const auto ready = std::ranges::find_if(models_, [](const auto& entry) {
    return entry.second.maker && entry.second.maker->is_ready();
  });
  if (ready == models_.end()) return false;
  const int position = ready->first;
  std::vector<v1::TaskStatus*> parts;
  for (int part = position - ready->second.parts; part < position; ++part) {
    parts.push_back(status_.mutable_tasks(part));
  }
  Open(position, [&] {
    return std::make_unique<ModelRun>(PlaceOf(position), ready->second.maker->Take(), parts,
                                      budget_);
  });
  Admit(position);
  return true;
}

bool Docket::is_busy() const {
  return std::ranges::any_of(models_, [](const auto& entry) {
    return entry.second.maker && entry.second.maker->is_busy();
  });
}

TaskRun* Docket::Find(size_t position) const {
  const bool exists =
      position < runs_.size() && std::cmp_not_equal(position, recalling_.value_or(-1));
  return exists ? runs_[position].get() : nullptr;
}

void Docket::Update(int position) {
  agenda_.Update(position);
  if (status_.tasks(position).state() == v1::STATE_RUNNING) return;
  agenda_.Remove(position);
  std::vector<Candidate> failed;
  if (IsFollower(position)) {
    --followers_under_way_;
    failed = dynamic_cast<BriefRun&>(*runs_[position]).failed();
  } else if (const auto search = searches_.extract(position)) {
    tutor_.Retire(*search.mapped());
  }
  runs_[position].reset();
  Finished(position, failed);
}

void Docket::Finished(int position, const std::vector<Candidate>& failed) {
  const auto lane = unfinished_.find(status_.tasks(position).device().kind());
  // It may have been done when the job was loaded.
  if (lane == unfinished_.end() || lane->second.erase(position) == 0) return;
  if (lane->second.empty()) unfinished_.erase(lane);
  followers_ -= IsFollower(position);
  const Duty& duty = duties_[position];
  if (duty.model && --models_.at(*duty.model).unfinished_parts == 0) StartModel(*duty.model);
  if (duty.series == nullptr) return;
  duty.series->Ended(position, failed);
  Release(*duty.series);
}

void Docket::Release(Series& series) {
  while (series.is_ready() && !series.followers().empty()) {
    const int follower = series.TakeFollower();
    const v1::TaskStatus& task = status_.tasks(follower);
    if (task.state() == v1::STATE_RUNNING) ready_[task.device().kind()].push_back(follower);
  }
}

void Docket::NoteTrial(int position) {
  const auto search = searches_.find(position);
  if (search != searches_.end()) tutor_.NoteTrial(*search->second);
}

void Docket::EndSearches() {
  searches_ended_ = true;
  for (const auto& [position, run] : searches_) {
    if (position == recalling_) continue;
    run->EndSearch();
    agenda_.Update(position);
  }
}

void Docket::EndLateSearches() {
  for (const auto& [position, run] : searches_) {
    if (position == recalling_ || budget_.own_seconds() <= duties_[position].deadline) continue;
    run->EndSearch();
    agenda_.Update(position);
  }
}

bool Docket::HasFollower(const std::string& kind) const {
  // Followers need only the device, and a few keep it busy. More would take the compilers' leases.
  return ready_.contains(kind) &&
         (agenda_.searching() == 0 || followers_under_way_ < 2 + agenda_.pending() / 6);
}

void Docket::StartFollower(const std::string& kind) {
  const auto lane = ready_.find(kind);
  const int position = lane->second.front();
  lane->second.pop_front();
  if (lane->second.empty()) ready_.erase(lane);
  const bool hurry =
      budget_.IsBehind(followers_) ||
      budget_.own_seconds() > PaceSeconds(budget_, all_followers_, all_followers_ - followers_);
  Open(position, [&] {
    return std::make_unique<BriefRun>(PlaceOf(position), *duties_[position].series, hurry, blobs_);
  });
  followers_under_way_ += runs_[position] != nullptr;
  Admit(position);
}

}  // namespace tuner
