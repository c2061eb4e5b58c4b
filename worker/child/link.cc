#include "worker/child/link.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/files.h"
#include "worker/framing.h"

namespace tuner {
namespace {

void Receive(void* to, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(read(kChildDescriptor, static_cast<char*>(to) + done, bytes - done));
    // Not exit: a GPU runtime's destructors can hang or crash.
    if (got <= 0) _exit(0);
    done += got;
  }
}

}  // namespace

v1::ChildRequest ReceiveRequest() {
  FrameLength length = 0;
  Receive(&length, sizeof length);
  std::string bytes(length, '\0');
  Receive(bytes.data(), length);
  v1::ChildRequest request;
  if (!request.ParseFromString(bytes)) _exit(1);
  return request;
}

bool RequestArrivesWithin(std::chrono::seconds time) {
  pollfd link{.fd = kChildDescriptor, .events = POLLIN};
  return poll(&link, 1, static_cast<int>(std::chrono::milliseconds(time).count())) != 0;
}

void SendReply(const v1::ChildReply& reply) {
  WriteAll(kChildDescriptor, Frame(reply));
  if (reply.last()) _exit(0);
}

}  // namespace tuner
