// The running state of evaluation on one thread.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "engine/builtin/context.h"
#include "engine/run/code.h"
#include "engine/run/observer.h"
#include "engine/run/stack.h"
#include "engine/run/table_cache.h"
#include "engine/value/error.h"

namespace sheaf {

class Workers;
struct Registers;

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

// Thrown on a worker thread by what must happen in order: drawing a random number, or touching the grid's state.
// The work is then done again on one thread.
struct NeedsMainThread {
  bool always = false;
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
  void forget();  // all that Context::cached holds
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
  uint64_t draws() const { return state_.draws; }
  // Counts what makes a value good for this cell alone: an intersection, a dependency found while running, a limit.
  uint64_t uses_of_own_cell() const { return uses_of_own_cell_; }
  void note_use_of_own_cell() { ++uses_of_own_cell_; }

  bool is_worker() const { return is_worker_; }
  Workers* workers();  // null where work must stay on this thread
  // Makes this a worker that goes on from where `main` stands, and hands back what it met.
  void assist(const Evaluator& main);
  void report_to(Evaluator& main);

  Registers& registers();

  double now() override;
  double random() override;
  void poll() const override {
    if (stopped()) throw Interrupted{};
  }
  void note_offline() override { state_.offline = true; }

 private:
  // All that belongs to one formula, and is set aside while it waits for another cell.
  struct FormulaState {
    int depth = 0;
    int depth_reached = 0;
    int64_t steps = 0;
    uint64_t draws = 0;
    Limit limit_passed = Limit::none;
    bool offline = false;
  };
  class SiteScope;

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
  uint64_t uses_of_own_cell_ = 0;
  int extra_stacks_ = 0;
  bool is_worker_ = false;
  TableCache cache_;
  std::unique_ptr<LargeStack> spare_stack_;
  std::unique_ptr<Registers> registers_;
  std::unique_ptr<Workers> workers_;
};

}  // namespace sheaf
