// One person's sources are not handed to another, and nor are the hashes that name them.

#include <gmock/gmock.h>

#include "common/rpc/channel.h"
#include "tests/end_to_end/secured_server.h"
#include "tests/support/toy_job.h"
#include "tuner/v1/export_service.grpc.pb.h"
#include "tuner/v1/tuner_service.grpc.pb.h"

namespace tuner::test {
namespace {

using testing::HasSubstr;
using testing::Not;

template <typename Message>
Message Only(const std::unique_ptr<grpc::ClientReader<Message>>& reader) {
  Message message;
  EXPECT_TRUE(reader->Read(&message));
  EXPECT_TRUE(reader->Finish().ok());
  return message;
}

TEST(PrivateFiles, OnlyItsOwnerLearnsAJobsHashesAndABuildSendsNoUsersFile) {
  const Sandbox sandbox;
  const SecuredServer server(sandbox);
  server.Cluster({"invite", "other", "--role", "submitter"});
  const auto worker = sandbox.StartWorker();
  ASSERT_EQ(server.Tunectl("submitter", {"tune", ToyJob{.modes = "[0]"}.WriteTo(sandbox)}).status,
            0);
  const auto channel_of = [&](const std::string& name) {
    return Dial({server.address(), Credential::Load(server.CredentialFile(name))});
  };
  const auto record_for = [&](const std::string& name) {
    grpc::ClientContext context;
    v1::JobId job;
    job.set_id(1);
    return Only(v1::Tuner::Stub(channel_of(name)).ListRecords(&context, job));
  };

  const v1::Record record = record_for("submitter");
  ASSERT_TRUE(record.work().has_kernel());
  const std::string hash = record.work().kernel().kernel().source().files(0).content();
  EXPECT_THAT(record_for("admin").DebugString(), HasSubstr(hash));
  for (const std::string name : {"other", "viewer"}) {
    EXPECT_THAT(record_for(name).DebugString(), Not(HasSubstr(hash))) << name;
  }
  const Result exported = server.Tunectl("other", {"export", "1", "--output", "taken/"});
  EXPECT_EQ(exported.status, 2) << exported;
  EXPECT_THAT(exported.err, HasSubstr("another person's"));

  v1::BuildRequest request;
  *request.mutable_profile() = record.task().device().profile();
  *request.add_items()->mutable_work() = record.work();
  grpc::ClientContext context;
  const v1::Built built = Only(v1::Exports::Stub(channel_of("other")).Build(&context, request));
  EXPECT_TRUE(built.has_program());
  EXPECT_TRUE(built.files().empty());
}

}  // namespace
}  // namespace tuner::test
