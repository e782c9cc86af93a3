// The typed programs of one piece of code. Each version serves one kind of loop and one kind of invariants, such as the
// closure that was passed in, and is specialised again as its feedback grows.
#pragma once

#include <array>
#include <atomic>

#include "engine/run/loop.h"
#include "engine/run/typed/program.h"

namespace sheaf::typed {

// What a specialiser is asked. It may look at the values of the step at hand, and evaluate the loop's invariants.
struct Request {
  Evaluator& evaluator;
  const Loop& loop;
  int64_t step;
  Feedback& feedback;
  bool may_observe;  // false for a version's last program
};

class Version {
 public:
  explicit Version(uint64_t signature) : signature_(signature) {}

  uint64_t signature() const { return signature_; }
  // Null if no executor can run this code. A program lasts as long as its version, since a thread may be running it.
  const TypedProgram* program() const { return program_.load(std::memory_order_acquire); }

  // A few failures are tolerated, and so is a small share of them. With `tolerated` at 0, none is.
  void record(int64_t steps, int64_t failures, int64_t tolerated);
  void note_learning() { has_learnt_.store(true, std::memory_order_relaxed); }
  bool is_stale() const {
    return has_learnt_.load(std::memory_order_relaxed) || fails_often_.load(std::memory_order_relaxed);
  }

 private:
  friend class Versions;

  uint64_t signature_;
  std::atomic<const TypedProgram*> program_{nullptr};
  std::atomic<int64_t> steps_{0};
  std::atomic<int64_t> failures_{0};
  std::atomic<bool> has_learnt_{true};
  std::atomic<bool> fails_often_{false};
  int builds_ = 0;
  int futile_builds_ = 0;
  Feedback feedback_;
  std::vector<std::unique_ptr<TypedProgram>> programs_;
};

class Versions {
 public:
  static constexpr int kMost = 8;
  static Versions& of(const Code& code);

  int size() const { return size_.load(std::memory_order_acquire); }
  Version& operator[](int index) const { return *versions_[index]; }
  // The version that last served, and so is the first to try.
  std::atomic<int> latest{0};

  // Both give false if they could not, since there is no room or the code is being specialised already.
  bool add(uint64_t signature);
  bool specialize(Version& version, Evaluator& evaluator, const Loop& loop, int64_t step);

 private:
  class Turn;

  std::array<std::unique_ptr<Version>, kMost> versions_;
  std::atomic<int> size_{0};
  std::atomic<bool> is_busy_{false};
};

}  // namespace sheaf::typed
