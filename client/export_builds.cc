#include "client/export_builds.h"

#include "client/interrupt.h"
#include "common/rpc/blob_client.h"
#include "common/rpc/channel.h"
#include "tuner/v1/export_service.grpc.pb.h"

namespace tuner {
namespace {

void FetchUsersSources(Session& session, const v1::Program& program, Blobs& sources) {
  for (const v1::Module& module : program.modules()) {
    for (const v1::SourceTree::File& file : module.source().files()) {
      if (sources.contains(file.content())) continue;
      try {
        sources.emplace(file.content(), DownloadBlob(session->channel(), file.content()));
      } catch (const RefusedError&) {
        return;
      }
    }
  }
}

}  // namespace

std::vector<v1::Built> BuildPrograms(Session& session, const v1::BuildRequest& request,
                                     Blobs& sources) {
  v1::Exports::Stub stub(session->channel());
  grpc::ClientContext context;
  const std::stop_callback on_stop(Interrupts(), [&] { context.TryCancel(); });
  const auto reader = stub.Build(&context, request);
  std::vector<v1::Built> answers;
  for (v1::Built built; reader->Read(&built);) {
    sources.insert(built.files().begin(), built.files().end());
    built.clear_files();
    answers.push_back(built);
  }
  const grpc::Status status = reader->Finish();
  if (!status.ok() && Interrupts().stop_requested()) throw Interrupted();
  CheckStatus(status);
  for (const v1::Built& built : answers) FetchUsersSources(session, built.program(), sources);
  return answers;
}

}  // namespace tuner
