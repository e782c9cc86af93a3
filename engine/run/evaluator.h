// The running state of evaluation on one thread.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "engine/builtin/context.h"
#include "engine/run/code.h"
#include "engine/run/memo.h"
#include "engine/run/observer.h"
#include "engine/run/stack.h"
#include "engine/run/table_cache.h"
#include "engine/value/error.h"

namespace sheaf {

class Workers;

namespace typed {
struct BlockMemory;
}

struct EvaluationSettings {
  bool optimize = true;
  int threads = 1;
  int max_depth = 0;
  int64_t max_steps = 0;  // counted only by code compiled to be watched
  Observer* observer = nullptr;
  const std::atomic<bool>* stop = nullptr;
  std::optional<double> now;
  uint64_t seed = 0;
};

// Thrown by a worker at what must happen in order: drawing a random number, or touching the grid's state.
// The work is then done again on one thread.
struct NeedsMainThread {
  bool always = false;
};

// Thrown at a call that must happen exactly once, by code that a typed program has called and may have to do again.
struct CannotRepeat {};

// Counts of what keeps a value from being remembered, or limits where it holds.
struct Effects {
  uint64_t own_cell = 0;  // an intersection, a dependency found while running, a limit
  uint64_t volatile_calls = 0;
  uint64_t clock_reads = 0;
};

// An error of the language itself, whose message no function's name should be put in front of.
inline Value failure(ErrorKind kind, std::string_view message) { return attributed(make_error(kind, message)); }

class Evaluator final : public Context {
 public:
  Evaluator(CellSource& cells, const Conventions& conventions);
  ~Evaluator() override;
  static Evaluator& of(Context& context) { return static_cast<Evaluator&>(context); }

  // Before each calculation. The clock is read once, when first asked.
  void start(const EvaluationSettings& settings);
  void forget();  // drops all caches and memos
  const EvaluationSettings& settings() const { return settings_; }

  struct Outcome {
    Value value;  // an owner
    bool offline = false;
  };
  enum class Want : uint8_t { values, reference };
  struct Site {
    Cell cell;
    bool in_cell = true;
    bool array_mode = false;
    Want want = Want::values;
  };
  // Evaluates a whole formula. May be called while another is in progress.
  Outcome evaluate(const Code& code, const Site& site);
  // What a formula gives for the value of its body: no range, lambda or array of one element.
  Value as_result(Value value);

  // Runs a lambda's or named function's body on slots that start with its arguments.
  Value call(const Code& code, Value* slots, const Closure* closure) {
    Frame frame{*this, slots, closure};
    if (state_.depth >= state_.depth_reached || stack_position() < stack_floor_ || stopped()) [[unlikely]] {
      return call_at_limit(code, frame);
    }
    return enter(code, frame);
  }

  // One value: a range is intersected in scalar mode, and otherwise the first element stands for all.
  Value to_scalar(const Value& value);
  // A one-cell range as its value, and a larger one as an array.
  Value dereference(Value value);

  bool set_array_mode(bool on) { return std::exchange(array_mode_, on); }
  // Once a formula has passed a limit its result is #ERROR!, and all that is left of it returns at once.
  enum class Limit : uint8_t { none, depth, steps, stack, range };
  static constexpr int64_t kMaxRangeCells = 200'000'000;  // up to the last filled row and column
  Value pass_limit(Limit limit);
  bool take_steps(int steps);  // false past the limit
  bool exhausted() const { return state_.limit_passed != Limit::none; }
  bool is_offline() const { return state_.offline; }

  // Set for the first row of a long fill, whose questions will be asked again and so deserve an index at once.
  bool starts_fill = false;

  const Effects& effects() const { return effects_; }
  void note_use_of_own_cell() { ++effects_.own_cell; }
  void note_volatile_call() { ++effects_.volatile_calls; }
  // Tells this evaluation of a formula from all others. No cell that it has read changes while it lasts.
  uint64_t evaluation() const { return state_.evaluation; }
  Value remembered(const MemoNode& node, Frame& frame) {
    return memos_.eval(node, frame, main_ ? &main_->memos_ : nullptr);
  }

