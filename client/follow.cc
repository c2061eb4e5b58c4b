#include "client/follow.h"

#include "client/figures.h"
#include "client/interrupt.h"
#include "client/progress.h"
#include "common/rpc/channel.h"

namespace tuner {
namespace {

// A local server that dies this often with no trial in between will keep doing so.
constexpr int kMaxFruitlessRestarts = 5;

class Follower {
 public:
  Follower(Session& session, uint64_t id) : session_(session), id_(id) {
    result_.job.set_id(id);
    result_.job.set_state(v1::STATE_RUNNING);
  }

  Followed Run(OnInterrupt on_interrupt) {
    try {
      WatchThroughRestarts();
    } catch (const Interrupted&) {
      Leave(on_interrupt);
    }
    return result_;
  }

 private:
  void WatchThroughRestarts() {
    for (bool lost = false;; lost = true) {
      try {
        if (lost) Recover();
        session_->Watch(id_, [&](const v1::JobStatus& job) { Update(job); });
        if (result_.job.state() != v1::STATE_RUNNING) return;
      } catch (const UnavailableError&) {
        // A stream that breaks and one that ends early mean the same.
      }
    }
  }

  void Update(const v1::JobStatus& job) {
    if (Trials(job) > Trials(result_.job)) restarts_ = 0;
    const bool newly_waiting = !job.waiting_for().empty() && job.waiting_for() != last_wait_;
    result_.job = job;
    if (job.state() != v1::STATE_RUNNING) return;
    if (newly_waiting) {
      last_wait_ = job.waiting_for();
      if (session_.local()) {
        result_.lacking = last_wait_;
        result_.job = session_->SetState(id_, v1::STATE_PAUSED);
        return;
      }
      progress_.Say(fmt::format("job {} is waiting for {}", id_, last_wait_));
    }
    progress_.Show(job);
  }

  void Recover() {
    if (session_.local() && ++restarts_ > kMaxFruitlessRestarts) {
      throw Error("the local server keeps stopping; see its log, beside the database, then run: {}",
                  session_.Command("resume", id_));
    }
    progress_.Say("the server went away; reconnecting");
    session_.Reconnect();
    if (!session_.local()) return;
    // Its worker went with it, and it paused the job if it had the time to.
    const v1::JobStatus job = session_->GetJob(id_);
    if (job.state() != v1::STATE_RUNNING && job.state() != v1::STATE_PAUSED) return;
    session_.NeedWorker(job.options().device());
    session_->SetState(id_, v1::STATE_RUNNING);
  }

  void Leave(OnInterrupt on_interrupt) {
    try {
      result_.job = session_->GetJob(id_);
      if (on_interrupt == OnInterrupt::kPause && result_.job.state() == v1::STATE_RUNNING) {
        result_.job = session_->SetState(id_, v1::STATE_PAUSED);
      }
    } catch (const Error& error) {
      if (on_interrupt == OnInterrupt::kPause) {
        progress_.Say(fmt::format("job {} could not be paused: {}", id_, error.what()));
      }
    }
  }

  Session& session_;
  uint64_t id_;
  Progress progress_;
  Followed result_;
  std::string last_wait_;
  int restarts_ = 0;
};

}  // namespace

Followed Follow(Session& session, uint64_t job, OnInterrupt on_interrupt) {
  return Follower(session, job).Run(on_interrupt);
}

}  // namespace tuner
