#include <thread>

#include "common/base/version.h"
#include "server/api/answer.h"
#include "server/api/check.h"
#include "server/api/replay_request.h"
#include "server/api/services.h"
#include "server/api/submission.h"
#include "tuner/v1/tuner_service.grpc.pb.h"

namespace tuner {
namespace {

using grpc::ServerContext;
using grpc::ServerWriter;
using grpc::Status;

constexpr double kWatchSeconds = 0.2;
// With details of a few KiB each, a page stays far below the largest message.
constexpr int64_t kTrialsAPage = 1000;

class TunerService final : public v1::Tuner::Service {
 public:
  TunerService(Engine& engine, fs::path database_lock, LocalMode* local, const Gate* gate)
      : engine_(engine), database_lock_(std::move(database_lock)), local_(local), gate_(gate) {}

  Status Attach(ServerContext* context, const v1::AttachRequest* request,
                ServerWriter<v1::AttachResponse>* writer) override {
    if (!request->database_lock().empty() && request->database_lock() != database_lock_.native()) {
      return {grpc::StatusCode::UNAVAILABLE, "this is the server of another database"};
    }
    if (local_ != nullptr && !local_->Attach()) {
      return {grpc::StatusCode::UNAVAILABLE, "the server is stopping"};
    }
    v1::AttachResponse response;
    response.set_version(std::string(kVersion));
    response.set_local(local_ != nullptr);
    writer->Write(response);
    while (!context->IsCancelled())
      std::this_thread::sleep_for(Seconds(local_ != nullptr ? 0.01 : 0.2));
    if (local_ != nullptr) local_->Detach();
    return Status::OK;
  }

  Status NeedWorker(ServerContext* context, const v1::NeedWorkerRequest* request,
                    v1::Empty*) override {
    return Answer([&] {
      while (local_ != nullptr && !context->IsCancelled() &&
             !engine_.Call([&] { return local_->HasWorker(*request); })) {
        std::this_thread::sleep_for(Seconds(0.003));
      }
    });
  }

  Status Submit(ServerContext* context, const v1::JobSpec* spec, v1::JobId* id) override {
    return Answer([&] {
      v1::JobSpec resolved = *spec;
      resolved.mutable_options()->set_submitter(Caller(*context).value_or(Member()).name);
      PrepareJob(resolved, engine_.blobs());
      id->set_id(engine_.Call([&] { return engine_.dispatcher().Submit(std::move(resolved)); }));
    });
  }

  Status Watch(ServerContext* context, const v1::JobId* id,
               ServerWriter<v1::JobStatus>* writer) override {
    const Status status = Answer([&] {
      for (uint64_t ended = 0; !context->IsCancelled();) {
        const v1::JobStatus job =
            engine_.Call([&] { return engine_.dispatcher().Glance(id->id()); });
        if (!writer->Write(job) || job.state() != v1::STATE_RUNNING) return;
        ended = engine_.AwaitJobEnd(ended, kWatchSeconds);
      }
    });
    return context->IsCancelled() ? Status(grpc::StatusCode::UNAVAILABLE, "the server is stopping")
                                  : status;
  }

  Status GetJob(ServerContext*, const v1::JobId* id, v1::JobStatus* status) override {
    return Answer([&] { *status = JobStatus(id->id()); });
  }

  Status SetState(ServerContext* context, const v1::SetStateRequest* request,
                  v1::JobStatus* status) override {
    return Answer([&] {
      CheckOwner(*context, request->job());
      engine_.Call([&] { engine_.dispatcher().SetState(request->job(), request->state()); });
      *status = JobStatus(request->job());
    });
  }

  Status ListJobs(ServerContext*, const v1::Empty*, ServerWriter<v1::JobStatus>* writer) override {
    return Answer([&] {
      for (const uint64_t job : engine_.Call([&] { return engine_.store().Jobs(); })) {
        if (!writer->Write(JobStatus(job))) return;
      }
    });
  }

