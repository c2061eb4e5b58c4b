#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/formats/input.h"
#include "common/rpc/endpoint.h"
#include "tuner/v1/tuner_service.pb.h"

namespace grpc {
class Channel;
}

namespace tuner {

namespace v1 {
class CompileRequest;
class CompileResponse;
}  // namespace v1

// The calls of tuner_service.proto, to one server. They throw as CheckStatus does, and Interrupted.
class Connection {
 public:
  template <typename Message>
  using Receiver = std::function<void(const Message&)>;

  // Attaches, which keeps a local server alive for as long as the object is. Returns null if no
  // server answers, or if it does not hold `database_lock`, where that is given.
  static std::unique_ptr<Connection> TryOpen(const Endpoint& server,
                                             const fs::path& database_lock = {});
  ~Connection();

  const v1::AttachResponse& server() const;
  // For the server's other services.
  const std::shared_ptr<grpc::Channel>& channel() const;

  void NeedWorker(const std::string& device, const std::vector<fs::path>& libraries = {});
  v1::CheckResponse Check(const Input& input, const std::string& target, uint32_t samples);
  // Frees the blobs once they are uploaded, since they are a model's weights.
  void CompileModel(Blobs blobs, const v1::CompileRequest& request,
                    const Receiver<v1::CompileResponse>& receive);
  v1::ReplayResponse Replay(const v1::ReplayRequest& request);

  // An interrupt does not cut these four short: the user must learn what became of the job.
  uint64_t Submit(const Input& input);
  v1::JobStatus SetState(uint64_t job, v1::State state);
  v1::JobStatus GetJob(uint64_t job);
  void ListRecords(uint64_t job, const Receiver<v1::Record>& receive);

  // A receiver may throw, which ends the call.
  void Watch(uint64_t job, const Receiver<v1::JobStatus>& receive);
  void ListJobs(const Receiver<v1::JobStatus>& receive);
  void ListTrials(uint64_t job, const Receiver<v1::TrialPage>& receive);
  void ListBest(const Receiver<v1::Winner>& receive);
  v1::WorkerList ListWorkers();

 private:
  // Keeps gRPC's headers out of the commands.
  struct State;
  explicit Connection(const Endpoint& server);

  std::unique_ptr<State> state_;
};

}  // namespace tuner
