#include "server/jobs/agenda.h"

#include <utility>

namespace tuner {

void Agenda::Add(TaskRun& task, const std::string& kind) {
  entries_.emplace(&task, Entry{.order = entries_.size(), .lane = lanes_[kind]});
  Update(task);
}

void Agenda::Update(TaskRun& task) {
  Entry& entry = entries_.at(&task);
  Lane& lane = entry.lane;
  if (entry.gain) lane.gaining.erase({-*entry.gain, entry.order});
  entry.gain = task.Gain();
  if (entry.gain) lane.gaining.emplace(std::pair(-*entry.gain, entry.order), &task);

  lane.owing.erase(entry.order);
  if (task.Owes()) lane.owing.emplace(entry.order, &task);

  const int started = task.is_running() - std::exchange(entry.running, task.is_running());
  lane.running += started;
  running_ += started;
  spent_ += task.spent() - std::exchange(entry.spent, task.spent());
  pending_ += task.pending() - std::exchange(entry.pending, task.pending());
}

TaskRun* Agenda::Owing(const std::string& kind) const {
  const auto& owing = LaneOf(kind).owing;
  return owing.empty() ? nullptr : owing.begin()->second;
}

TaskRun* Agenda::MostPromising(const std::string& kind) const {
  const auto& gaining = LaneOf(kind).gaining;
  return gaining.empty() ? nullptr : gaining.begin()->second;
}

size_t Agenda::searching() const {
  size_t count = 0;
  for (const auto& [kind, lane] : lanes_) count += lane.gaining.size();
  return count;
}

TaskRun& Agenda::LeastPromising() const {
  std::map<std::pair<double, size_t>, TaskRun*> last;
  for (const auto& [kind, lane] : lanes_) {
    if (!lane.gaining.empty()) last.insert(*lane.gaining.rbegin());
  }
  return *last.rbegin()->second;
}

const Agenda::Lane& Agenda::LaneOf(const std::string& kind) const {
  static const Lane kEmpty;
  const auto lane = lanes_.find(kind);
  return lane == lanes_.end() ? kEmpty : lane->second;
}

}  // namespace tuner
