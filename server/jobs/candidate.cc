#include "server/jobs/candidate.h"

#include <algorithm>
#include <utility>

namespace tuner {

Candidate Candidate::OfLibrary(std::string library, std::string solution) {
  return {.library = std::move(library), .solution = std::move(solution)};
}

Candidate Candidate::Suggestion(std::string library, int rank) {
  return OfLibrary(std::move(library), "#" + std::to_string(rank));
}

Candidate Candidate::Guest(const v1::Configuration& configuration) {
  return {.guest = configuration.SerializeAsString()};
}

Candidate Candidate::Of(const v1::Ticket::Point& point) {
  return {Config(point.indices().begin(), point.indices().end()), point.library(), point.solution(),
          point.guest()};
}

v1::Ticket::Point Candidate::ToPoint() const {
  v1::Ticket::Point point;
  point.mutable_indices()->Add(config.begin(), config.end());
  point.set_library(library);
  point.set_solution(solution);
  point.set_guest(guest);
  return point;
}

std::vector<Candidate> CandidatesOf(const v1::Ticket& ticket) {
  std::vector<Candidate> candidates(ticket.points_size());
  std::ranges::transform(ticket.points(), candidates.begin(), Candidate::Of);
  return candidates;
}

void AddDistinct(std::vector<Candidate>& candidates, const Candidate& candidate) {
  if (std::ranges::count(candidates, candidate) == 0) candidates.push_back(candidate);
}

v1::Configuration LibraryConfiguration(const Candidate& candidate, const std::string& resolved) {
  v1::Configuration configuration;
  configuration.set_family(candidate.library);
  const auto set = [&](const char* name, const std::string& text) {
    v1::Configuration::Setting& setting = *configuration.add_settings();
    setting.set_name(name);
    setting.mutable_value()->set_text(text);
  };
  set("solution", candidate.solution);
  if (candidate.solution.empty() && !resolved.empty()) set("resolved", resolved);
  return configuration;
}

bool IsOfLibrary(const v1::Configuration& configuration) {
  return !configuration.family().empty() && !configuration.settings().empty() &&
         configuration.settings(0).name() == "solution" &&
         configuration.settings(0).value().has_text();
}

Candidate LibraryCandidate(const v1::Configuration& configuration) {
  return Candidate::OfLibrary(configuration.family(), configuration.settings(0).value().text());
}

Candidate ResolvedCandidate(const v1::Configuration& configuration) {
  return Candidate::OfLibrary(configuration.family(),
                              configuration.settings().rbegin()->value().text());
}

}  // namespace tuner
