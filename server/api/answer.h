#pragma once

#include <grpcpp/support/status.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/rpc/channel.h"

namespace tuner {

// Runs a call's handler, and turns what it throws into the status that CheckStatus turns back.
template <typename Handler>
grpc::Status Answer(const Handler& handler) {
  // A status travels percent-encoded in a header, and gRPC drops headers above 8 KiB.
  const auto brief = [](const std::exception& error) {
    return Excerpt(std::string_view(error.what()).substr(0, 2000));
  };
  try {
    handler();
    return grpc::Status::OK;
  } catch (const InputError& error) {
    return {grpc::StatusCode::INVALID_ARGUMENT, brief(error)};
  } catch (const RefusedError& error) {
    return {grpc::StatusCode::PERMISSION_DENIED, brief(error)};
  } catch (const std::exception& error) {
    return {grpc::StatusCode::INTERNAL, brief(error)};
  }
}

}  // namespace tuner
