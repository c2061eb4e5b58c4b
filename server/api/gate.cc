#include "server/api/gate.h"

#include <grpc/grpc.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/server_interceptor.h>
#include <spdlog/spdlog.h>

#include "common/rpc/address.h"
#include "common/rpc/channel.h"

namespace tuner {
namespace {

using Headers = std::multimap<grpc::string_ref, grpc::string_ref>;

// Empty unless there is exactly one.
std::string_view Header(const Headers& headers, const char* name) {
  if (headers.count(name) != 1) return {};
  const grpc::string_ref value = headers.find(name)->second;
  return {value.data(), value.size()};
}

bool IsOnUnixSocket(const grpc::ServerContextBase& context) {
  return IsUnixAddress(context.peer());
}

class Doorman final : public grpc::AuthMetadataProcessor {
 public:
  explicit Doorman(Access& access) : access_(access) {}

  // Otherwise gRPC would start a thread for each stranger's call that finds the others busy.
  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& headers, grpc::AuthContext*, OutputMetadata*,
                       OutputMetadata*) override {
    return access_.Admit(Header(headers, "authorization"), Header(headers, ":path"));
  }

 private:
  Access& access_;
};

}  // namespace

// gRPC makes one for each call. It may outlive the call's ServerContext, so it holds the call
// itself.
class Gate::OpenCall final : public grpc::experimental::Interceptor {
 public:
  OpenCall(Gate& gate, grpc::experimental::ServerRpcInfo& info) : gate_(gate), info_(info) {}

  ~OpenCall() override {
    if (call_ == nullptr) return;
    {
      const std::lock_guard lock(gate_.mutex_);
      gate_.open_calls_.erase(this);
    }
    grpc_call_unref(call_);
  }

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            grpc::experimental::InterceptionHookPoints::POST_RECV_INITIAL_METADATA) &&
        !IsOnUnixSocket(*info_.server_context())) {
      authorization_ = Header(*batch->GetRecvInitialMetadata(), "authorization");
      path_ = info_.method();
      call_ = info_.server_context()->c_call();
      grpc_call_ref(call_);
      const std::lock_guard lock(gate_.mutex_);
      gate_.open_calls_.insert(this);
    }
    batch->Proceed();
  }

  grpc::Status Decide() const { return gate_.access_.Decide(authorization_, path_); }
  grpc_call* call() const { return call_; }

 private:
  Gate& gate_;
  grpc::experimental::ServerRpcInfo& info_;
  std::string authorization_;
  std::string path_;
  grpc_call* call_ = nullptr;
};

class Gate::Tracker final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit Tracker(Gate& gate) : gate_(gate) {}

  grpc::experimental::Interceptor* CreateServerInterceptor(
      grpc::experimental::ServerRpcInfo* info) override {
    return new OpenCall(gate_, *info);
  }

 private:
  Gate& gate_;
};

void Gate::Listen(grpc::ServerBuilder& builder, const std::string& address, int* port) {
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs = {{.private_key = ReadFile(access_.cluster().server_key()),
                             .cert_chain = ReadFile(access_.cluster().server_certificate())}};
  const std::shared_ptr<grpc::ServerCredentials> credentials = grpc::SslServerCredentials(tls);
  credentials->SetAuthMetadataProcessor(std::make_shared<Doorman>(access_));
  builder.AddListeningPort(address, credentials, port);

  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> trackers;
  trackers.push_back(std::make_unique<Tracker>(*this));
  builder.experimental().SetInterceptorCreators(std::move(trackers));
}

void Gate::Review() {
  access_.Refresh();
  std::vector<std::pair<grpc_call*, grpc::Status>> refused;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(open_calls_, [&](const OpenCall* open) {
      grpc::Status status = open->Decide();
      if (status.ok()) return false;
      grpc_call_ref(open->call());
      refused.emplace_back(open->call(), std::move(status));
      return true;
    });
  }
  // Without the lock, since cancelling may destroy an OpenCall. TryCancel could not say why.
  for (const auto& [call, status] : refused) {
    spdlog::info("ended a call: {}", status.error_message());
    grpc_call_cancel_with_status(call, static_cast<grpc_status_code>(status.error_code()),
                                 status.error_message().c_str(), nullptr);
    grpc_call_unref(call);
  }
}

std::optional<Member> Gate::Caller(const grpc::ServerContextBase& context) const {
  if (IsOnUnixSocket(context)) return std::nullopt;
  std::optional<Member> member =
      access_.Identify(Header(context.client_metadata(), "authorization"));
  if (!member) throw Error("the credential is no longer one of this cluster's");
  return member;
}

}  // namespace tuner
