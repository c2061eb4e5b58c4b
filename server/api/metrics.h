#pragma once

#include <map>
#include <string>

#include "server/api/access.h"
#include "server/dispatch/engine.h"

namespace tuner {

// The metrics of docs/monitoring.md. For one thread, which is not the engine's.
class Metrics {
 public:
  Metrics(Engine& engine, const Access& access);

  // In Prometheus's text format.
  std::string Render();

 private:
  // These three run on the engine's thread.
  std::string RenderJobs();
  std::string RenderTrials();
  int64_t LastTrial();

  Engine& engine_;
  const Access& access_;
  // Each scrape counts only the trials after this one: a store may hold millions.
  int64_t counted_;
  std::map<std::string, uint64_t> trials_;
};

}  // namespace tuner
