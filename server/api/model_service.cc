#include "common/package/package.h"
#include "server/api/answer.h"
#include "server/api/model_package.h"
#include "server/api/services.h"
#include "tuner/v1/model_service.grpc.pb.h"

namespace tuner {
namespace {

class ModelService final : public v1::Models::Service {
 public:
  explicit ModelService(Engine& engine) : engine_(engine) {}

  grpc::Status Compile(grpc::ServerContext* context, const v1::CompileRequest* request,
                       grpc::ServerWriter<v1::CompileResponse>* writer) override {
    return Answer([&] {
      BlobStore blobs = engine_.blobs().Holder();
      const CompiledModel model =
          CompileModel(engine_, *request, blobs, [&] { return context->IsCancelled(); });
      v1::CompileResponse response;
      *response.mutable_summary() = model.summary;
      writer->Write(response);
      const auto locate = [&](const std::string& hash) { return blobs.Path(hash); };
      WritePackage(model.manifest, locate, [&](std::string_view bytes) {
        response.mutable_data()->assign(bytes);
        return writer->Write(response);
      });
    });
  }

 private:
  Engine& engine_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeModelService(Engine& engine) {
  return std::make_unique<ModelService>(engine);
}

}  // namespace tuner
