#include "worker/daemon/compilers.h"

#include <regex>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/stopwatch.h"
#include "worker/daemon/endings.h"

namespace tuner {
namespace {

// Compilers leak.
constexpr int kCompilesPerChild = 400;

std::string Key(const v1::Module& module, const v1::DeviceProfile& target, bool with_assembly) {
  return Hash(Hash(module.SerializeAsString()) + target.SerializeAsString()) +
         (with_assembly ? "s" : "");
}

Compiled Failed(v1::Outcome outcome, const std::string& detail) {
  Compiled compiled;
  compiled.failed.emplace().set_outcome(outcome);
  compiled.failed->set_detail(detail);
  return compiled;
}

// A compiler that cannot write its files fails like one given bad code, and then tidies them away.
void CheckRoom(const fs::path& scratch) {
  constexpr size_t kRoomBytes = 16 << 20;
  WriteFile(scratch / "room", std::string(kRoomBytes, '\0'));
  fs::remove(scratch / "room");
}

// Whether it points at a line or at a kernel, and not at a file that could not be written.
bool BlamesTheSource(const v1::ChildReply::Rejected& rejected) {
  static const std::regex kPlace(R"(\w:\d+:\d+: |\w\(\d+\): |has no kernel named)");
  static const std::regex kHost("No space left|quota exceeded|Cannot allocate memory|Killed");
  return rejected.over_limit() ||
         (std::regex_search(rejected.log(), kPlace) && !std::regex_search(rejected.log(), kHost));
}

}  // namespace

Compilers::Compilers(Scratch& scratch, int count, double timeout_seconds)
    : scratch_(scratch), timeout_seconds_(timeout_seconds), threads_(count) {}

std::shared_ptr<const Compiled> Compilers::Compile(const v1::Module& module,
                                                   const v1::DeviceProfile& target,
                                                   bool with_assembly) {
  const std::string key = Key(module, target, with_assembly);
  std::shared_ptr<const Compiled> result = cache_.Get(key, [&] {
    const Scratch::Pin tree = scratch_.Tree(module.source());
    v1::ChildRequest request;
    *request.mutable_compile()->mutable_module() = module;
    *request.mutable_compile()->mutable_target() = target;
    request.mutable_compile()->set_assembly(with_assembly);
    request.mutable_compile()->set_root(tree->path());
    return threads_.Run([&] {
      const Stopwatch stopwatch;
      auto compiled = std::make_shared<Compiled>(CompileInChild(request));
      compiled->seconds = stopwatch.seconds();
      return compiled;
    });
  });
  if (result->failed) {
    // A crash or a hang may not happen again.
    result = std::make_shared<Compiled>(*result);
    cache_.Drop(key);
  }
  return result;
}

void Compilers::Forget(const v1::Module& module, const v1::DeviceProfile& target) {
  cache_.Drop(Key(module, target, false));
}

Answer Compilers::Execute(const v1::ChildRequest& request, const fs::path& directory,
                          const std::atomic<bool>& revoked) {
  return threads_.Run([&] {
    Answer answer = Child(scratch_, directory).Call(request, timeout_seconds_, &revoked);
    if (answer.status != 0) CheckRoom(scratch_.children_directory());
    return answer;
  });
}

Answer Compilers::Ask(const v1::ChildRequest& request) {
  std::unique_ptr<Child> child;
  const v1::Backend backend = request.compile().target().backend();
  if (const std::lock_guard lock(mutex_); !idle_[backend].empty()) {
    child = std::move(idle_[backend].back());
    idle_[backend].pop_back();
  }
  if (!child || !child->usable()) child = std::make_unique<Child>(scratch_);
  Answer answer = child->Call(request, timeout_seconds_);
  if (child->usable() && child->requests() < kCompilesPerChild) {
    const std::lock_guard lock(mutex_);
    idle_[backend].push_back(std::move(child));
  }
  return answer;
}

Compiled Compilers::CompileInChild(const v1::ChildRequest& request) {
  Answer answer = Ask(request);
  // The disk may have been full a moment ago, or the child killed from outside.
  const bool may_be_the_host =
      answer.reply ? !answer.reply->has_binary() && !BlamesTheSource(answer.reply->rejected())
                   : answer.status.has_value();
  if (may_be_the_host) {
    CheckRoom(scratch_.children_directory());
    answer = Ask(request);
  }
  if (answer.reply && answer.reply->has_binary()) {
    return {.binary = std::move(*answer.reply->mutable_binary())};
  }
  CheckRoom(scratch_.children_directory());
  if (answer.reply && answer.reply->has_rejected()) {
    const v1::ChildReply::Rejected& rejected = answer.reply->rejected();
    return Failed(rejected.over_limit() ? v1::OUTCOME_OVER_LIMIT : v1::OUTCOME_COMPILE_ERROR,
                  rejected.log());
  }
  const Ending ending = Classify(answer, false);
  if (answer.reply) throw Error("cannot compile: {}", ending.detail);
  const bool hung = ending.outcome == v1::OUTCOME_TIMEOUT;
  return Failed(v1::OUTCOME_COMPILE_ERROR,
                (hung ? "the compiler hung: " : "the compiler crashed: ") + ending.detail);
}

}  // namespace tuner
