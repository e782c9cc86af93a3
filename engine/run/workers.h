// Shares independent work among threads, once timing shows it to be costly. The calls of a helper, the rows of a fill
// and single cells all go this one way. Each thread has an Evaluator of its own.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "engine/run/evaluator.h"

namespace sheaf {

class ThreadPool;

int64_t clock_nanoseconds();

// Items whose results do not depend on each other's.
class Job {
 public:
  // Does items in order, on the calling thread.
  virtual void run(int64_t begin, int64_t end) = 0;
  // Gives the results of items from `begin` on, and changes nothing else. It may leave some unevaluated, and may give
  // up by throwing NeedsMainThread. Those items are then run in order.
  virtual void run_apart(Evaluator& worker, int64_t begin, std::span<Evaluator::Outcome> results) = 0;
  virtual void keep(int64_t item, Evaluator::Outcome&& result) = 0;

  int64_t count = 0;
  float least_cost = 0;  // the nanoseconds that an item must take for threads to be of use
  // If not, all that workers have found is kept before any other item runs, since that item may make it outdated.
  bool is_ordered = true;
  int64_t most_timed_at_once = 1 << 16;
  int64_t most_shared_at_once = 1 << 14;

 protected:
  ~Job() = default;
};

// `cost` keeps the nanoseconds that an item took, for the next job of the same kind. It is negative if none can be
// shared.
void run_job(Evaluator& evaluator, Job& job, std::atomic<float>& cost);

class Workers {
 public:
  explicit Workers(Evaluator& main);
  ~Workers();

  // Whether work of that length is worth sharing. Starting the threads is not, until enough such work has come up.
  bool worth_sharing(double nanoseconds);

  enum class Result : uint8_t { done, given_up, never };
  // Either way, the items have been done when this returns.
  Result share(Job& job, int64_t begin, int64_t end);

 private:
  Evaluator& main_;
  double nanoseconds_seen_ = 0;
  std::unique_ptr<ThreadPool> pool_;
  std::vector<std::unique_ptr<Evaluator>> evaluators_;
};

}  // namespace sheaf
