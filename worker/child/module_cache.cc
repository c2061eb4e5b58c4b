#include "worker/child/module_cache.h"

#include <algorithm>

#include "common/data/steps.h"

namespace tuner {

bool ModuleCache::Serves(const v1::Lease& lease) {
  return lease.playoff().brief() || std::ranges::any_of(lease.programs(), HasManyModules);
}

Executor::Modules ModuleCache::Load(const v1::Lease& lease, const v1::Program& program,
                                    const v1::ChildRequest::Run::Binaries& binaries) {
  // What one program put in a module's variables, another must not find there.
  const bool shares = Serves(lease) && !HasStep(program, &v1::Step::has_symbol);
  Executor::Modules modules;
  for (const v1::Binary& binary : binaries.modules()) {
    const auto load = [&] {
      return std::make_shared<const Loaded>(Loaded{device_.Load(binary), binary.code().size()});
    };
    modules.push_back((shares ? cache_.Get(binary.SerializeAsString(), load) : load())->module);
  }
  return modules;
}

}  // namespace tuner
