#include "worker/cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <random>
#include <thread>

namespace tuner {
namespace {

struct Counted {
  explicit Counted(std::atomic<int>& alive) : alive(alive) { ++alive; }
  ~Counted() { --alive; }
  size_t bytes() const { return 10; }

  std::atomic<int>& alive;
};

TEST(Cache, StaysWithinItsBoundsButKeepsWhatIsInUse) {
  std::atomic<int> alive = 0;
  Cache<Counted> cache(100, 50);
  const auto make = [&] { return std::make_shared<Counted>(alive); };
  const auto pinned = cache.Get("pinned", make);
  std::mt19937_64 rng(1);
  for (int step = 0; step < 1000; ++step) {
    cache.Get(std::to_string(rng() % 40), make);
    ASSERT_LE(alive, 5);
  }
  cache.Drop("pinned");
  EXPECT_EQ(cache.Get("pinned", make), pinned);
}

TEST(Cache, MakesAValueOnceForManyThreadsAndForgetsAFailure) {
  std::atomic<int> alive = 0;
  std::atomic<int> made = 0;
  Cache<Counted> cache(4, 1000);
  EXPECT_THROW(
      cache.Get("key", []() -> Cache<Counted>::Pointer { throw std::runtime_error("no"); }),
      std::runtime_error);
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      cache.Get("key", [&] {
        ++made;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        return std::make_shared<Counted>(alive);
      });
    });
  }
  threads.clear();
  EXPECT_EQ(made, 1);
}

}  // namespace
}  // namespace tuner
