#pragma once

#include <string>

#include "tuner/v1/status.pb.h"

// Text for stdout: printable, and ending with a line feed unless it is empty.
namespace tuner {

// The table that ends `tune` and `watch`. An unfinished task's leader is never shown as its best.
std::string RenderResults(const v1::JobStatus& job);

// The first few lines of the input that cannot be tuned.
std::string RenderSkipped(const google::protobuf::RepeatedPtrField<v1::Skipped>& skipped);

// A worker, its devices and its notes.
std::string RenderWorker(const v1::WorkerStatus& worker);

}  // namespace tuner
