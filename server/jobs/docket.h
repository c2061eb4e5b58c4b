#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/jobs/agenda.h"
#include "server/jobs/duties.h"
#include "server/jobs/model_maker.h"
#include "server/jobs/tutor.h"

namespace tuner {

// The runs of one job's tasks. Each is made when its turn comes and dropped when it ends, so a job
// of thousands of tasks holds few. Tasks are named by position. The arguments must outlive it.
class Docket {
 public:
  Docket(Store& store, BlobStore& blobs, v1::JobSpec& spec, v1::JobStatus& status,
         JobBudget& budget);

  // Takes the next short step of loading. False if there is none for now. `device` is for work that
  // names none of its own, and must be the same at every call. `learns` lets searches take advice.
  bool Load(const v1::DeviceInfo& device, bool learns);
  // Whether another thread is still at work for it, which destroying it would wait for.
  bool is_busy() const;

  const Agenda& agenda() const { return agenda_; }
  // Null unless it is under way.
  TaskRun* Find(size_t position) const;
  // To be called after each change to a task, which may destroy its run.
  void Update(int position);
  void NoteTrial(int position);
  // Ends every search, those not yet opened too.
  void EndSearches();
  // Ends those whose own deadline has passed.
  void EndLateSearches();
  // Trials spent, with the default that each search not yet opened will run whatever the budget.
  uint64_t committed() const { return agenda_.spent() + unopened_.size(); }

  // Whether a follower could start on that kind of device.
  bool HasFollower(const std::string& kind) const;
  void StartFollower(const std::string& kind);
  bool IsFollower(int position) const { return duties_[position].kind == Duty::Kind::kFollower; }
  // Those that have not ended.
  size_t followers() const { return followers_; }
  size_t searches() const { return duties_.size() - all_followers_; }

  bool IsRunning(const std::string& kind) const { return unfinished_.contains(kind); }
  bool is_running() const { return !unfinished_.empty(); }

 private:
  struct Model {
    std::unique_ptr<ModelMaker> maker;
    int parts = 0;
    int unfinished_parts = 0;
  };

  TaskPlace PlaceOf(int position);
  void Plan(const v1::DeviceInfo& device);
  void Seat(int position, const v1::DeviceInfo& otherwise);
  void SeatModel(int position);
  // Makes the run, or fails the task if the work does not fit the device.
  void Open(int position, const std::function<std::unique_ptr<TaskRun>()>& make);
  void OpenSearch(int position);
  bool Hurries(int position) const;
  void RecallSearch(int position);
  void Admit(int position);
  void StartModel(int position);
  bool OpenModel();
  void Finished(int position, const std::vector<Candidate>& failed);
  void Release(Series& series);

  Store& store_;
  BlobStore& blobs_;
  v1::JobSpec& spec_;
  v1::JobStatus& status_;
  JobBudget& budget_;
  std::vector<History> priors_;
  std::vector<Series> series_;
  // Empty until the device is known.
  std::vector<Duty> duties_;

  // What is left to load: devices for the tasks from `seated_` on, then searches, then advice.
  int seated_ = 0;
  std::deque<int> unopened_;
  std::optional<int> recalling_;
  std::deque<int> unadvised_;
  bool searches_ended_ = false;

  std::vector<std::unique_ptr<TaskRun>> runs_;
  std::map<int, SearchRun*> searches_;
  std::map<int, Model> models_;
  Agenda agenda_;
  Tutor tutor_;
  // By kind of device, with no empty entry: tasks that have not ended, and followers that may
  // start.
  std::map<std::string, std::set<int>> unfinished_;
  std::map<std::string, std::deque<int>> ready_;
  size_t all_followers_ = 0;
  size_t followers_ = 0;
  size_t followers_under_way_ = 0;
};

}  // namespace tuner
