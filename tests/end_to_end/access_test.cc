// Nobody is let in over TCP without TLS, a credential and the right role.

#include <gmock/gmock.h>
#include <google/protobuf/descriptor.pb.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <csignal>
#include <random>
#include <set>

#include "common/base/hash.h"
#include "common/rpc/address.h"
#include "common/rpc/channel.h"
#include "tests/end_to_end/secured_server.h"
#include "tests/support/toy_job.h"
#include "tuner/v1/worker_service.grpc.pb.h"

namespace tuner::test {
namespace {

using enum grpc::StatusCode;
using testing::AnyOf;
using testing::HasSubstr;
using testing::Not;

// From the .proto files themselves, so that a new call cannot be overlooked.
Words EveryMethod(const Sandbox& sandbox) {
  Words command = {"/usr/bin/env", "protoc", "-I" TUNER_SOURCE_DIR "/proto", "-odescriptors"};
  for (const auto& entry : fs::directory_iterator(TUNER_SOURCE_DIR "/proto/tuner/v1")) {
    command.push_back(entry.path());
  }
  EXPECT_EQ(sandbox.Start(command)->Wait().status, 0);
  google::protobuf::FileDescriptorSet files;
  EXPECT_TRUE(files.ParseFromString(ReadFile(sandbox.path() / "descriptors")));
  Words paths;
  for (const auto& file : files.file()) {
    for (const auto& service : file.service()) {
      for (const auto& method : service.method()) {
        paths.push_back(fmt::format("/{}.{}/{}", file.package(), service.name(), method.name()));
      }
    }
  }
  return paths;
}

// Sends one empty message to a method of any kind. OK as soon as a message comes back.
grpc::StatusCode Try(const std::shared_ptr<grpc::Channel>& channel, const std::string& method) {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  const auto call = grpc::GenericStub(channel).PrepareCall(&context, method, &queue);
  const auto succeeded = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const grpc::Slice nothing;
  grpc::ByteBuffer message(&nothing, 1);
  call->StartCall(&queue);
  succeeded();
  call->WriteLast(message, {}, &queue);
  succeeded();
  call->Read(&message, &queue);
  const bool answered = succeeded();
  if (answered) context.TryCancel();
  grpc::Status status;
  call->Finish(&status, &queue);
  succeeded();
  return answered ? OK : status.error_code();
}

std::set<std::string> RolesFor(const std::string& method) {
  if (method.starts_with("/grpc.health.v1.")) return {"worker", "viewer", "submitter", "admin"};
  const std::string name = method.substr(std::string_view("/tuner.v1.").size());
  const auto is = [&](const Words& names) { return std::ranges::count(names, name) > 0; };
  if (is({"Workers/Work"})) return {"worker"};
  if (is({"Blobs/Get"})) return {"worker", "admin"};
  if (is({"Admin/Backup", "Admin/Prune"})) return {"admin"};
  if (is({"Tuner/Attach", "Tuner/Watch", "Tuner/GetJob", "Tuner/ListJobs", "Tuner/ListTrials",
          "Tuner/ListRecords", "Tuner/ListBest", "Tuner/ListWorkers"})) {
    return {"viewer", "submitter", "admin"};
  }
  if (is({"Tuner/NeedWorker", "Tuner/Submit", "Tuner/SetState", "Tuner/Check", "Tuner/Replay",
          "Models/Compile", "Exports/Build", "Blobs/Missing", "Blobs/Put"})) {
    return {"submitter", "admin"};
  }
  ADD_FAILURE() << "say here, and in server/api/access.cc, who may call " << method;
  return {};
}

void ExpectFailure(const Result& result, int status, const std::string& phrase) {
  EXPECT_EQ(result.status, status) << result;
  EXPECT_THAT(result.err, HasSubstr(phrase));
}

class Access : public testing::Test {
 protected:
  Credential Load(const std::string& name) const {
    return Credential::Load(server_.CredentialFile(name));
  }
  std::shared_ptr<grpc::Channel> ChannelOf(const Credential& credential) const {
    return Dial({server_.address(), credential});
  }
  Result Run(const Words& command) const { return sandbox_.Start(command)->Wait(); }

