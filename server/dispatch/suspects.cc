#include "server/dispatch/suspects.h"

#include <spdlog/spdlog.h>

namespace tuner {
namespace {

constexpr double kLateResultSeconds = 15;
constexpr int kMaxConvictions = 5;

}  // namespace

bool Suspects::Contains(const v1::Ticket& ticket) const {
  return !strikes_.empty() && strikes_.contains(ticket.SerializeAsString());
}

bool Suspects::Strike(Job& job, const v1::Ticket& ticket) {
  // Every program of a playoff has passed a trial, so there chance is the likelier cause.
  if (++strikes_[ticket.SerializeAsString()] >= (ticket.playoff() ? 4 : 2)) return true;
  job.Return(ticket);
  return false;
}

void Suspects::LostWorker(Job& job, const v1::Ticket& ticket, const std::string& ran_on) {
  if (Strike(job, ticket)) accused_.push_back({ticket, ran_on});
}

void Suspects::BrokeDevice(Job& job, const v1::Ticket& ticket, const std::string& ran_on,
                           const std::string& words) {
  if (Strike(job, ticket))
    Convict(job, ticket, ran_on, "each device that ran it stopped working; " + words);
}

void Suspects::Review(Job& job) {
  accused_.remove_if([&](const Accused& accused) {
    if (!job.Wants(accused.ticket)) return true;
    if (accused.since.seconds() < kLateResultSeconds) return false;
    Convict(job, accused.ticket, accused.ran_on, "each worker that ran it went down");
    return true;
  });
}

void Suspects::Convict(Job& job, const v1::Ticket& ticket, const std::string& ran_on,
                       const std::string& detail) {
  if (!job.Wants(ticket)) return;
  spdlog::error("job {}, on {}: {}", job.status().id(), ran_on, detail);
  if (ticket.playoff()) return job.Stop(v1::STATE_FAILED, "a playoff could not end: " + detail);
  v1::LeaseResult result;
  result.mutable_failed()->set_entry(0);
  result.mutable_failed()->set_outcome(v1::OUTCOME_CRASH);
  result.mutable_failed()->set_detail(detail);
  job.Record(ticket, result, ran_on);
  if (++convictions_ == kMaxConvictions && job.is_running()) {
    job.Stop(
        v1::STATE_FAILED,
        fmt::format("{} of its candidates each took down two workers or devices", convictions_));
  }
}

}  // namespace tuner
