#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/jobs/entrants.h"
#include "tuner/v1/status.pb.h"

namespace tuner {

// Roughly in proportion to the GEMM's time, with its weight.
double EstimatedCost(const v1::Work& gemm);

// Many GEMMs of one job that differ only in M, as one layer of a served model does. A few anchors
// are searched in full. Each of the rest, a follower, then has one brief playoff among what its
// neighbours favoured. Members are named by their positions in the job.
class Series {
 public:
  // The job's large groups. `spec` and `status` must outlive them. `device` is for work that names
  // none of its own.
  static std::vector<Series> Of(const v1::JobSpec& spec, const v1::JobStatus& status,
                                const v1::DeviceInfo& device);

  const std::vector<int>& anchors() const { return anchors_; }
  // Those not yet taken. Each lies about midway between earlier ones.
  const std::deque<int>& followers() const { return followers_; }
  // Whether every anchor has ended.
  bool is_ready() const { return ended_anchors_ == anchors_.size(); }
  int TakeFollower();

  // To be called once for each member, when its status is final. `failed` are never invited again.
  void Ended(int member, const std::vector<Candidate>& failed = {});

  // Who should meet the follower's baseline, the likeliest first. In a hurry they are few.
  std::vector<Candidate> Invite(int follower, const Entrants& entrants, bool hurry) const;

 private:
  struct Width {
    size_t favourites;
    int suggestions;
    // How many anchors on each side lend their own kernel, beside the nearest member.
    size_t anchors;
  };
  // By M.
  using Results = std::map<int64_t, const v1::TaskStatus*>;

  Series(const v1::JobSpec& spec, const v1::JobStatus& status, std::vector<int> members);
  int64_t SizeOf(int member) const { return spec_->work(member).gemm().m(); }
  std::vector<Candidate> Favourites(int64_t m) const;
  std::vector<Candidate> Kernels(int64_t m, size_t anchors) const;
  // Our own finalists of the nearest anchors.
  std::vector<Candidate> RunnersUp(int64_t m) const;

  const v1::JobSpec* spec_;
  const v1::JobStatus* status_;
  size_t size_;
  std::vector<int> anchors_;
  std::deque<int> followers_;
  // Followers that invite more, so that a kernel which is good elsewhere can be found.
  std::set<int> scouts_;
  // The few scouts that go first. They never hurry, and invite the anchors' runners-up too.
  std::set<int> pioneers_;
  size_t ended_anchors_ = 0;
  Results results_;
  Results anchor_results_;
  std::set<Candidate> shunned_;
};

}  // namespace tuner
