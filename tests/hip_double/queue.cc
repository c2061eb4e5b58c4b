#include "tests/hip_double/queue.h"

#include <array>
#include <chrono>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <ctime>
#include <thread>
#include <utility>

#include "tests/hip_double/endings.h"

namespace hip_double {
namespace {

constexpr std::array kSignals = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE};

// A fault that the process survives abandons the commands and their fibers.
sigjmp_buf abandon;

double ProcessorMicroseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return 1e6 * time.tv_sec + 1e-3 * time.tv_nsec;
}

// Handles the signals of a faulting kernel while it exists, leaving the host's own crashes alone.
class FaultHandlers {
 public:
  explicit FaultHandlers(void (*handler)(int, siginfo_t*, void*)) {
    // The fault may be that a fiber has used up its stack.
    static std::array<char, 256 << 10> memory;
    const stack_t stack{.ss_sp = memory.data(), .ss_size = memory.size()};
    sigaltstack(&stack, &stack_before_);
    struct sigaction action {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &before_[i]);
  }
  ~FaultHandlers() {
    for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &before_[i], nullptr);
    sigaltstack(&stack_before_, nullptr);
  }

 private:
  stack_t stack_before_{};
  std::array<struct sigaction, kSignals.size()> before_{};
};

}  // namespace

Queue& Queue::Get() {
  static Queue queue;
  return queue;
}

hipError_t Queue::Push(std::function<void()> command) {
  if (error_ == hipSuccess) (capture ? *capture : pending_).push_back(std::move(command));
  return error_;
}

hipError_t Queue::Drain() {
  if (capture) return hipErrorStreamCaptureUnsupported;
  if (pending_.empty()) return error_;
  const Commands commands = std::exchange(pending_, {});
  const FaultHandlers handlers([](int signal, siginfo_t* info, void*) {
    const bool memory = signal == SIGSEGV || signal == SIGBUS;
    Get().Fail(memory ? HIP_DOUBLE_MEMORY_FAULT : HIP_DOUBLE_EXCEPTION, info->si_addr);
  });
  if (sigsetjmp(abandon, 1) != 0) return error_;
  for (const auto& command : commands) command();
  return error_;
}

void Queue::Run(const Dispatch& dispatch) {
  if (const auto ending = Mark("broken", gpu, HIP_DOUBLE_GPU_HANG)) Fail(*ending, nullptr);
  Spend(Setting("LAUNCH_US", 0) + 1000 * Mark("slow", gpu, 1000).value_or(0));

  Context& context = *dispatch.kernel->context;
  context.end = [](int ending) {
    if (ending != HIP_DOUBLE_NO_ENDING) Get().Fail(ending, nullptr);
  };
  context.spend = [](double microseconds) { Get().Spend(microseconds); };
  context.nanoseconds = []() -> long long {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
  const double start = ProcessorMicroseconds();
  RunGrid(dispatch);
  microseconds_ += ProcessorMicroseconds() - start;
}

void Queue::Copy(void* to, const void* from, size_t bytes) {
  const double start = ProcessorMicroseconds();
  std::memmove(to, from, bytes);
  microseconds_ += ProcessorMicroseconds() - start;
}

void Queue::RunOnHost(const std::function<void()>& work, double microseconds, int ending) {
  if (const auto broken = Mark("broken", gpu, HIP_DOUBLE_GPU_HANG)) Fail(*broken, nullptr);
  if (ending != HIP_DOUBLE_NO_ENDING) Fail(ending, nullptr);
  work();
  microseconds_ += microseconds;
}

void Queue::Spend(double microseconds) {
  std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(microseconds));
  microseconds_ += microseconds;
}

void Queue::Fail(int ending, const void* address) {
  error_ = End(ending, gpu, address);
  siglongjmp(abandon, 1);
}

}  // namespace hip_double

// For the doubles of the libraries.
extern "C" __attribute__((visibility("default"))) hipError_t hip_double_queue(
    const std::function<void()>& work, double microseconds, int ending) {
  using hip_double::Queue;
  return Queue::Get().Push([=] { Queue::Get().RunOnHost(work, microseconds, ending); });
}
