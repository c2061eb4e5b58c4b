#include "client/formats/problem_list.h"

#include <algorithm>
#include <cmath>

#include "client/formats/text.h"

namespace tuner {
namespace {

// All of their buffers are on the device at once.
constexpr size_t kMaxSharedProblems = 64;

// Sizes that only problems name go first, so that the job's others may use them. They keep the
// order of their first mention, which is that of an exported launcher's arguments.
v1::KernelJob WithOpenSizes(v1::KernelJob job, const std::vector<Field>& problems) {
  auto& sizes = *job.mutable_sizes();
  const int own = sizes.size();
  for (const Field& problem : problems) {
    for (const Field& entry : problem.Entries()) {
      if (entry.key() != "weight" &&
          std::ranges::count(sizes, entry.key(), &v1::KernelJob::Size::name) == 0) {
        sizes.Add()->set_name(entry.key());
      }
    }
  }
  std::rotate(sizes.pointer_begin(), sizes.pointer_begin() + own, sizes.pointer_end());
  return job;
}

v1::KernelJob WithSizes(v1::KernelJob job, const Field& problem) {
  job.set_weight(1);
  auto& sizes = *job.mutable_sizes();
  for (const Field& entry : problem.Entries()) {
    const auto size = std::ranges::find(sizes, entry.key(), &v1::KernelJob::Size::name);
    if (size == sizes.end()) {
      job.set_weight(ParseNumber<double>(entry.Text()).value_or(0));
      if (!(job.weight() > 0 && std::isfinite(job.weight())))
        entry.Fail("a weight is a number above 0");
      continue;
    }
    *size->mutable_value() = entry.Formula();
    job.set_name(fmt::format("{} {}={}", job.name(), entry.key(), entry.Text()));
  }
  for (const v1::KernelJob::Size& size : sizes) {
    if (!size.has_value())
      problem.Fail("this problem lacks \"{}\", which another has", size.name());
  }
  return job;
}

void AddWork(v1::KernelJob job, double weight, const std::string& where, v1::JobSpec& spec) {
  v1::Work& work = *spec.add_work();
  work.set_weight(weight);
  work.set_where(where);
  *work.mutable_kernel() = std::move(job);
}

}  // namespace

void AddProblems(const Field& root, const v1::KernelJob& job, v1::JobSpec& spec) {
  const auto list = root.Find("problems");
  const auto winner = root.Find("winner");
  if (!list) {
    if (winner) winner->Fail("\"winner\" needs a list of \"problems\"");
    return AddWork(job, 1, root.where(), spec);
  }
  const std::vector<Field> problems = list->Items();
  if (problems.empty()) list->Fail("\"problems\" is an empty list");
  const v1::KernelJob open = WithOpenSizes(job, problems);

  const bool is_shared = winner && winner->Choose<bool>({{"each", false}, {"shared", true}});
  if (!is_shared || problems.size() == 1) {
    for (const Field& problem : problems) {
      v1::KernelJob sized = WithSizes(open, problem);
      const double weight = sized.weight();
      sized.clear_weight();
      AddWork(std::move(sized), weight, problem.where(), spec);
    }
    return;
  }
  if (problems.size() > kMaxSharedProblems) {
    list->Fail("one winner is shared by at most {} problems", kMaxSharedProblems);
  }
  v1::KernelJob shared = WithSizes(open, problems.front());
  shared.set_name(job.name());
  for (size_t index = 1; index < problems.size(); ++index) {
    *shared.add_other_sizes() = WithSizes(open, problems[index]);
  }
  AddWork(std::move(shared), 1, root.where(), spec);
}

}  // namespace tuner
