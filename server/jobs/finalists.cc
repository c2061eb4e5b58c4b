#include "server/jobs/finalists.h"

namespace tuner {

std::vector<Candidate> Finalists(const Journal& journal, std::span<const Candidate> invited,
                                 size_t leaders) {
  // A leader this many times slower than the first of its side is not behind by chance.
  constexpr double kHopeless = 1.5;
  const Ledger& ledger = journal.ledger();
  std::vector<Candidate> finalists;
  const auto admit = [&](const std::optional<Candidate>& candidate) {
    if (candidate && ledger.TimeOf(*candidate) && !journal.IsOut(*candidate)) {
      AddDistinct(finalists, *candidate);
    }
  };
  admit(journal.Baseline());
  admit(journal.entrants().own_default());
  for (const Candidate& candidate : invited) admit(candidate);
  if (leaders == 0) return finalists;
  for (const Ledger::Side side : {Ledger::Side::kOwn, Ledger::Side::kLibrary}) {
    const std::vector<Candidate> fastest = ledger.Leaders(side, leaders);
    for (const Candidate& leader : fastest) {
      if (ledger.TimeOf(leader) < kHopeless * ledger.TimeOf(fastest.front()).value_or(0)) {
        admit(leader);
      }
    }
  }
  // Some exports can name the solutions of one library only.
  for (const v1::Library& library : journal.entrants().libraries()) {
    admit(ledger.LeaderOf(library.name()));
  }
  return finalists;
}

std::vector<Candidate> WinnersOf(const v1::TaskStatus& result, const Entrants& entrants) {
  std::vector<Candidate> winners;
  for (const v1::Timed* timed : {&result.best(), &result.own_best(), &result.library_best()}) {
    if (!timed->has_config()) continue;
    if (const auto candidate = entrants.Find(timed->config())) AddDistinct(winners, *candidate);
  }
  return winners;
}

}  // namespace tuner
