// How fast this host's cores can merely compile a finished job's candidates: no server, no worker,
// no device. It prints compiles a second.
//   compile_rate DATABASE JOB SAMPLES PROCESSES

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <limits>

#include "common/base/stopwatch.h"
#include "common/device/compiler.h"
#include "server/store/blob_store.h"
#include "server/store/store.h"
#include "server/tasks/formulas.h"
#include "server/tasks/work.h"

namespace tuner {
namespace {

// A random sample of the modules that the job's trials launched.
std::vector<v1::Module> SampleModules(Store& store, BlobStore& blobs, uint64_t job, size_t samples,
                                      const v1::DeviceProfile& device) {
  const v1::JobSpec spec = store.LoadSpec(job);
  std::map<std::string, Task> tasks;
  for (const v1::Work& work : spec.work()) {
    Task task = MakeTask(work, device, blobs);
    tasks[task.name] = std::move(task);
  }
  auto trials = store.JobTrials(job, 0, std::numeric_limits<int64_t>::max());
  std::shuffle(trials.begin(), trials.end(), Rng());
  trials.resize(std::min(trials.size(), samples));
  std::vector<v1::Module> modules;
  for (const Store::StoredTrial& stored : trials) {
    const Family& family = tasks.at(stored.trial.task()).family;
    const Config config = FindConfig(*family.space, stored.trial.config()).value();
    const v1::Program program = family.build(family.space->Values(config));
    modules.push_back(program.modules(static_cast<int>(program.steps(0).launch().module())));
  }
  return modules;
}

struct Shared {
  std::atomic<int> ready;
  std::atomic<size_t> next;
  // Summed over the processes, each from the common start to its own last compile, so that the
  // tail in which some are idle does not count against the rate.
  std::atomic<double> busy_seconds;
};

[[noreturn]] void Compile(const std::vector<v1::Module>& modules, const fs::path& root,
                          const v1::DeviceProfile& device, int processes, Shared& shared) {
  const auto compiler = OpenCompiler(device.backend());
  const auto compile = [&](const v1::Module& module) {
    try {
      compiler->Compile(module, root, device);
    } catch (const CompileError& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
  };
  compile(modules.front());
  for (++shared.ready; shared.ready < processes;) usleep(100);
  const Stopwatch stopwatch;
  for (size_t next; (next = shared.next++) < modules.size();) compile(modules[next]);
  shared.busy_seconds += stopwatch.seconds();
  _exit(0);
}

double Measure(const fs::path& database, uint64_t job, size_t samples, int processes) {
  Store store(database);
  BlobStore blobs(fs::path(database).concat(".blobs"));
  const v1::DeviceProfile device = store.LoadJob(job).tasks(0).device().profile();
  const std::vector<v1::Module> modules = SampleModules(store, blobs, job, samples, device);
  const TemporaryDirectory root;
  for (const v1::SourceTree::File& file : modules.at(0).source().files()) {
    fs::create_directories((root.path() / file.path()).parent_path());
    fs::copy_file(blobs.Path(file.content()), root.path() / file.path());
  }
  auto* shared =
      new (mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
          Shared();
  for (int process = 0; process < processes; ++process) {
    if (fork() == 0) Compile(modules, root.path(), device, processes, *shared);
  }
  for (int status = 0; wait(&status) > 0;) {
    if (status != 0) throw Error("a compiler died");
  }
  return static_cast<double>(modules.size()) * processes / shared->busy_seconds;
}

}  // namespace
}  // namespace tuner

int main(int argc, char** argv) {
  if (argc != 5) {
    fmt::print(stderr, "usage: compile_rate DATABASE JOB SAMPLES PROCESSES\n");
    return 2;
  }
  fmt::print("{}\n", tuner::Measure(argv[1], std::stoull(argv[2]), std::stoull(argv[3]),
                                    std::stoi(argv[4])));
}
