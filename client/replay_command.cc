#include "client/commands.h"
#include "client/formats/recorded_space.h"
#include "client/terminal.h"

namespace tuner {

int Replay(const Options& options) {
  SpaceFile file = ReadSpaceFile(options.input);
  v1::ReplayRequest request;
  *request.mutable_space() = std::move(file.space);
  for (const fs::path& prior : options.priors) *request.add_priors() = ReadSpaceFile(prior).space;
  request.set_trials(options.tuning.trials());
  request.set_seed(options.tuning.seed());
  request.set_policy(options.tuning.policy());
  request.set_in_flight(options.in_flight);

  const v1::ReplayResponse response =
      Session(options.location, Storage::kTemporary)->Replay(request);
  std::string text = PrintableLines(file.header);
  for (const uint32_t row : response.rows()) text += PrintableLines(file.rows.at(row));
  Print(text);
  return kExitSuccess;
}

}  // namespace tuner
