#include "common/rpc/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "common/rpc/address.h"
#include "tuner/v1/health_service.grpc.pb.h"

namespace tuner {
namespace {

// gRPC reports a failed TLS handshake as it does an absent server. Only its words differ.
void CheckHandshake(const std::string& message) {
  if (message.find("is not in peer certificate") != std::string::npos) {
    throw RefusedError(
        "the server's certificate is not for the name that was dialled; add the name with "
        "\"tunectl cluster init --host\", and restart the server ({})",
        message);
  }
  if (message.find("certificate verify failed") != std::string::npos) {
    throw RefusedError(
        "the server has no valid certificate from the credential's CA: it belongs to another "
        "cluster, or this host's clock is wrong ({})",
        message);
  }
}

}  // namespace

std::shared_ptr<grpc::Channel> Dial(const Endpoint& server) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Otherwise a new channel inherits the back-off of an earlier one to the same address.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (IsUnixAddress(server.address)) {
    return grpc::CreateCustomChannel("unix:" + SocketPath(server.address).string(),
                                     grpc::InsecureChannelCredentials(), arguments);
  }

  if (!server.credential) throw InputError("{} needs a credential", server.address);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingIntervalMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Despite its name, this is how long one attempt to connect may take.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, kPingTimeoutMs);
  // A container may come back at another address.
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 2000);
  return grpc::CreateCustomChannel(
      "dns:///" + server.address,
      grpc::CompositeChannelCredentials(
          grpc::SslCredentials({.pem_root_certs = server.credential->ca}),
          grpc::AccessTokenCredentials(server.credential->token)),
      arguments);
}

void CheckStatus(const grpc::Status& status) {
  switch (status.error_code()) {
    case grpc::StatusCode::OK:
      return;
    case grpc::StatusCode::INVALID_ARGUMENT:
    case grpc::StatusCode::NOT_FOUND:
      throw InputError("{}", status.error_message());
    case grpc::StatusCode::UNAVAILABLE:
      CheckHandshake(status.error_message());
      throw UnavailableError("{}", status.error_message());
    case grpc::StatusCode::UNAUTHENTICATED:
    case grpc::StatusCode::PERMISSION_DENIED:
      throw RefusedError("the server refused: {}", status.error_message());
    default:
      throw Error("{}", status.error_message());
  }
}

void CheckHealth(const std::shared_ptr<grpc::Channel>& channel) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(5));
  grpc::health::v1::HealthCheckResponse response;
  const grpc::Status status =
      grpc::health::v1::Health::Stub(channel).Check(&context, {}, &response);
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED ||
      status.error_code() == grpc::StatusCode::CANCELLED) {
    throw UnavailableError("no answer came");
  }
  CheckStatus(status);
  if (response.status() != grpc::health::v1::HealthCheckResponse::SERVING) {
    throw UnavailableError("the server is stopping");
  }
}

fs::path DatabaseLockPath(const fs::path& database) {
  return fs::weakly_canonical(fs::absolute(database)).concat(".lock");
}

}  // namespace tuner
