// tuner-server: owns jobs, search and the store, and leases trials to workers.

#include <CLI/CLI.hpp>

#include "common/base/version.h"
#include "common/rpc/daemon.h"
#include "common/rpc/log_option.h"
#include "server/api/server.h"

int main(int argc, char** argv) {
  tuner::ServerOptions options;
  std::string database;
  CLI::App app("Takes tuning jobs, leases their trials to workers and records the results.",
               "tuner-server");
  app.set_version_flag("--version", std::string(tuner::kVersion));
  app.footer("Examples:\n  tuner-server --listen unix:/run/tuner/socket --db tuner.db");
  app.add_option("--db", database, "The SQLite database, created if it is missing")->required();
  app.add_option("--listen", options.listen,
                 "unix:PATH or HOST:PORT; may be repeated. By default, a private socket")
      ->allow_extra_args(false);
  app.add_option("--cluster", options.cluster, "What \"tunectl cluster init\" made; TCP needs it");
  app.add_option("--metrics-listen", options.metrics_listen,
                 "HOST:PORT, at which to serve Prometheus metrics over HTTPS");
  tuner::LogFormat log_format = tuner::LogFormat::kText;
  tuner::AddLogFormatOption(app, log_format);
  app.add_flag("--local", options.local,
               "As tunectl runs it: start workers on demand, and exit with the last client");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  options.database = database;

  bool served = true;
  const int status = tuner::RunDaemon(log_format, [&] {
    served = tuner::Serve(options);
    if (!served && !options.local) throw tuner::Error("another server has {} open", database);
  });
  // Two tunectl commands raced to start a server, and this one's will attach to the other's.
  constexpr int kAlreadyServed = 3;
  return status == 0 && !served ? kAlreadyServed : status;
}
