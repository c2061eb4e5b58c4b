// The client's side of export_service.proto.
#pragma once

#include <vector>

#include "client/formats/blobs.h"
#include "client/session.h"
#include "tuner/v1/export_service.pb.h"

namespace tuner {

// One answer for each item, whose `files` have moved to `sources`. That gets every built-in source,
// and a user's own where the credential may read blobs. Throws as Connection's calls do.
std::vector<v1::Built> BuildPrograms(Session& session, const v1::BuildRequest& request,
                                     Blobs& sources);

}  // namespace tuner
