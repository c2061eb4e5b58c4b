#include "server/graph/model_tasks.h"

#include "common/base/error.h"
#include "server/graph/model_program.h"

namespace tuner {
namespace {

[[noreturn]] void Refuse() { throw InputError("this server cannot import models"); }

}  // namespace

std::vector<v1::Work> ModelParts(const v1::Model&, BlobStore&) { Refuse(); }
Task MakeModelTask(const v1::Model&, const v1::DeviceProfile&,
                   std::vector<std::vector<v1::Program>>, BlobStore&) {
  Refuse();
}
ModelPorts PortsOf(const v1::Model&, BlobStore&) { Refuse(); }
v1::Problem ModelProblem(const v1::Model&, BlobStore&) { Refuse(); }
v1::Program AssembleModel(const v1::Model&, std::span<const v1::Program>, BlobStore&) { Refuse(); }

}  // namespace tuner
