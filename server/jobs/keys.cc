#include "server/jobs/keys.h"

#include "common/base/hash.h"
#include "common/base/version.h"
#include "common/data/names.h"
#include "server/jobs/placement.h"
#include "server/tasks/work.h"

namespace tuner {
namespace {

std::string RivalsOf(const v1::JobOptions& options) {
  return options.rivals() == v1::JobOptions::RIVALS_ALL
             ? ""
             : v1::JobOptions::Rivals_Name(options.rivals());
}

}  // namespace

std::string SearchKey(const Entrants& entrants, const v1::Program& own_default,
                      const v1::DeviceInfo& device, const v1::JobOptions& options,
                      const std::string& variant) {
  std::string values;
  if (const auto& space = entrants.task().family.space) {
    for (const Parameter& parameter : space->parameters()) {
      for (const Value& value : parameter.values) values += ToString(value) + ",";
    }
  }
  v1::Problem problem = entrants.task().problem;
  problem.clear_seed();
  std::string parts;
  for (const std::string& part :
       {Identity(entrants.work()), problem.SerializeAsString(), own_default.SerializeAsString(),
        values, device.profile().SerializeAsString(), device.toolchain(), std::string(kVersion),
        std::to_string(options.launch_timeout_seconds())}) {
    parts += Hash(part);
  }
  // What follows adds nothing where it does not apply, so that stored searches keep their keys.
  for (const v1::Library& library : entrants.libraries())
    parts += Hash(library.SerializeAsString());
  for (const auto& listed : entrants.work().only()) parts += Hash(listed.SerializeAsString());
  if (CompilesOffline(entrants.work())) parts += Hash(device.offline_compiler());
  return Hash(parts + variant);
}

std::string WinnerIdentity(const v1::Work& work, const v1::DeviceProfile& device,
                           const v1::JobOptions& options) {
  return Hash(Identity(work) + Hash(device.SerializeAsString()) + Name(options.timing()) +
              RivalsOf(options));
}

}  // namespace tuner
