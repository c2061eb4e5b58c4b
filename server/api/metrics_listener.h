#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/rpc/address.h"
#include "server/api/access.h"

namespace tuner {

// Answers GET /metrics over HTTPS to those whom `access` admits, until it is destroyed. It calls
// `render` on a thread of its own.
class MetricsListener {
 public:
  MetricsListener(const TcpAddress& address, Access& access, std::function<std::string()> render);
  ~MetricsListener();

 private:
  // Keeps Beast's headers in one file.
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace tuner
