#include "server/jobs/model_maker.h"

#include <algorithm>
#include <chrono>

#include "common/base/hash.h"
#include "server/graph/model_program.h"
#include "server/graph/model_tasks.h"
#include "server/jobs/candidate.h"
#include "server/jobs/programs.h"
#include "server/tasks/formulas.h"
#include "server/tasks/work.h"

namespace tuner {
namespace {

bool IsUnderWay(const auto& future) {
  return future.valid() && future.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

// Its index among the choices, to which it is added if it is new.
uint32_t Choose(std::vector<v1::Timed>& choices, const v1::Timed& timed) {
  const auto bytes = [](const v1::Timed& one) { return one.config().SerializeAsString(); };
  const auto index = std::ranges::find(choices, bytes(timed), bytes) - choices.begin();
  choices.resize(std::max<size_t>(choices.size(), index + 1));
  choices[index] = timed;
  return index;
}

ModelChoices Make(const v1::Model& model, const std::vector<v1::Record>& parts,
                  const v1::DeviceProfile& device, BlobStore& blobs) {
  ModelChoices made;
  std::vector<std::vector<v1::Program>> programs;
  for (const v1::Record& part : parts) {
    const Task task = MakeTask(part.work(), device, blobs);
    std::vector<v1::Timed>& choices = made.choices.emplace_back(1);
    *choices.front().mutable_config() =
        ToConfiguration(task.family.name, *task.family.space, task.baseline);
    uint32_t& winner = made.winners.emplace_back();
    uint32_t& own_winner = made.own_winners.emplace_back();
    if (const v1::TaskStatus& result = part.task(); result.state() == v1::STATE_DONE) {
      // A brief playoff lists only its leaders, and the default may yet be what is kept.
      const v1::Timed& untuned =
          result.has_own_default() ? result.own_default() : result.baseline();
      if (untuned.has_config() && !IsOfLibrary(untuned.config())) Choose(choices, untuned);
      for (const v1::Timed& finalist : result.finalists()) Choose(choices, finalist);
      winner = Choose(choices, result.best());
      const v1::Timed& own = result.has_own_best() ? result.own_best() : result.best();
      if (!IsOfLibrary(own.config())) own_winner = Choose(choices, own);
    }
    std::vector<v1::Program>& built = programs.emplace_back();
    for (const v1::Timed& choice : choices) {
      built.push_back(ProgramOf(part.work(), device, choice.config(), task));
      made.variant = Hash(made.variant + choice.config().SerializeAsString());
    }
  }
  made.task = MakeModelTask(model, device, std::move(programs), blobs);
  for (const auto& [hash, content] : std::exchange(made.task.blobs, {})) blobs.Put(content);
  return made;
}

}  // namespace

ModelMaker::ModelMaker(const v1::Model& model, BlobStore& blobs)
    : model_(model),
      blobs_(blobs),
      evaluated_(std::async(std::launch::async, [&] { ModelProblem(model, blobs); })) {}

void ModelMaker::Start(std::vector<v1::Record> parts, const v1::DeviceProfile& device) {
  made_ = std::async(std::launch::async, [&model = model_, &blobs = blobs_, evaluated = evaluated_,
                                          parts = std::move(parts), device] {
    evaluated.get();
    return Make(model, parts, device, blobs);
  });
}

ModelChoices ModelMaker::Take() {
  try {
    return made_.get();
  } catch (const std::exception& error) {
    // Even a lack of memory costs only this task.
    throw InputError("{}", error.what());
  }
}

bool ModelMaker::is_busy() const { return IsUnderWay(evaluated_) || IsUnderWay(made_); }

}  // namespace tuner
