#include "common/rpc/blob_client.h"

#include "common/base/hash.h"
#include "common/rpc/channel.h"
#include "tuner/v1/blob_service.grpc.pb.h"

namespace tuner {

void UploadBlobs(const std::shared_ptr<grpc::Channel>& channel,
                 const std::map<std::string, std::string>& blobs) {
  v1::Blobs::Stub stub(channel);
  v1::BlobNames offered;
  v1::BlobNames missing;
  for (const auto& [hash, content] : blobs) offered.add_hashes(hash);
  grpc::ClientContext asking;
  CheckStatus(stub.Missing(&asking, offered, &missing));

  for (const std::string& hash : missing.hashes()) {
    const std::string& content = blobs.at(hash);
    grpc::ClientContext context;
    v1::BlobName stored;
    const auto writer = stub.Put(&context, &stored);
    v1::Chunk chunk;
    for (size_t offset = 0; offset < content.size(); offset += kChunkBytes) {
      chunk.set_data(content.substr(offset, kChunkBytes));
      if (!writer->Write(chunk)) break;
    }
    writer->WritesDone();
    CheckStatus(writer->Finish());
    if (stored.hash() != hash) throw Error("a file was damaged on its way to the server");
  }
}

std::string DownloadBlob(const std::shared_ptr<grpc::Channel>& channel, const std::string& hash) {
  v1::Blobs::Stub stub(channel);
  grpc::ClientContext context;
  // Pings notice a lost server. This is for one that answers them and sends nothing else.
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::hours(1));
  v1::BlobName name;
  name.set_hash(hash);
  const auto reader = stub.Get(&context, name);
  std::string content;
  for (v1::Chunk chunk; reader->Read(&chunk);) content += chunk.data();
  CheckStatus(reader->Finish());
  if (Hash(content) != hash) throw Error("the server's copy of blob {} is damaged", hash);
  return content;
}

}  // namespace tuner
