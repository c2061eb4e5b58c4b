#include <fstream>

#include "common/data/elements.h"
#include "common/rpc/blob_client.h"
#include "server/api/answer.h"
#include "server/api/services.h"
#include "tuner/v1/blob_service.grpc.pb.h"

namespace tuner {
namespace {

class BlobService final : public v1::Blobs::Service {
 public:
  explicit BlobService(BlobStore& blobs) : blobs_(blobs) {}

  grpc::Status Missing(grpc::ServerContext*, const v1::BlobNames* names,
                       v1::BlobNames* missing) override {
    for (const std::string& hash : names->hashes()) {
      if (!blobs_.Size(hash)) missing->add_hashes(hash);
    }
    return grpc::Status::OK;
  }

  grpc::Status Put(grpc::ServerContext* context, grpc::ServerReader<v1::Chunk>* reader,
                   v1::BlobName* name) override {
    return Answer([&] {
      std::string content;
      for (v1::Chunk chunk; reader->Read(&chunk);) {
        if (content.size() + chunk.data().size() > kMaxBlobBytes) {
          throw InputError("a file may hold at most {} GiB", kMaxBlobBytes >> 30);
        }
        content += chunk.data();
      }
      if (!context->IsCancelled()) name->set_hash(blobs_.Put(content));
    });
  }

  grpc::Status Get(grpc::ServerContext*, const v1::BlobName* name,
                   grpc::ServerWriter<v1::Chunk>* writer) override {
    return Answer([&] {
      std::ifstream file(blobs_.Path(name->hash()), std::ios::binary);
      v1::Chunk chunk;
      std::string& data = *chunk.mutable_data();
      do {
        data.resize(kChunkBytes);
        file.read(data.data(), static_cast<std::streamsize>(data.size()));
        data.resize(file.gcount());
      } while (!data.empty() && writer->Write(chunk));
    });
  }

 private:
  BlobStore& blobs_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeBlobService(BlobStore& blobs) {
  return std::make_unique<BlobService>(blobs);
}

}  // namespace tuner