  Sandbox sandbox_;
  SecuredServer server_{sandbox_};
};

TEST_F(Access, EachCallAdmitsItsRolesAndNobodyElse) {
  server_.Cluster({"invite", "former", "--role", "admin"});
  server_.Cluster({"revoke", "former"});
  Credential wrong = Load("admin");
  wrong.token = Hash("a guess");
  Credential from_roster = Load("admin");
  from_roster.token = Hash(from_roster.token);
  const std::map<std::string, std::shared_ptr<grpc::Channel>> strangers = {
      {"none", grpc::CreateChannel(server_.address(), grpc::SslCredentials({wrong.ca}))},
      {"wrong", ChannelOf(wrong)},
      {"the stored hash", ChannelOf(from_roster)},
      {"revoked", ChannelOf(Load("former"))}};
  const auto plaintext = grpc::CreateChannel(server_.address(), grpc::InsecureChannelCredentials());
  const auto owner = Dial({sandbox_.address()});
  // A service may dislike the empty message, or still be busy with the call before.
  const auto is_served = AnyOf(OK, INVALID_ARGUMENT, INTERNAL);

  const Words methods = EveryMethod(sandbox_);
  ASSERT_THAT(methods, testing::Contains("/tuner.v1.Tuner/Submit"));
  for (const std::string& method : methods) {
    SCOPED_TRACE(method);
    EXPECT_EQ(Try(plaintext, method), UNAVAILABLE);
    for (const auto& [who, channel] : strangers) {
      EXPECT_EQ(Try(channel, method), UNAUTHENTICATED) << who;
    }
    for (const std::string role : {"worker", "viewer", "submitter", "admin"}) {
      const grpc::StatusCode code = Try(ChannelOf(Load(role)), method);
      if (RolesFor(method).contains(role)) {
        EXPECT_THAT(code, is_served) << role;
      } else {
        EXPECT_EQ(code, PERMISSION_DENIED) << role;
      }
    }
    EXPECT_THAT(Try(owner, method), is_served);
  }
  EXPECT_EQ(Try(ChannelOf(Load("admin")), "/tuner.v1.Tuner/Unlisted"), PERMISSION_DENIED);
}

TEST_F(Access, AJobRunsOverTlsAfterJoining) {
  // As an editor on Windows would leave it.
  const std::string text = ReadFile(server_.CredentialFile("worker"));
  sandbox_.Write("mailed", "\xEF\xBB\xBF" + boost::replace_all_copy(text, "\n", "\r\n"));
  ASSERT_EQ(Run({"tunectl", "join", "mailed"}).status, 0);
  EXPECT_EQ(Run({"tunectl", "health"}).status, 0);
  ASSERT_EQ(Run({"tunectl", "join", server_.CredentialFile("submitter")}).status, 0);
  const auto worker = sandbox_.Start({"tuner-worker"});
  const Result result = Run({"tunectl", "tune", ToyJob().WriteTo(sandbox_), "--json"});
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_EQ(server_.Tunectl("viewer", {"trials", "1", "--json"}).Lines().size(), 2);
  EXPECT_EQ(sandbox_.Job()["state"], "done");

  for (const std::string folder : {"cluster", "tuner"}) {
    for (const auto& entry : fs::directory_iterator(sandbox_.path() / folder)) {
      EXPECT_EQ(entry.status().permissions(), fs::perms(0600)) << entry.path();
    }
  }
  const std::string said = server_.process().err() + worker->err() + result.err +
                           ReadFile(sandbox_.path() / "cluster/cluster.json");
  for (const std::string name : {"worker", "submitter"}) {
    EXPECT_THAT(said, Not(HasSubstr(Load(name).token)));
  }
}

TEST_F(Access, ASubmitterChangesOnlyItsOwnJobs) {
  server_.Cluster({"invite", "other", "--role", "submitter"});
  const std::string job = ToyJob().WriteTo(sandbox_);
  ExpectFailure(server_.Tunectl("viewer", {"submit", job}), 1, "has the role viewer");
  ASSERT_EQ(server_.Tunectl("submitter", {"submit", job}).out, "1\n");
  ASSERT_EQ(sandbox_.Submit(job), "2");

  ExpectFailure(server_.Tunectl("other", {"cancel", "1"}), 1, "job 1 is submitter's");
  ExpectFailure(server_.Tunectl("submitter", {"cancel", "2"}), 1, "the server's owner");
  EXPECT_EQ(sandbox_.Job("1")["state"], "running");
  EXPECT_EQ(server_.Tunectl("submitter", {"cancel", "1"}).status, 0);
  server_.Restart();
  EXPECT_EQ(server_.Tunectl("other", {"resume", "1"}).status, 1);
  EXPECT_EQ(server_.Tunectl("submitter", {"resume", "1"}).status, 0);
  EXPECT_EQ(server_.Tunectl("admin", {"cancel", "2"}).status, 0);
  EXPECT_EQ(sandbox_.Tunectl({"cancel", "1"}).status, 0);
}

TEST_F(Access, RevokingEndsOpenStreams) {
  server_.Cluster({"invite", "kept", "--role", "worker"});
  const auto worker = server_.StartAs("worker", {"tuner-worker", "--device", "none"});
  const auto kept = server_.StartAs("kept", {"tuner-worker", "--device", "none"});
  server_.AwaitWorkers(2);
  const auto watch =
      server_.StartAs("viewer", {"tunectl", "watch", sandbox_.Submit(ToyJob().WriteTo(sandbox_))});
  AwaitLog(*watch, "waiting for");

  server_.Cluster({"revoke", "worker"});
  server_.Cluster({"revoke", "viewer"});
  ExpectFailure(worker->Wait(), 1, "\"worker\" was revoked");
  ExpectFailure(watch->Wait(), 1, "\"viewer\" was revoked");
  server_.AwaitWorkers(1);
  EXPECT_THAT(kept->err(), Not(HasSubstr("lost the server")));
  EXPECT_THAT(server_.Cluster({"list"}), testing::ContainsRegex("worker +worker +revoked"));
}

TEST_F(Access, InitAgainKeepsEveryDecisionAndANewCredentialDoesNotReviveTheOld) {
  server_.Cluster({"revoke", "viewer"});
  const Credential old = Load("viewer");
  server_.Cluster({"init", "--address", server_.address()});
  EXPECT_EQ(server_.Tunectl("submitter", {"health"}).status, 0);
  EXPECT_EQ(server_.Tunectl("viewer", {"health"}).status, 1);

  EXPECT_THROW(server_.Cluster({"invite", "submitter", "--role", "admin"}), Error);
  EXPECT_THROW(server_.Cluster({"invite", "../outside", "--role", "viewer"}), Error);
  server_.Cluster({"invite", "viewer", "--role", "viewer"});
  EXPECT_EQ(server_.Tunectl("viewer", {"health"}).status, 0);
  EXPECT_THROW(CheckHealth(ChannelOf(old)), RefusedError);
}

TEST_F(Access, ADamagedRosterLetsNobodyInUntilItIsRepaired) {
  const auto worker = server_.StartAs("worker", {"tuner-worker", "--device", "none"});
  server_.AwaitWorkers(1);
  const std::string roster = ReadFile(sandbox_.path() / "cluster/cluster.json");
  sandbox_.Write("cluster/cluster.json", roster.substr(0, roster.size() / 2));
  ExpectFailure(server_.Tunectl("admin", {"health"}), 1, "cannot read its roster");
  server_.AwaitWorkers(0);
  sandbox_.Write("cluster/cluster.json", roster);
  server_.AwaitWorkers(1);
}

TEST_F(Access, ARefusedProgramSaysWhy) {
  const auto expect_both_to_say = [&](const std::string& name, const std::string& phrase) {
    ExpectFailure(server_.Tunectl(name, {"jobs"}), 1, phrase);
    ExpectFailure(server_.StartAs(name, {"tuner-worker", "--device", "none"})->Wait(), 1, phrase);
    ExpectFailure(Run({"tunectl", "join", server_.CredentialFile(name)}), 1, phrase);
  };
  ASSERT_EQ(Run({"tunectl", "cluster", "init", "other", "--address", server_.address()}).status, 0);
  fs::copy(sandbox_.path() / "other/worker.credential", server_.CredentialFile("foreign"));
  expect_both_to_say("foreign", "another cluster");

  Credential misnamed = Load("worker");
  boost::replace_first(misnamed.address, "127.0.0.1", "localhost");
  misnamed.Save(server_.CredentialFile("misnamed"));
  expect_both_to_say("misnamed", "is not for the name");
  EXPECT_FALSE(fs::exists(sandbox_.path() / "tuner/worker.credential"));
  server_.Cluster({"init", "--address", server_.address(), "--host", "localhost"});
  server_.Restart();
  EXPECT_EQ(server_.Tunectl("misnamed", {"health"}).status, 0);

  ExpectFailure(server_.StartAs("viewer", {"tuner-worker", "--device", "none"})->Wait(), 1,
                "has the role viewer");
  ExpectFailure(Run({"tunectl", "jobs", "--server", server_.address()}), 2, "needs a credential");
}

TEST_F(Access, ABadCredentialFileIsNamedAndNotQuoted) {
  const std::string text = ReadFile(server_.CredentialFile("viewer"));
  const std::string token = Load("viewer").token;
  for (const std::string& bad :
       {std::string(), text.substr(0, text.find(token) + token.size()),
        boost::replace_first_copy(text, "\"version\": 1", "\"version\": 2"),
        boost::replace_first_copy(text, "\\nMII", "\\n")}) {
    const Result result = Run({"tunectl", "jobs", "--credential", sandbox_.Write("broken", bad)});
    ExpectFailure(result, 2, "broken");
    EXPECT_THAT(result.err, Not(HasSubstr(token)));
  }
}

TEST_F(Access, AWorkerOfAnotherRevisionIsRefusedAtTheHandshake) {
  v1::Workers::Stub stub(ChannelOf(Load("worker")));
  grpc::ClientContext context;
  const auto stream = stub.Work(&context);
  v1::WorkerMessage hello;
  hello.mutable_presence()->set_capacity(1);
  hello.mutable_presence()->set_revision(
      static_cast<v1::ProtocolRevision>(v1::PROTOCOL_REVISION_CURRENT + 1));
  ASSERT_TRUE(stream->Write(hello));
  v1::ServerMessage lease;
  EXPECT_FALSE(stream->Read(&lease));
  EXPECT_EQ(stream->Finish().error_code(), FAILED_PRECONDITION);
}

TEST_F(Access, ASecondServerDoesNotShareThePort) {
  ExpectFailure(Run({"tuner-server", "--db", "other.db", "--cluster", "cluster", "--listen",
                     server_.address()}),
                1, "cannot listen on");
}

TEST_F(Access, AServerThatFallsSilentIsNoticedAndFoundAgain) {
  const auto worker = server_.StartAs("worker", {"tuner-worker", "--device", "none"});
  server_.AwaitWorkers(1);
  const auto watch =
      server_.StartAs("viewer", {"tunectl", "watch", sandbox_.Submit(ToyJob().WriteTo(sandbox_))});
  AwaitLog(*watch, "waiting for");
  server_.process().Signal(SIGSTOP);
  AwaitLog(*worker, "lost the server");
  AwaitLog(*watch, "reconnecting");
  server_.process().Signal(SIGCONT);

  sandbox_.Set("TUNER_CREDENTIAL", server_.CredentialFile("worker"));
  const auto with_device = sandbox_.Start({"tuner-worker"});
  EXPECT_EQ(watch->Wait().status, 0);
  server_.AwaitWorkers(2);
}

TEST_F(Access, RootLeavesTheRosterWithTheServersUser) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  constexpr uid_t kService = 12345;
  const fs::path roster = sandbox_.path() / "cluster/cluster.json";
  for (const fs::path& path : {sandbox_.path(), roster.parent_path(), roster}) {
    ASSERT_EQ(chown(path.c_str(), kService, kService), 0);
  }
  server_.Cluster({"revoke", "viewer"});
  struct stat status {};
  ASSERT_EQ(stat(roster.c_str(), &status), 0);
  EXPECT_EQ(status.st_uid, kService);
}

TEST(TcpAddress, WhatParsesIsOneHostAndSurvivesARoundTrip) {
  const Words pieces = {"a", "b.c", "1", "65536", ":", ":", "::1", "[", "]", ",", "/", " ", "-"};
  std::mt19937 random(1);
  int parsed = 0;
  for (int i = 0; i < 20000; ++i) {
    std::string text;
    for (size_t count = random() % 6; count > 0; --count) text += pieces[random() % pieces.size()];
    TcpAddress address;
    try {
      address = TcpAddress::Parse(text);
    } catch (const InputError&) {
      continue;
    }
    ++parsed;
    EXPECT_EQ(address.ToString(), text);
    EXPECT_EQ(address.host.find_first_of("[],/ "), std::string::npos) << text;
  }
  EXPECT_GT(parsed, 10);
  EXPECT_EQ(TcpAddress::Parse("[::1]:7").host, "::1");
}

TEST(Attach, AStaleLockFileDoesNotLeadToAnotherDatabase) {
  const Sandbox sandbox;
  auto server = sandbox.StartServer();
  sandbox.Submit(ToyJob().WriteTo(sandbox));
  server.reset();
  server = sandbox.Start({"tuner-server", "--listen", sandbox.address(), "--db", "other.db"});
  AwaitLog(*server, "listening on");
  EXPECT_EQ(sandbox.Tunectl({"jobs", "--json"}).Lines().size(), 1);
}

}  // namespace
}  // namespace tuner::test
