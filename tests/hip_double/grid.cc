#include "tests/hip_double/grid.h"

#include <sys/mman.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <cstring>

namespace hip_double {
namespace {

using boost::context::fiber;

constexpr size_t kMaxThreads = 1024;
// Twice the most scratch memory that a kernel may have.
constexpr size_t kStackBytes = 256 << 10;

// Lends a fiber the stack of the first thread that it runs.
struct Stack {
  boost::context::stack_context allocate() const {
    static char* const stacks =
        static_cast<char*>(mmap(nullptr, kMaxThreads * kStackBytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0));
    // Staggered, or the tops of all stacks would compete for the same lines of the cache.
    const size_t size = kStackBytes - thread % 64 * 256;
    return {size, stacks + thread * kStackBytes + size};
  }
  void deallocate(boost::context::stack_context&) const {}

  size_t thread;
};

// A fiber runs one thread after another until one has to wait, and only then is a new one made. So
// a kernel without barriers costs one fiber a wave.
class Scheduler {
 public:
  explicit Scheduler(const Dispatch& dispatch)
      : dispatch_(dispatch), kernel_(*dispatch.kernel), context_(*kernel_.context) {
    for (const auto& argument : dispatch.arguments) {
      arguments_.push_back(const_cast<max_align_t*>(argument.data()));
    }
    for (unsigned z = 0; z < dispatch.block.z; ++z) {
      for (unsigned y = 0; y < dispatch.block.y; ++y) {
        for (unsigned x = 0; x < dispatch.block.x; ++x) threads_.push_back({{x, y, z}});
      }
    }
  }

  void RunBlock(Index block) {
    context_.block = block;
    // Real shared memory starts with what the last block left. This reads as NaN.
    for (const std::span<char>& array : kernel_.shared) std::ranges::fill(array, '\xff');
    std::ranges::fill(kernel_.dynamic_shared.first(dispatch_.shared_bytes), '\xff');
    started_ = 0;
    do {
      for (size_t first = 0; first < threads_.size(); first += kernel_.wave_size) RunWave(first);
    } while (waiting_ != 0);
  }

  void Barrier() { Wait(); }

  const Gathered* Gather(const void* data, unsigned bytes) {
    std::memcpy(arriving_->slots[context_.lane], data, bytes);
    arriving_->active |= 1ULL << context_.lane;
    Wait();
    return gathered_;
  }

 private:
  struct Thread {
    Index index;
    // Empty unless it waits.
    fiber rest;
  };

  // Until each of its threads has ended or is at the block's barrier.
  void RunWave(size_t first) {
    wave_end_ = std::min(first + kernel_.wave_size, threads_.size());
    if (started_ >= wave_end_) Resume(first, ~0ULL);
    while (started_ < wave_end_) {
      Enter(fiber(std::allocator_arg, Stack{started_}, [this](fiber&& scheduler) {
        scheduler_ = std::move(scheduler);
        while (started_ < wave_end_) {
          Select(started_++);
          kernel_.entry.call(arguments_.data());
        }
        return std::move(scheduler_);
      }));
    }
    while (arriving_->active != 0) {
      std::swap(arriving_, gathered_);
      arriving_->active = 0;
      Resume(first, gathered_->active);
    }
  }

  void Resume(size_t first, unsigned long long lanes) {
    for (size_t thread = first; thread < wave_end_; ++thread) {
      if (!threads_[thread].rest || (lanes >> (thread - first) & 1) == 0) continue;
      Select(thread);
      --waiting_;
      Enter(std::move(threads_[thread].rest));
    }
  }

  void Select(size_t thread) {
    current_ = thread;
    context_.thread = threads_[thread].index;
    context_.lane = thread & (kernel_.wave_size - 1);
  }

  void Enter(fiber next) {
    fiber rest = std::move(next).resume();
    if (rest) ++waiting_;
    threads_[current_].rest = std::move(rest);
  }

  void Wait() { scheduler_ = std::move(scheduler_).resume(); }

  const Dispatch& dispatch_;
  const HostKernel& kernel_;
  Context& context_;
  std::vector<void*> arguments_;
  std::vector<Thread> threads_;
  fiber scheduler_;
  size_t current_ = 0;
  size_t started_ = 0;
  size_t waiting_ = 0;
  size_t wave_end_ = 0;
  Gathered buffers_[2] = {};
  Gathered* arriving_ = &buffers_[0];
  Gathered* gathered_ = &buffers_[1];
};

Scheduler* running = nullptr;

}  // namespace

void RunGrid(const Dispatch& dispatch) {
  Scheduler scheduler(dispatch);
  running = &scheduler;
  Context& context = *dispatch.kernel->context;
  context.block_size = dispatch.block;
  context.grid_size = dispatch.grid;
  context.barrier = [] { running->Barrier(); };
  context.gather = [](const void* data, unsigned bytes) { return running->Gather(data, bytes); };
  for (unsigned z = 0; z < dispatch.grid.z; ++z) {
    for (unsigned y = 0; y < dispatch.grid.y; ++y) {
      for (unsigned x = 0; x < dispatch.grid.x; ++x) scheduler.RunBlock({x, y, z});
    }
  }
  running = nullptr;
}

}  // namespace hip_double
