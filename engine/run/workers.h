// Shares independent work among threads. Each has an Evaluator of its own.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace sheaf {

class Evaluator;
class ThreadPool;
class Value;

int64_t clock_nanoseconds();

// Says how many of a loop's items to time next. A long loop times its first few alone, and trusts only the last of
// those: the others may have built an index that every worker would build again.
class Batches {
 public:
  Batches(int64_t items, bool is_cost_known)
      : untrusted_(items < 16 || is_cost_known ? 0 : 4), size_(is_cost_known ? 16 : 1) {}

  bool is_cost_trusted() const { return untrusted_ == 0; }
  int64_t next() {
    if (untrusted_ == 0) return std::exchange(size_, std::min<int64_t>(size_ * 4, 1 << 20));
    --untrusted_;
    return 1;
  }

 private:
  int untrusted_;
  int64_t size_;
};

// Workers' results wait until all are done. When they grow large, this sends the work back to one thread.
class HeldResults {
 public:
  void add(const Value& result);

 private:
  std::atomic<int64_t> elements_{0};
};

class Workers {
 public:
  explicit Workers(Evaluator& main);
  ~Workers();

  // Whether work of that length is worth sharing. Starting the threads is not, until enough such work has come up.
  bool worth_sharing(double nanoseconds);

  enum class Result : uint8_t { done, not_now, never };
  // Calls work(evaluator, begin, end) on pieces of [0, count). Unless it is done, the caller must do all of it itself.
  Result run(int64_t count, const std::function<void(Evaluator&, int64_t, int64_t)>& work);

 private:
  Evaluator& main_;
  double nanoseconds_seen_ = 0;
  std::unique_ptr<ThreadPool> pool_;
  std::vector<std::unique_ptr<Evaluator>> evaluators_;
};

}  // namespace sheaf
