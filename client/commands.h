#pragma once

#include "client/command.h"

namespace tuner {

// Each is a command of docs/commands.md, and returns its exit status.
int Tune(const Options& options);
int Submit(const Options& options);
int Watch(const Options& options);
int Resume(const Options& options);
int Cancel(const Options& options);

int ListJobs(const Options& options);
int ListTrials(const Options& options);
int ListBest(const Options& options);
int ListWorkers(const Options& options);

int Verify(const Options& options);
int Rerun(const Options& options);
int Report(const Options& options);

int Join(const Options& options);
int Health(const Options& options);

int Init(const Options& options);
int Check(const Options& options);
int Doctor(const Options& options);
int Replay(const Options& options);

int Backup(const Options& options);
int Prune(const Options& options);

// Every command, in the order of --help.
Commands AllCommands(Options& options);

}  // namespace tuner
