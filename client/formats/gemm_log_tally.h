#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "client/formats/blas_call.h"
#include "common/base/files.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// Adds up the calls of several logs, and makes a job of them.
class GemmTally {
 public:
  struct Place {
    // It outlives the tally.
    const fs::path* path;
    size_t line;
  };

  void Add(Place place, const LoggedCall& logged, double calls);
  // Equal texts are listed once.
  void SkipDamaged(Place place, std::string_view text, std::string_view reason, double lines);
  // "KEY,VALUE". Throws InputError if the key has had another value.
  void AddValidator(std::string_view validator);

  // Work and skipped lines are in the order in which they first came.
  v1::JobSpec Finish();

 private:
  struct Shape {
    size_t order;
    Place place;
    std::string_view library;
    double flops;
    double calls = 0;
  };
  struct Skipped {
    Place place;
    std::string reason;
    double calls = 0;
    double flops = 0;
  };

  void Skip(Place place, std::string_view key, std::string_view reason, double calls, double flops);

  // By library and serialized GEMM, which takes a tenth of a message's memory.
  std::unordered_map<std::string, Shape> shapes_;
  std::vector<Skipped> skipped_;
  std::map<std::string, size_t, std::less<>> skipped_by_key_;
  std::vector<std::string> validators_;
};

}  // namespace tuner
