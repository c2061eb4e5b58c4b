#include "client/exports/library_choices.h"

#include <algorithm>
#include <cstdio>

#include "client/formats/quoting.h"
#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// hipBLASLt's log has one name for both kinds of fp8, and gfx942 has only these.
void UseChipsTypes(BlasCall& call, const std::string& chip) {
  if (!chip.starts_with("gfx94")) return;
  for (auto* matrix : {&call.a, &call.b, &call.c, &call.d}) {
    if (matrix->type == v1::DATA_TYPE_F8_E4M3) matrix->type = v1::DATA_TYPE_F8_E4M3_FNUZ;
    if (matrix->type == v1::DATA_TYPE_F8_E5M2) matrix->type = v1::DATA_TYPE_F8_E5M2_FNUZ;
  }
}

// Whether it passed that task's playoff, no slower than the library's own choice.
bool HoldsFor(const v1::Configuration& config, const v1::TaskStatus& task) {
  const auto same = [&](const v1::Timed& timed) {
    return timed.config().family() == config.family() &&
           SolutionOf(timed.config()) == SolutionOf(config);
  };
  const v1::Timed* best = LibraryBest(task);
  return best != nullptr &&
         (same(*best) || std::ranges::any_of(task.finalists(), [&](const v1::Timed& timed) {
            return same(timed) && timed.time_us() <= task.baseline().time_us();
          }));
}

}  // namespace

std::map<std::string, Choice> ChooseSolutions(
    const ExportSource& source, Omissions& omissions,
    const std::function<std::optional<std::string>(const BlasCall&)>& key_of) {
  const std::string& chip = OnlyDevice(source).profile().arch();
  std::map<std::string, std::vector<Choice>> by_key;
  for (const v1::Record& record : source.tasks) {
    auto call = record.work().has_gemm() ? ToBlasCall(record.work().gemm()) : std::nullopt;
    if (call) UseChipsTypes(*call, chip);
    if (const auto key = call ? key_of(*call) : std::nullopt) {
      by_key[*key].push_back({&record, *call, LibraryBest(record.task())});
    } else {
      omissions.Add(record, "this format has no row for such work");
    }
  }
  std::map<std::string, Choice> chosen;
  for (auto& [key, choices] : by_key) {
    std::ranges::stable_sort(choices, std::greater(),
                             [](const Choice& choice) { return choice.record->work().weight(); });
    const auto shared = std::ranges::find_if(choices, [&all = choices](const Choice& choice) {
      return choice.timed != nullptr && std::ranges::all_of(all, [&](const Choice& other) {
               return HoldsFor(choice.timed->config(), other.record->task());
             });
    });
    if (shared != choices.end()) {
      chosen.emplace(key, *shared);
      continue;
    }
    for (const Choice& choice : choices) {
      omissions.Add(*choice.record, choice.timed == nullptr
                                        ? "no library has a verified result"
                                        : "it shares its row with another shape, and no solution "
                                          "was checked on both");
    }
  }
  return chosen;
}

std::string SolutionOf(const v1::Configuration& config) {
  const auto setting =
      std::ranges::find(config.settings(), "solution", &v1::Configuration::Setting::name);
  return ScalarText(setting->value());
}

int IndexOf(const v1::Configuration& config) {
  const auto index = ParseNumber<int>(SolutionOf(config));
  if (!index) throw InputError("\"{}\" is not a solution's index", SolutionOf(config));
  return *index;
}

std::string VersionOf(const v1::DeviceInfo& device, std::string_view library) {
  const auto found = std::ranges::find(device.libraries(), library, &v1::Library::name);
  return found == device.libraries().end() ? "" : found->version();
}

std::string RevisionOf(const std::string& version) {
  const size_t dash = version.find('-');
  return dash == std::string::npos ? "" : version.substr(dash + 1);
}

std::pair<int, int> ReleaseOf(const std::string& version) {
  std::pair<int, int> release;
  std::sscanf(version.c_str(), "%5d.%5d", &release.first, &release.second);
  return release;
}

}  // namespace tuner
