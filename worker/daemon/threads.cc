#include "worker/daemon/threads.h"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

namespace tuner {

class ThreadPool::Pool : public boost::asio::thread_pool {
 public:
  using thread_pool::thread_pool;
};

ThreadPool::ThreadPool(size_t threads) : pool_(std::make_unique<Pool>(threads)) {}
ThreadPool::~ThreadPool() = default;

void ThreadPool::Post(std::function<void()> work) {
  boost::asio::post(pool_->get_executor(), std::move(work));
}

}  // namespace tuner
