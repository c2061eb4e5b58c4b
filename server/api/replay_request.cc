#include "server/api/replay_request.h"

#include "server/jobs/lineage.h"
#include "server/search/replay.h"

namespace tuner {

v1::ReplayResponse ReplaySpace(const v1::ReplayRequest& request,
                               const std::function<bool()>& cancelled) {
  std::vector<History> priors;
  for (const v1::RecordedSpace& prior : request.priors()) priors.push_back(ToHistory(prior));
  const std::vector<uint32_t> rows = Replay(ToHistory(request.space()), priors,
                                            {.trials = request.trials(),
                                             .seed = request.seed(),
                                             .in_flight = request.in_flight(),
                                             .kind = ToPolicyKind(request.policy()),
                                             .stop = [&](uint32_t) { return cancelled(); }});
  v1::ReplayResponse response;
  response.mutable_rows()->Add(rows.begin(), rows.end());
  return response;
}

}  // namespace tuner
