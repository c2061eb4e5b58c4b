#pragma once

#include <string>
#include <vector>

#include "server/search/config.h"
#include "tuner/v1/basics.pb.h"
#include "tuner/v1/records.pb.h"

namespace tuner {

// One way to do a task: a point of its space, a library's solution, or a guest.
struct Candidate {
  // An empty solution is the library's default choice.
  static Candidate OfLibrary(std::string library, std::string solution = "");
  // Whichever solution the library ranks there for the task at hand. Its default has rank 0.
  static Candidate Suggestion(std::string library, int rank);
  static Candidate Guest(const v1::Configuration& configuration);
  static Candidate Of(const v1::Ticket::Point& point);

  v1::Ticket::Point ToPoint() const;
  bool is_own() const { return library.empty(); }
  bool is_point() const { return is_own() && guest.empty(); }
  bool is_library_default() const { return !is_own() && solution.empty(); }
  bool is_suggestion() const { return solution.starts_with('#'); }

  auto operator<=>(const Candidate&) const = default;

  Config config;
  std::string library;
  std::string solution;
  // A serialized Configuration that is built without the space, such as a neighbouring shape's.
  std::string guest;
};

std::vector<Candidate> CandidatesOf(const v1::Ticket& ticket);
// Appends it unless it is there.
void AddDistinct(std::vector<Candidate>& candidates, const Candidate& candidate);

// `resolved` is the solution that a default choice turned out to be, if that is known.
v1::Configuration LibraryConfiguration(const Candidate& candidate, const std::string& resolved);
bool IsOfLibrary(const v1::Configuration& configuration);
// These two are for a library's configuration. The second takes a default choice as it resolved.
Candidate LibraryCandidate(const v1::Configuration& configuration);
Candidate ResolvedCandidate(const v1::Configuration& configuration);

}  // namespace tuner
