#include "server/jobs/agenda.h"

#include <utility>

namespace tuner {

void Agenda::Add(int position, TaskRun& task, const std::string& kind, int turn) {
  entries_.emplace(position, Entry{.task = task, .lane = lanes_[kind], .turn = turn});
}

void Agenda::Update(int position) {
  Entry& entry = entries_.at(position);
  const TaskRun& task = entry.task;
  Lane& lane = entry.lane;
  if (entry.gain) lane.gaining.erase({entry.turn, -*entry.gain, position});
  entry.gain = task.Gain();
  if (entry.gain) lane.gaining.emplace(entry.turn, -*entry.gain, position);

  lane.owing.erase(position);
  if (task.Owes()) lane.owing.insert(position);

  spent_ += task.spent() - std::exchange(entry.spent, task.spent());
  pending_ += task.pending() - std::exchange(entry.pending, task.pending());
}

std::optional<int> Agenda::Owing(const std::string& kind) const {
  const auto& owing = LaneOf(kind).owing;
  return owing.empty() ? std::nullopt : std::optional(*owing.begin());
}

std::optional<int> Agenda::MostPromising(const std::string& kind) const {
  const auto& gaining = LaneOf(kind).gaining;
  return gaining.empty() ? std::nullopt : std::optional(std::get<2>(*gaining.begin()));
}

size_t Agenda::searching() const {
  size_t count = 0;
  for (const auto& [kind, lane] : lanes_) count += lane.gaining.size();
  return count;
}

int Agenda::LeastPromising() const {
  std::set<Rank> last;
  for (const auto& [kind, lane] : lanes_) {
    if (!lane.gaining.empty()) last.insert(*lane.gaining.rbegin());
  }
  return std::get<2>(*last.rbegin());
}

const Agenda::Lane& Agenda::LaneOf(const std::string& kind) const {
  static const Lane kEmpty;
  const auto lane = lanes_.find(kind);
  return lane == lanes_.end() ? kEmpty : lane->second;
}

}  // namespace tuner
