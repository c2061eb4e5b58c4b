#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace tuner {

// A bounded, thread-safe cache of values that have a `bytes()`. Each is made once, however many
// threads ask at the same time. The least recently used go first, but never one that is in use.
template <typename Value>
class Cache {
 public:
  using Pointer = std::shared_ptr<const Value>;

  Cache(size_t max_entries, size_t max_bytes) : max_entries_(max_entries), max_bytes_(max_bytes) {}

  // If `make` throws, so does every call that waited for it, and nothing is kept.
  Pointer Get(const std::string& key, const std::function<Pointer()>& make) {
    std::unique_lock lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      if (found->second->value) return found->second->value;
      const std::shared_future<Pointer> pending = found->second->pending;
      lock.unlock();
      return pending.get();
    }
    std::promise<Pointer> promise;
    entries_.push_front({.key = key, .pending = promise.get_future().share()});
    const auto entry = index_[key] = entries_.begin();
    lock.unlock();

    Pointer value;
    try {
      value = make();
    } catch (...) {
      promise.set_exception(std::current_exception());
      lock.lock();
      Erase(entry);
      throw;
    }
    promise.set_value(value);
    lock.lock();
    *entry = {.key = key, .value = value};
    bytes_ += value->bytes();
    Trim();
    return value;
  }

  // Drops `key` unless it is in use.
  void Drop(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = index_.find(key);
    if (found != index_.end() && IsIdle(*found->second)) Erase(found->second);
  }

 private:
  struct Entry {
    std::string key;
    std::shared_future<Pointer> pending;
    Pointer value;
  };
  using Iterator = typename std::list<Entry>::iterator;

  static bool IsIdle(const Entry& entry) { return entry.value.use_count() == 1; }

  Iterator Erase(Iterator entry) {
    if (entry->value) bytes_ -= entry->value->bytes();
    index_.erase(entry->key);
    return entries_.erase(entry);
  }

  void Trim() {
    auto entry = entries_.end();
    while (entry != entries_.begin() && (entries_.size() > max_entries_ || bytes_ > max_bytes_)) {
      if (IsIdle(*--entry)) entry = Erase(entry);
    }
  }

  const size_t max_entries_;
  const size_t max_bytes_;

  // Guards all below.
  std::mutex mutex_;
  // The most recent first.
  std::list<Entry> entries_;
  std::unordered_map<std::string, Iterator> index_;
  size_t bytes_ = 0;
};

}  // namespace tuner
