#include "server/api/compile.h"

#include <future>
#include <memory>

#include "common/data/names.h"
#include "common/device/profiles.h"
#include "server/jobs/placement.h"
#include "server/tasks/work.h"

namespace tuner {
namespace {

v1::DeviceProfile TargetIn(const Fleet& fleet, const v1::JobSpec& job, const std::string& name) {
  if (name.empty()) {
    const Demands demands(job);
    const auto device =
        fleet.BestDevice([&](const v1::DeviceInfo& info) { return demands.AreMetBy(info); });
    if (!device)
      throw InputError("no worker has a device that runs this job; name a chip with --target");
    return device->profile();
  }
  v1::DeviceProfile target = BuiltInProfile(name);
  if (!RunsOn(job, target.backend())) {
    throw InputError("OpenCL compiles only for a device that is present, so leave out --target");
  }
  if (!fleet.Compiles(target)) {
    std::string notes;
    for (const v1::WorkerStatus& worker : fleet.Describe()) {
      for (const std::string& note : worker.notes()) {
        if (note.starts_with(Name(target.backend()))) notes = "; " + note;
      }
    }
    throw InputError("no worker has a compiler for {}{}", name, notes);
  }
  return target;
}

}  // namespace

v1::DeviceProfile FindTarget(Engine& engine, const v1::JobSpec& job, const std::string& name) {
  return engine.Call([&] { return TargetIn(engine.dispatcher().fleet(), job, name); });
}

std::vector<v1::LeaseResult> CompileAll(Engine& engine, const v1::Lease::Compile& how,
                                        const std::vector<v1::Program>& programs,
                                        const std::function<bool()>& cancelled) {
  std::vector<std::future<v1::LeaseResult>> futures;
  for (const v1::Program& program : programs) {
    v1::Lease lease;
    *lease.mutable_compile() = how;
    *lease.add_programs() = program;
    const auto promise = std::make_shared<std::promise<v1::LeaseResult>>();
    futures.push_back(promise->get_future());
    engine.Post([&engine, lease = std::move(lease), promise] {
      engine.dispatcher().Compile(lease,
                                  [promise](const auto& result) { promise->set_value(result); });
    });
  }
  std::vector<v1::LeaseResult> results;
  for (std::future<v1::LeaseResult>& future : futures) {
    while (future.wait_for(Seconds(0.1)) != std::future_status::ready) {
      if (cancelled()) throw Error("cancelled");
    }
    const v1::LeaseResult& result = results.emplace_back(future.get());
    if (result.has_declined()) throw Error("{}", result.declined().reason());
  }
  return results;
}

}  // namespace tuner
