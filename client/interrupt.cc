#include "client/interrupt.h"

#include <semaphore.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

namespace tuner {
namespace {

// Posting a semaphore is one of the few things that a signal handler may do.
sem_t signalled;

void Handle(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, handler);
}

std::stop_token CatchSignals() {
  std::stop_source source;
  sem_init(&signalled, 0, 0);
  Handle([](int) { sem_post(&signalled); });
  std::thread([source]() mutable {
    TEMP_FAILURE_RETRY(sem_wait(&signalled));
    source.request_stop();
    // timeout(1) signals the process and then its group, which is still one request.
    std::this_thread::sleep_for(std::chrono::seconds(1));
    Handle(SIG_DFL);
  }).detach();
  return source.get_token();
}

}  // namespace

std::stop_token Interrupts() {
  static const std::stop_token token = CatchSignals();
  return token;
}

void Sleep(std::chrono::milliseconds duration) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, Interrupts(), duration, [] { return false; });
  if (Interrupts().stop_requested()) throw Interrupted();
}

}  // namespace tuner
