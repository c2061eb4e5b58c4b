#include <deque>
#include <mutex>

#include "server/api/services.h"
#include "tuner/v1/worker_service.grpc.pb.h"

namespace tuner {
namespace {

// One worker's stream. It holds no thread, so a server can keep thousands. It owns itself until
// gRPC is done with it, and the dispatcher may hold it for longer.
class WorkerStream final : public grpc::ServerBidiReactor<v1::WorkerMessage, v1::ServerMessage>,
                           public WorkerLink {
 public:
  static WorkerStream* Start(Engine& engine) {
    auto stream = std::make_shared<WorkerStream>(engine);
    stream->self_ = stream;
    stream->StartRead(&stream->incoming_);
    return stream.get();
  }

  explicit WorkerStream(Engine& engine) : engine_(engine) {}

  void Send(v1::ServerMessage message) override {
    const std::lock_guard lock(mutex_);
    if (ending_) return;
    outgoing_.push_back(std::move(message));
    if (outgoing_.size() == 1) StartWrite(&outgoing_.front());
  }

  void Close(Ending ending, const std::string& reason) override {
    End({ending == Ending::kRefused ? grpc::StatusCode::FAILED_PRECONDITION
                                    : grpc::StatusCode::UNAVAILABLE,
         reason});
  }

 private:
  void OnReadDone(bool ok) override {
    if (!ok) return End(grpc::Status::OK);
    const std::lock_guard lock(mutex_);
    if (ending_) return;
    engine_.Post([self = self_, message = std::move(incoming_)] {
      self->engine_.dispatcher().Receive(self, message);
    });
    StartRead(&incoming_);
  }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    outgoing_.pop_front();
    if (ending_) {
      Finish(*ending_);
    } else if (!ok) {
      // The read under way fails too, and ends the stream.
      outgoing_.clear();
    } else if (!outgoing_.empty()) {
      StartWrite(&outgoing_.front());
    }
  }

  // The last reference goes on the engine's thread, which may be holding `mutex_` right now.
  void OnDone() override {
    engine_.Post([self = std::move(self_)] {});
  }

  void End(grpc::Status status) {
    const std::lock_guard lock(mutex_);
    if (ending_) return;
    ending_ = std::move(status);
    engine_.Post([self = self_] { self->engine_.dispatcher().Disconnect(self.get()); });
    // Otherwise it follows the write under way.
    if (outgoing_.empty()) Finish(*ending_);
  }

  Engine& engine_;
  std::shared_ptr<WorkerStream> self_;
  v1::WorkerMessage incoming_;

  // Guards all below. gRPC never calls a reaction from inside the call that starts it.
  std::mutex mutex_;
  // The first is being written.
  std::deque<v1::ServerMessage> outgoing_;
  std::optional<grpc::Status> ending_;
};

class WorkerService final : public v1::Workers::CallbackService {
 public:
  explicit WorkerService(Engine& engine) : engine_(engine) {}

  grpc::ServerBidiReactor<v1::WorkerMessage, v1::ServerMessage>* Work(
      grpc::CallbackServerContext*) override {
    return WorkerStream::Start(engine_);
  }

 private:
  Engine& engine_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(Engine& engine) {
  return std::make_unique<WorkerService>(engine);
}

}  // namespace tuner
