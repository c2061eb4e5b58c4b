#pragma once

#include <span>
#include <string>

#include "client/diagnosis.h"
#include "tuner/v1/tuner_service.pb.h"

// What --json prints: each is one object on one line, in ASCII. Outside scripts rely on the keys,
// so they are only ever added to.
namespace tuner {

inline constexpr int kJsonFormat = 1;

// With each task's work, it is the records file that records.h reads.
std::string JobJson(const v1::JobStatus& job, std::span<const v1::Work> work = {});
std::string SubmissionJson(uint64_t job);
// Without the tasks.
std::string JobSummaryJson(const v1::JobStatus& job);
std::string TaskJson(uint64_t job, const v1::TaskStatus& task);
std::string TrialJson(uint64_t number, const v1::Trial& trial);
std::string WorkerJson(const v1::WorkerStatus& worker);
std::string CheckJson(const v1::CheckResponse& check, const v1::JobSpec& spec);
std::string DoctorJson(const Diagnosis& diagnosis);

}  // namespace tuner
