#include "server/dispatch/engine.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

namespace tuner {

class Engine::Loop {
 public:
  boost::asio::io_context io;
  boost::asio::steady_timer timer{io};
  std::thread thread;
};

Engine::Engine(const fs::path& database)
    : database_(fs::weakly_canonical(fs::absolute(database))),
      store_(database),
      blobs_(fs::path(database_).concat(".blobs")),
      dispatcher_(store_, blobs_,
                  [this] {
                    const std::lock_guard lock(mutex_);
                    ++ended_jobs_;
                    job_ended_.notify_all();
                  }),
      loop_(std::make_unique<Loop>()) {
  ScheduleTick(true);
  loop_->thread = std::thread([this] {
    try {
      loop_->io.run();
    } catch (const std::exception& error) {
      Die(error);
    }
  });
}

Engine::~Engine() {
  Call([] {});
  loop_->io.stop();
  loop_->thread.join();
}

void Engine::Die(const std::exception& error) {
  spdlog::critical("the server stops, and keeps all that it has recorded: {}", error.what());
  _exit(1);
}

void Engine::ScheduleTick(bool at_once) {
  loop_->timer.expires_after(std::chrono::milliseconds(at_once ? 0 : 50));
  loop_->timer.async_wait([this](const boost::system::error_code&) {
    const bool has_more = dispatcher_.Tick();
    dispatcher_.Commit();
    ScheduleTick(has_more);
  });
}

void Engine::Post(std::function<void()> work) {
  boost::asio::post(loop_->io, [this, work = std::move(work)] {
    work();
    if (std::exchange(commit_queued_, true)) return;
    boost::asio::post(loop_->io, [this] {
      commit_queued_ = false;
      dispatcher_.Commit();
    });
  });
}

uint64_t Engine::AwaitJobEnd(uint64_t seen, double seconds) {
  std::unique_lock lock(mutex_);
  job_ended_.wait_for(lock, Seconds(seconds), [&] { return ended_jobs_ != seen; });
  return ended_jobs_;
}

}  // namespace tuner
