#pragma once

#include <sys/types.h>

#include <map>
#include <mutex>
#include <string>

#include "common/base/stopwatch.h"
#include "server/dispatch/engine.h"
#include "tuner/v1/tuner_service.pb.h"

namespace tuner {

// What a server that tunectl started does besides: it starts workers when they are needed, and
// lives only as long as its clients. Its jobs run only while one of them is there to watch.
class LocalMode {
 public:
  LocalMode(Engine& engine, std::string address);
  // Pauses the jobs and stops the workers.
  ~LocalMode();

  // These three are thread-safe. Once IsAbandoned has returned true, Attach returns false.
  bool Attach();
  void Detach();
  bool IsAbandoned();

  // These two are for the engine's thread, which outlasts the workers that it starts.
  // Whether such a worker has connected. Starts one if need be, and throws if that failed or if one
  // that is running was started with other options.
  bool HasWorker(const v1::NeedWorkerRequest& need);
  void RestartLostWorkers();

 private:
  struct Process {
    v1::NeedWorkerRequest need;
    pid_t pid = 0;
    // Its standard error.
    Descriptor log;
    bool connected = false;
    int restarts = 0;
  };

  void Start(Process& process);

  Engine& engine_;
  const std::string address_;
  std::map<std::string, Process> workers_;

  // Guards all below.
  std::mutex mutex_;
  int clients_ = 0;
  bool had_client_ = false;
  bool abandoned_ = false;
  const Stopwatch age_;
};

}  // namespace tuner
