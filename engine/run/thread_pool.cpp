// ThreadSanitizer cannot see the order that the oneTBB library keeps. So this file is never instrumented, and a mutex
// shows the sanitizer what comes before and after each member's work.
#include "engine/run/thread_pool.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <climits>
#include <mutex>

namespace sheaf {

struct ThreadPool::Arena {
  tbb::task_arena threads;
  std::mutex handover;
};

ThreadPool::ThreadPool(int wanted)
    : size_(std::min(wanted > 0 ? wanted : INT_MAX, tbb::info::default_concurrency())),
      arena_(new Arena{tbb::task_arena(size_), {}}) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::run(const std::function<void(int)>& work) {
  std::exception_ptr thrown;
  const auto hand_over = [&](const std::exception_ptr& failure) {
    const std::lock_guard lock(arena_->handover);
    if (!thrown) thrown = failure;
  };
  const auto take_part = [&](int member) {
    hand_over(nullptr);
    try {
      work(member);
    } catch (...) {
      hand_over(std::current_exception());
    }
    hand_over(nullptr);
  };
  hand_over(nullptr);
  arena_->threads.execute([&] { tbb::parallel_for(0, size_, take_part, tbb::simple_partitioner()); });
  hand_over(nullptr);
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace sheaf
