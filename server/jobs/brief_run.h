#pragma once

#include <optional>
#include <vector>

#include "server/jobs/referee.h"
#include "server/jobs/series.h"
#include "server/jobs/task_run.h"
#include "server/store/blob_store.h"

namespace tuner {

// A follower of a series: one brief playoff, called again without whoever fails in it. It lists no
// space, unless it has to fall back on our own default.
class BriefRun : public TaskRun {
 public:
  BriefRun(const TaskPlace& place, const Series& series, bool hurry, BlobStore& blobs);

  // Those that failed in its playoffs, or may have taken workers down.
  const std::vector<Candidate>& failed() const { return failed_; }

  bool Owes() const override { return journal_.is_running() && !referee_.is_leased(); }
  std::optional<Offer> Owed() override;
  bool Wants(const v1::Ticket& ticket) const override { return referee_.Awaits(ticket); }
  void Return(const v1::Ticket& /*ticket*/) override { referee_.Return(); }
  void Record(const v1::Ticket& ticket, const v1::LeaseResult& result, v1::Trial trial) override;

 private:
  void FindOwnDefault();

  BlobStore& blobs_;
  Journal journal_;
  Referee referee_{journal_};
  std::vector<Candidate> invited_;
  std::vector<Candidate> failed_;
};

}  // namespace tuner
