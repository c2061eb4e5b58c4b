// The commands that look after a server's store.

#include <map>

#include "client/backup_writer.h"
#include "client/commands.h"
#include "client/formats/text.h"
#include "client/interrupt.h"
#include "client/phrases.h"
#include "client/terminal.h"
#include "common/rpc/channel.h"
#include "tuner/v1/admin_service.grpc.pb.h"

namespace tuner {
namespace {

// "30" or "3m" may be meant as days or months, and would then remove far too much.
double ParseAge(std::string_view text) {
  const std::map<char, double> units = {{'s', 1}, {'h', 3600}, {'d', 86400}};
  const auto unit = units.find(text.back());
  const auto number = ParseNumber<uint32_t>(text.substr(0, text.size() - 1));
  if (unit == units.end() || !number) {
    throw InputError("--older-than: \"{}\" is not an age such as 30d, 12h or 0s", text);
  }
  return *number * unit->second;
}

std::string FormatBytes(uint64_t bytes) {
  return FormatFigure(static_cast<double>(bytes) / kMebibyte) + " MiB";
}

// `call` takes a stub and a context, which an interrupt cancels, and returns the call's status.
template <typename Call>
void CallAdmin(const Options& options, const Call& call) {
  const Session session(options.location, Storage::kExisting);
  v1::Admin::Stub stub(session->channel());
  grpc::ClientContext context;
  const std::stop_callback on_stop(Interrupts(), [&] { context.TryCancel(); });
  const grpc::Status status = call(stub, context);
  if (!status.ok() && Interrupts().stop_requested()) throw Interrupted();
  CheckStatus(status);
}

}  // namespace

int Backup(const Options& options) {
  BackupWriter writer(options.output);
  CallAdmin(options, [&](v1::Admin::Stub& stub, grpc::ClientContext& context) {
    const auto reader = stub.Backup(&context, {});
    for (v1::BackupPart part; reader->Read(&part);) writer.Add(part);
    return reader->Finish();
  });
  writer.Finish();
  Tell(fmt::format("saved {0}, and {1} in {0}.blobs: {2}", options.output.string(),
                   Count(writer.blobs(), "blob"), FormatBytes(writer.bytes())));
  return kExitSuccess;
}

int Prune(const Options& options) {
  v1::PruneRequest request;
  request.set_older_than_seconds(ParseAge(options.older_than));
  request.set_dry_run(options.dry_run);
  v1::PruneResponse pruned;
  CallAdmin(options, [&](v1::Admin::Stub& stub, grpc::ClientContext& context) {
    return stub.Prune(&context, request, &pruned);
  });
  const std::string what =
      fmt::format("{}, {} and {}", Count(pruned.jobs(), "job"), Count(pruned.trials(), "trial"),
                  Count(pruned.blobs(), "blob"));
  if (options.json) {
    Print(fmt::format(
        R"({{"jobs":{},"trials":{},"blobs":{},"blob_bytes":{},"database_bytes":{},"dry_run":{}}})"
        "\n",
        pruned.jobs(), pruned.trials(), pruned.blobs(), pruned.blob_bytes(),
        pruned.database_bytes(), options.dry_run));
  } else if (options.dry_run) {
    Print(fmt::format("would remove {}\n", what));
  } else {
    Print(fmt::format("removed {}, and freed {}\n", what,
                      FormatBytes(pruned.blob_bytes() + pruned.database_bytes())));
  }
  return kExitSuccess;
}

}  // namespace tuner