  Status ListTrials(ServerContext*, const v1::JobId* id,
                    ServerWriter<v1::TrialPage>* writer) override {
    return Answer([&] {
      JobStatus(id->id());
      for (int64_t after = 0;;) {
        v1::TrialPage page;
        for (Store::StoredTrial& stored : engine_.Call(
                 [&] { return engine_.store().JobTrials(id->id(), after, kTrialsAPage); })) {
          after = stored.id;
          *page.add_trials() = std::move(stored.trial);
        }
        if (page.trials().empty() || !writer->Write(page)) return;
      }
    });
  }

  Status ListRecords(ServerContext* context, const v1::JobId* id,
                     ServerWriter<v1::Record>* writer) override {
    return Answer([&] {
      v1::JobStatus job = JobStatus(id->id());
      v1::JobSpec spec = engine_.Call([&] { return engine_.store().LoadSpec(id->id()); });
      for (int position = 0; position < job.tasks_size(); ++position) {
        v1::Record record;
        v1::Work& work = *record.mutable_work() = std::move(*spec.mutable_work(position));
        // Whoever knows the hashes of a job's files can have them compiled or packaged.
        const bool names_files = work.has_kernel() || work.has_model() || work.has_command();
        if (names_files && !IsOwner(*context, job)) work.clear_kind();
        record.mutable_task()->Swap(job.mutable_tasks(position));
        if (!writer->Write(record)) return;
      }
    });
  }

  Status ListBest(ServerContext*, const v1::Empty*, ServerWriter<v1::Winner>* writer) override {
    return Answer([&] {
      for (auto& [job, task] : engine_.Call([&] { return engine_.store().Winners(); })) {
        v1::Winner winner;
        winner.set_job(job);
        *winner.mutable_task() = std::move(task);
        if (!writer->Write(winner)) return;
      }
    });
  }

  Status ListWorkers(ServerContext*, const v1::Empty*, v1::WorkerList* list) override {
    return Answer([&] {
      for (v1::WorkerStatus& worker :
           engine_.Call([&] { return engine_.dispatcher().fleet().Describe(); })) {
        *list->add_workers() = std::move(worker);
      }
    });
  }

  Status Check(ServerContext* context, const v1::CheckRequest* request,
               v1::CheckResponse* response) override {
    return Answer(
        [&] { *response = CheckJob(engine_, *request, [&] { return context->IsCancelled(); }); });
  }

  Status Replay(ServerContext* context, const v1::ReplayRequest* request,
                v1::ReplayResponse* response) override {
    return Answer(
        [&] { *response = ReplaySpace(*request, [&] { return context->IsCancelled(); }); });
  }

 private:
  v1::JobStatus JobStatus(uint64_t job) {
    return engine_.Call([&] { return engine_.dispatcher().Status(job); });
  }

  std::optional<Member> Caller(const ServerContext& context) const {
    return gate_ != nullptr ? gate_->Caller(context) : std::nullopt;
  }

  bool IsOwner(const ServerContext& context, const v1::JobStatus& job) const {
    const std::optional<Member> caller = Caller(context);
    return !caller || caller->role == Role::kAdmin || caller->name == job.options().submitter();
  }

  void CheckOwner(const ServerContext& context, uint64_t job) {
    const v1::JobStatus status = JobStatus(job);
    if (IsOwner(context, status)) return;
    const std::string& submitter = status.options().submitter();
    throw RefusedError("job {} is {}'s, and only its submitter or an admin may change it", job,
                       submitter.empty() ? "the server's owner" : submitter);
  }

  Engine& engine_;
  const fs::path database_lock_;
  LocalMode* const local_;
  const Gate* const gate_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeTunerService(Engine& engine, const fs::path& database_lock,
                                                LocalMode* local, const Gate* gate) {
  return std::make_unique<TunerService>(engine, database_lock, local, gate);
}

}  // namespace tuner