  // A worker may read only finished cells, and changes nothing in the grid.
  bool is_worker() const { return is_worker_; }
  Workers* workers();  // null where work must stay on this thread
  // Makes this a worker that goes on from where `main` stands, and hands back what it met.
  void assist(const Evaluator& main, int member);
  void report_to(Evaluator& main);

  // Typed programs stand in for the tree, and so keep its state up to date through these.
  int depth() const { return state_.depth; }
  void set_depth(int depth) { state_.depth = depth; }
  uint64_t& draws() { return state_.draws; }
  int& row() { return here_.row; }
  struct Backoff {
    int64_t wait = 0;
    int64_t calls_left = 0;
  };
  Backoff& backoff() { return state_.backoff; }
  typed::BlockMemory& block_memory();
  class Detached;
  int speculations = 0;  // how many typed programs are in progress

  double now() override;
  double random() override;
  void poll() const override {
    if (stopped()) throw Interrupted{};
  }
  void note_offline() override {
    state_.offline = true;
    note_use_of_own_cell();
  }

 private:
  // All that belongs to one formula, and is set aside while it waits for another cell.
  struct FormulaState {
    int depth = 0;
    int depth_reached = 0;
    int64_t steps = 0;
    uint64_t draws = 0;
    Limit limit_passed = Limit::none;
    bool offline = false;
    bool is_shared = false;  // other threads are working on it too
    uint64_t evaluation = 0;
    Backoff backoff;
  };

  // Sets the formula in progress aside, for as long as another is evaluated.
  class SiteScope {
   public:
    SiteScope(Evaluator& evaluator, const Site& site);
    SiteScope(const SiteScope&) = delete;
    SiteScope& operator=(const SiteScope&) = delete;
    ~SiteScope();

   private:
    Evaluator& evaluator_;
    Site outer_;
    FormulaState state_;
    uintptr_t stack_floor_;
    int extra_stacks_;
  };

  bool stopped() const { return settings_.stop->load(std::memory_order_relaxed); }
  Value enter(const Code& code, Frame& frame) {
    ++state_.depth;
    Value result = code.body->eval(frame);
    --state_.depth;
    result.own();
    return result;
  }
  Value call_at_limit(const Code& code, Frame& frame);
  Value eval_with_room(const Code& code, Frame& frame);

  Value limit_error() const;

  std::shared_ptr<void> cached_for_tables(std::span<const Table> tables, Maker maker, uint64_t variant) override;
  std::shared_ptr<void> cached_for_text(std::string_view text, Maker maker) override;

  EvaluationSettings settings_;
  FormulaState state_;
  uintptr_t stack_floor_ = 0;  // 0 between formulas
  Effects effects_;
  uint64_t last_evaluation_ = 0;
  struct {
    uint64_t place = UINT64_MAX;  // which no cell has
    uint64_t seed = 0;
    uint64_t start = 0;
  } stream_;  // of the last random number
  int extra_stacks_ = 0;
  bool is_worker_ = false;
  const Evaluator* main_ = nullptr;  // that this one assists
  TableCache cache_;
  MemoStore memos_;
  std::unique_ptr<LargeStack> spare_stack_;
  std::unique_ptr<typed::BlockMemory> block_memory_;
  std::unique_ptr<Workers> workers_;
};

// While this lives the evaluator stands in a cell as a worker would, so that a typed program can do many rows of a fill
// before the grid hears of any.
class Evaluator::Detached {
 public:
  Detached(Evaluator& evaluator, Cell cell)
      : site_(evaluator, {cell}), evaluator_(evaluator), was_worker_(std::exchange(evaluator.is_worker_, true)) {}
  Detached(const Detached&) = delete;
  Detached& operator=(const Detached&) = delete;
  ~Detached() { evaluator_.is_worker_ = was_worker_; }

 private:
  SiteScope site_;
  Evaluator& evaluator_;
  bool was_worker_;
};

}  // namespace sheaf
