// Health checks, metrics and logs, as monitoring tools read them.

#include <gmock/gmock.h>

#include <csignal>
#include <sstream>

#include "tests/end_to_end/secured_server.h"
#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

constexpr const char* kAwkwardName = "a\"b\\c\nd";

std::string Bearer(const SecuredServer& server, const std::string& name) {
  return "Bearer " + Json::parse(ReadFile(server.CredentialFile(name)))["token"].get<std::string>();
}

// The body is in `out`, and the HTTP status in `err`.
Result Scrape(const Sandbox& sandbox, const SecuredServer& server, const std::string& authorization,
              const std::string& scheme = "https") {
  const std::string address = server.Announced("serving metrics at https://");
  return sandbox
      .Start({"/usr/bin/curl", "--disable", "--silent", "--noproxy", "*", "--cacert",
              "cluster/ca.pem", "--write-out", "%{stderr}%{http_code}", "--header",
              "Authorization: " + authorization, fmt::format("{}://{}/metrics", scheme, address)})
      ->Wait();
}

// Holds each line to the grammar of Prometheus's text format.
std::map<std::string, int> Samples(const std::string& text) {
  std::map<std::string, int> samples;
  std::istringstream lines(text);
  std::string family;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("# HELP ")) continue;
    if (line.starts_with("# TYPE ")) {
      EXPECT_THAT(line, testing::MatchesRegex("# TYPE [a-z_]+ (counter|gauge)"));
      family = line.substr(7, line.rfind(' ') - 7);
      continue;
    }
    EXPECT_THAT(line, testing::MatchesRegex(family + R"((\{[a-z]+="([^"\]|\\["\n])*"\})? [0-9]+)"));
    const size_t space = line.rfind(' ');
    EXPECT_TRUE(samples.emplace(line.substr(0, space), std::stoi(line.substr(space))).second);
  }
  return samples;
}

Words Messages(const std::string& log, const std::string& program) {
  Words messages;
  for (const Json& line : Result{.out = log}.Lines()) {
    EXPECT_THAT(line["time"].get<std::string>(),
                testing::MatchesRegex("[0-9-]{10}T[0-9:]{8}\\.[0-9]{3}Z"));
    EXPECT_EQ(line["program"], program);
    messages.push_back(fmt::format("{}: {}", line["level"].get<std::string>(),
                                   line["message"].get<std::string>()));
  }
  return messages;
}

TEST(Health, FollowsTheServer) {
  const Sandbox sandbox;
  SecuredServer server(sandbox);
  const auto statuses = [&] {
    return std::vector{
        server.Tunectl("worker", {"health"}).status, sandbox.Tunectl({"health"}).status,
        sandbox.Start({"tunectl", "health", "--server", sandbox.address()})->Wait().status};
  };
  EXPECT_THAT(statuses(), testing::Each(0));
  server.process().Signal(SIGTERM);
  EXPECT_EQ(server.process().Wait().status, 0);
  EXPECT_THAT(statuses(), testing::Each(1));
}

TEST(Metrics, CountJobsTrialsAndTheFleet) {
  const Sandbox sandbox;
  SecuredServer server(sandbox, {"--metrics-listen", "127.0.0.1:0"});
  const auto scrape = [&] {
    return Samples(Scrape(sandbox, server, Bearer(server, "viewer")).out);
  };
  const std::string job = sandbox.Submit(ToyJob{.body = "y[i] = x[i] + MODE;"}.WriteTo(sandbox));
  EXPECT_THAT(scrape(),
              testing::IsSupersetOf(
                  {Pair("tuner_jobs{state=\"running\"}", 1), Pair("tuner_jobs_waiting", 1),
                   Pair("tuner_trials_total{outcome=\"ok\"}", 0), Pair("tuner_workers", 0)}));

  const auto worker = sandbox.StartWorker({"--name", kAwkwardName, "--device", "hip:0"});
  ASSERT_EQ(sandbox.Tunectl({"watch", job}).status, 0);
  scrape();
  EXPECT_THAT(scrape(),
              testing::IsSupersetOf(
                  {Pair("tuner_jobs{state=\"running\"}", 0), Pair("tuner_jobs{state=\"done\"}", 1),
                   Pair("tuner_trials_total{outcome=\"ok\"}", 1),
                   Pair("tuner_trials_total{outcome=\"wrong_result\"}", 1),
                   Pair("tuner_workers", 1), Pair("tuner_devices{state=\"working\"}", 1),
                   Pair(R"(tuner_worker_broken_devices{worker="a\"b\\c\nd"})", 0)}));
  server.process().Signal(SIGTERM);
  EXPECT_EQ(server.process().Wait().status, 0);
}

TEST(Metrics, NeedTlsAndAReadersCredential) {
  const Sandbox sandbox;
  const SecuredServer server(sandbox, {"--metrics-listen", "127.0.0.1:0"});
  server.Cluster({"revoke", "submitter"});
  const std::map<std::string, std::string> refusals = {{"", "401"},
                                                       {"Bearer wrong", "401"},
                                                       {Bearer(server, "submitter"), "401"},
                                                       {Bearer(server, "worker"), "403"}};
  for (const auto& [authorization, status] : refusals) {
    const Result result = Scrape(sandbox, server, authorization);
    EXPECT_EQ(result.err, status);
    EXPECT_THAT(result.out, Not(HasSubstr("tuner_")));
  }
  EXPECT_EQ(Scrape(sandbox, server, Bearer(server, "viewer"), "http").err, "000");
  EXPECT_EQ(Samples(Scrape(sandbox, server, Bearer(server, "admin")).out)
                .at("tuner_refused_requests_total"),
            refusals.size());

  const Result open =
      sandbox.Start({"tuner-server", "--db", "other.db", "--metrics-listen", "127.0.0.1:0"})
          ->Wait();
  EXPECT_EQ(open.status, 2) << open;
}

TEST(Logs, AsJsonEachLineIsOneObject) {
  const Sandbox sandbox;
  SecuredServer server(sandbox, {"--log-format", "json"});
  const auto worker = server.StartAs("worker", {"tuner-worker", "--device", "none", "--log-format",
                                                "json", "--name", kAwkwardName});
  server.AwaitWorkers(1);
  // gRPC has something of its own to say about plain HTTP.
  sandbox.Start({"/usr/bin/curl", "--disable", "--noproxy", "*", server.address()})->Wait();
  AwaitLog(server.process(), "gRPC: ");
  server.Cluster({"revoke", "worker"});
  EXPECT_THAT(Messages(worker->Wait().err, "tuner-worker").back(),
              testing::MatchesRegex("critical: .*revoked"));
  server.process().Signal(SIGTERM);
  EXPECT_THAT(Messages(server.process().Wait().err, "tuner-server"),
              Contains(HasSubstr(fmt::format("info: worker {} connected", kAwkwardName))));

  const Result not_utf8 =
      sandbox.Start({"tuner-server", "--log-format", "json", "--db", "\xff/tuner.db"})->Wait();
  EXPECT_THAT(Messages(not_utf8.err, "tuner-server"), Contains(HasSubstr("does not exist")));
}

}  // namespace
}  // namespace tuner::test
