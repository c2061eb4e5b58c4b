#include "client/commands.h"
#include "client/output_file.h"
#include "client/page/page.h"
#include "client/terminal.h"

namespace tuner {

int Report(const Options& options) {
  if (!options.output.empty()) CheckOutput(options.output, {options.location.database});
  const Session session(options.location, Storage::kExisting);
  const v1::JobStatus job = session->GetJob(*options.job);
  JobHistory history(job);
  session->ListTrials(job.id(), [&](const v1::TrialPage& page) {
    for (const v1::Trial& trial : page.trials()) history.Add(trial);
  });
  const std::string page = RenderPage(job, history, session.Command("rerun", job.id()));
  if (options.output.empty()) {
    Print(page);
  } else {
    SaveOutput(options.output, page);
  }
  return kExitSuccess;
}

}  // namespace tuner
