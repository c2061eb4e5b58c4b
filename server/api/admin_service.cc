#include "server/api/admin_service.h"

#include <spdlog/spdlog.h>

#include <ctime>
#include <mutex>

#include "common/rpc/blob_client.h"
#include "server/api/answer.h"
#include "server/store/pruning.h"
#include "server/store/snapshot.h"
#include "tuner/v1/admin_service.grpc.pb.h"

namespace tuner {
namespace {

void Send(std::ifstream file, const std::string& blob, grpc::ServerWriter<v1::BackupPart>& writer) {
  v1::BackupPart part;
  part.set_blob(blob);
  for (std::string& data = *part.mutable_data(); !part.ends_file();) {
    data.resize(kChunkBytes);
    file.read(data.data(), static_cast<std::streamsize>(data.size()));
    if (!file && !file.eof()) {
      throw Error("the server cannot read its {}", blob.empty() ? "database" : "blob " + blob);
    }
    data.resize(file.gcount());
    part.set_ends_file(file.eof());
    if (!writer.Write(part)) throw Error("the client has gone");
  }
}

class AdminService final : public v1::Admin::Service {
 public:
  explicit AdminService(Engine& engine) : engine_(engine) {}

  grpc::Status Backup(grpc::ServerContext*, const v1::BackupRequest*,
                      grpc::ServerWriter<v1::BackupPart>* writer) override {
    return Answer([&] {
      const std::unique_lock alone = Begin();
      // A job's blobs are stored before it is, so a later list has all that the snapshot names.
      Send(Snapshot(engine_.database()), "", *writer);
      for (const std::string& hash : engine_.blobs().Hashes()) {
        Send(std::ifstream(engine_.blobs().Path(hash), std::ios::binary), hash, *writer);
      }
      spdlog::info("sent a backup");
    });
  }

  grpc::Status Prune(grpc::ServerContext* context, const v1::PruneRequest* request,
                     v1::PruneResponse* response) override {
    return Answer([&] {
      const double age = request->older_than_seconds();
      if (!(age >= 0 && age < 1e18)) throw InputError("{} is not an age in seconds", age);
      const std::unique_lock alone = Begin();
      const StoreTurn turn = [&](const std::function<void(Store&)>& step) {
        if (context->IsCancelled()) throw Error("the pruning was cut short");
        engine_.Call([&] { step(engine_.store()); });
      };
      const Pruned pruned =
          tuner::Prune(engine_.database(), engine_.blobs(), turn,
                       std::time(nullptr) - static_cast<int64_t>(age), request->dry_run());
      response->set_jobs(pruned.jobs);
      response->set_trials(pruned.trials);
      response->set_blobs(pruned.blobs.files);
      response->set_blob_bytes(pruned.blobs.bytes);
      response->set_database_bytes(pruned.database_bytes);
      if (!request->dry_run()) {
        spdlog::info("pruned {} jobs, {} trials and {} blobs", pruned.jobs, pruned.trials,
                     pruned.blobs.files);
      }
    });
  }

 private:
  std::unique_lock<std::mutex> Begin() {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) throw Error("another backup or pruning is under way");
    return lock;
  }

  Engine& engine_;
  // Held throughout a call, since pruning would take blobs from under a backup.
  std::mutex mutex_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAdminService(Engine& engine) {
  return std::make_unique<AdminService>(engine);
}

}  // namespace tuner
