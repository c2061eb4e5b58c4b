#include "common/rpc/channel.h"

#include <grpcpp/create_channel.h>
#include <sys/un.h>

namespace tuner {

fs::path SocketPath(const std::string& address) {
  constexpr std::string_view kScheme = "unix:";
  if (!address.starts_with(kScheme) || address == kScheme) {
    throw InputError(
        "\"{}\" is not of the form unix:PATH; TCP is refused, since it would let anyone who "
        "reaches the port run code on the workers",
        address);
  }
  fs::path path = fs::absolute(address.substr(kScheme.size())).lexically_normal();
  if (path.native().size() >= sizeof(sockaddr_un::sun_path)) {
    throw InputError("the socket path {} is longer than Linux's limit of {} bytes", path.string(),
                     sizeof(sockaddr_un::sun_path) - 1);
  }
  return path;
}

std::shared_ptr<grpc::Channel> Dial(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Otherwise a new channel inherits the back-off of an earlier one to the same address.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel("unix:" + SocketPath(address).string(),
                                   grpc::InsecureChannelCredentials(), arguments);
}

void CheckStatus(const grpc::Status& status) {
  switch (status.error_code()) {
    case grpc::StatusCode::OK:
      return;
    case grpc::StatusCode::INVALID_ARGUMENT:
    case grpc::StatusCode::NOT_FOUND:
      throw InputError("{}", status.error_message());
    case grpc::StatusCode::UNAVAILABLE:
      throw UnavailableError("{}", status.error_message());
    default:
      throw Error("{}", status.error_message());
  }
}

fs::path DatabaseLockPath(const fs::path& database) {
  return fs::weakly_canonical(fs::absolute(database)).concat(".lock");
}

}  // namespace tuner
