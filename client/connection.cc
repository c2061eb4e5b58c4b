#include "client/connection.h"

#include <grpc/grpc.h>

#include <future>

#include "client/interrupt.h"
#include "common/rpc/blob_client.h"
#include "common/rpc/channel.h"
#include "tuner/v1/model_service.grpc.pb.h"
#include "tuner/v1/tuner_service.grpc.pb.h"

namespace tuner {
namespace {

using Stub = v1::Tuner::Stub;

template <typename Request, typename Response>
using UnaryMethod = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

template <typename Service, typename Request, typename Response>
using StreamMethod = std::unique_ptr<grpc::ClientReader<Response>> (Service::*)(
    grpc::ClientContext*, const Request&);

// A server that is stopped or stuck still accepts connections.
constexpr std::chrono::seconds kAttachTimeout(5);

// One call, which a stop on `token` cancels.
class Call {
 public:
  explicit Call(const std::stop_token& token)
      : token_(token), on_stop_(token, [this] { context_.TryCancel(); }) {}

  grpc::ClientContext* context() { return &context_; }

  void Finish(const grpc::Status& status) const {
    if (status.ok()) return;
    if (token_.stop_requested()) throw Interrupted();
    // This is how calls end when their server shuts down.
    if (status.error_code() == grpc::StatusCode::CANCELLED) {
      throw UnavailableError("the server stopped");
    }
    CheckStatus(status);
  }

 private:
  grpc::ClientContext context_;
  std::stop_token token_;
  std::stop_callback<std::function<void()>> on_stop_;
};

template <typename Request, typename Response>
Response Ask(Stub& stub, UnaryMethod<Request, Response> method, const Request& request,
             const std::stop_token& token = Interrupts()) {
  if (request.ByteSizeLong() > kMaxMessageBytes) {
    throw InputError("the input is larger than the limit of {} MiB for one request",
                     kMaxMessageBytes >> 20);
  }
  Call call(token);
  Response response;
  call.Finish((stub.*method)(call.context(), request, &response));
  return response;
}

template <typename Service, typename Request, typename Response>
void Stream(Service& stub, StreamMethod<Service, Request, Response> method, const Request& request,
            const Connection::Receiver<Response>& receive,
            const std::stop_token& token = Interrupts()) {
  Call call(token);
  const auto reader = (stub.*method)(call.context(), request);
  for (Response response; reader->Read(&response);) receive(response);
  call.Finish(reader->Finish());
}

v1::JobId Id(uint64_t job) {
  v1::JobId id;
  id.set_id(job);
  return id;
}

}  // namespace

struct Connection::State {
  explicit State(const Endpoint& endpoint) : channel(Dial(endpoint)), stub(channel) {}

  std::shared_ptr<grpc::Channel> channel;
  Stub stub;
  // Never cancelled by an interrupt, since pausing the job needs the server.
  grpc::ClientContext attach_context;
  std::unique_ptr<grpc::ClientReader<v1::AttachResponse>> attachment;
  v1::AttachResponse server;
};

Connection::Connection(const Endpoint& server) : state_(std::make_unique<State>(server)) {}

std::unique_ptr<Connection> Connection::TryOpen(const Endpoint& server,
                                                const fs::path& database_lock) {
  // Never undone. gRPC would otherwise stop and join its threads with each last channel.
  grpc_init();
  std::unique_ptr<Connection> connection(new Connection(server));
  State& state = *connection->state_;

  // A deadline would also end the stream, which has to stay open.
  auto greeting = std::async(std::launch::async, [&] {
    v1::AttachRequest request;
    request.set_database_lock(database_lock);
    state.attachment = state.stub.Attach(&state.attach_context, request);
    return state.attachment->Read(&state.server);
  });
  const std::stop_callback on_stop(Interrupts(), [&] { state.attach_context.TryCancel(); });
  const bool silent = greeting.wait_for(kAttachTimeout) == std::future_status::timeout;
  if (silent) state.attach_context.TryCancel();
  const bool greeted = greeting.get() && !silent;
  if (Interrupts().stop_requested()) throw Interrupted();
  if (greeted) return connection;
  try {
    CheckStatus(std::exchange(state.attachment, nullptr)->Finish());
  } catch (const RefusedError&) {
    throw;
  } catch (const Error&) {
    // There are many ways for a server not to be there.
  }
  return nullptr;
}

Connection::~Connection() {
  state_->attach_context.TryCancel();
  if (state_->attachment) state_->attachment->Finish();
}

const v1::AttachResponse& Connection::server() const { return state_->server; }

const std::shared_ptr<grpc::Channel>& Connection::channel() const { return state_->channel; }

void Connection::NeedWorker(const std::string& device, const std::vector<fs::path>& libraries) {
  v1::NeedWorkerRequest request;
  request.set_device(device);
  for (const fs::path& library : libraries) {
    if (!fs::exists(library)) throw InputError("--library: there is no {}", library.string());
    request.add_libraries(fs::absolute(library));
  }
  // A local worker's operator is the user who submits to it.
  request.set_commands(true);
  Ask(state_->stub, &Stub::NeedWorker, request);
}

v1::CheckResponse Connection::Check(const Input& input, const std::string& target,
                                    uint32_t samples) {
  UploadBlobs(state_->channel, input.blobs);
  v1::CheckRequest request;
  *request.mutable_job() = input.spec;
  request.set_target(target);
  request.set_samples(samples);
  return Ask(state_->stub, &Stub::Check, request);
}

void Connection::CompileModel(Blobs blobs, const v1::CompileRequest& request,
                              const Receiver<v1::CompileResponse>& receive) {
  UploadBlobs(state_->channel, blobs);
  blobs.clear();
  v1::Models::Stub stub(state_->channel);
  Stream(stub, &v1::Models::Stub::Compile, request, receive);
}

v1::ReplayResponse Connection::Replay(const v1::ReplayRequest& request) {
  return Ask(state_->stub, &Stub::Replay, request);
}

uint64_t Connection::Submit(const Input& input) {
  UploadBlobs(state_->channel, input.blobs);
  if (Interrupts().stop_requested()) throw Interrupted();
  return Ask(state_->stub, &Stub::Submit, input.spec, {}).id();
}

v1::JobStatus Connection::SetState(uint64_t job, v1::State state) {
  v1::SetStateRequest request;
  request.set_job(job);
  request.set_state(state);
  return Ask(state_->stub, &Stub::SetState, request, {});
}

v1::JobStatus Connection::GetJob(uint64_t job) {
  return Ask(state_->stub, &Stub::GetJob, Id(job), {});
}

void Connection::ListRecords(uint64_t job, const Receiver<v1::Record>& receive) {
  Stream(state_->stub, &Stub::ListRecords, Id(job), receive, {});
}

void Connection::Watch(uint64_t job, const Receiver<v1::JobStatus>& receive) {
  Stream(state_->stub, &Stub::Watch, Id(job), receive);
}

void Connection::ListJobs(const Receiver<v1::JobStatus>& receive) {
  Stream(state_->stub, &Stub::ListJobs, {}, receive);
}

void Connection::ListTrials(uint64_t job, const Receiver<v1::TrialPage>& receive) {
  Stream(state_->stub, &Stub::ListTrials, Id(job), receive);
}

void Connection::ListBest(const Receiver<v1::Winner>& receive) {
  Stream(state_->stub, &Stub::ListBest, {}, receive);
}

v1::WorkerList Connection::ListWorkers() { return Ask(state_->stub, &Stub::ListWorkers, {}); }

}  // namespace tuner
