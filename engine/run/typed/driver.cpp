#include "engine/run/typed/driver.h"

#include <climits>

#include "engine/run/scoped.h"
#include "engine/run/typed/blocks.h"
#include "engine/run/typed/native.h"
#include "engine/run/typed/streams.h"
#include "engine/run/typed/versions.h"

namespace sheaf::typed {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr int64_t kFewestSteps = 3;  // of a loop that repays the setup
constexpr int kLeastBlock = 8;
constexpr int kToleratedFailures = 8;

// All about a loop that its program takes for granted without a check of its own.
uint64_t signature_of(const Loop& loop, bool array_mode) {
  uint64_t signature = loop.format ? 0x10000 | loop.format->id() : 0;
  for (const Input& input : loop.inputs) {
    if (input.kind == Input::Kind::rows || input.kind == Input::Kind::columns) {
      const int length = input.kind == Input::Kind::rows ? input.size.columns : input.size.rows;
      signature = uint64_t(length <= kMaxUnrolled ? length : 0) << 1 | uint64_t{input.kind == Input::Kind::rows};
      signature = signature << 2 | 3;  // which no other input gives
    }
    signature = signature << 2 | (input.kind == Input::Kind::uniform ? 0 : input.source.is_range() ? 1 : 2);
  }
  return signature << 4 | uint64_t(loop.kind) << 1 | uint64_t{array_mode};
}

// Routines set the evaluator's mode and depth, and this sets them back.
class SavedPosition {
 public:
  explicit SavedPosition(Evaluator& evaluator)
      : evaluator_(evaluator), array_mode_(evaluator.in_array_mode()), depth_(evaluator.depth()) {}
  SavedPosition(const SavedPosition&) = delete;
  SavedPosition& operator=(const SavedPosition&) = delete;
  ~SavedPosition() {
    evaluator_.set_array_mode(array_mode_);
    evaluator_.set_depth(depth_);
  }

 private:
  Evaluator& evaluator_;
  bool array_mode_;
  int depth_;
};

}  // namespace

Driver::Driver(Evaluator& evaluator, const Loop& loop) : machine_(evaluator, loop) {
  const bool is_long_enough = loop.size.count() >= kFewestSteps || loop.kind == Loop::Kind::call;
  is_hot_ = loop.code.specializer && loop.inputs.size() <= kMaxArguments && loop.code.warm(loop.size.count()) &&
            is_long_enough;
}

Driver::Block Driver::next(int64_t first, int64_t end) {
  const Loop& loop = machine_.loop;
  Evaluator& evaluator = machine_.evaluator;
  evaluator.poll();
  const uint64_t draws = evaluator.draws();
  Block block;
  try {
    const Scoped speculating(evaluator.speculations, evaluator.speculations + 1);
    block = loop.kind == Loop::Kind::fill ? attempt_rows(first, end) : attempt(first, end);
  } catch (const CannotRepeat&) {
    evaluator.draws() = draws;
    loop.code.steps_until_hot.store(INT_MAX, kRelaxed);
    is_hot_ = false;
  }
  if (block.done > 0) {
    patience_ = 1;
  } else {
    block.by_tree = std::min(end - first, std::exchange(patience_, std::min<int64_t>(2 * patience_, 4 * kBlockSize)));
  }
  return block;
}

Driver::Block Driver::attempt_rows(int64_t first, int64_t end) {
  machine_.program = nullptr;  // cells may have changed since the last block, so it is set up again
  try {
    const Evaluator::Detached detached(machine_.evaluator, Range::of(machine_.loop.first_cell).at(int(first), 0));
    return attempt(first, end);
  } catch (const NeedsMainThread& need) {
    is_hot_ = !need.always;
    return {};
  }
}

Driver::Block Driver::attempt(int64_t first, int64_t end) {
  if (!choose_program(first)) return {};
  const SavedPosition saved(machine_.evaluator);
  const TypedProgram& program = *machine_.program;
  const int count = int(std::min<int64_t>(block_size_, end - first));
  const size_t room_for_each = 2 * size_t(std::min<int64_t>(kBlockSize, machine_.loop.size.count()));
  if (const size_t wanted = room_for_each * program.streams.size(); wanted > room_size_) {
    room_ = std::make_unique_for_overwrite<double[]>(room_size_ = wanted);
  }
  for (size_t i = 0; i < program.streams.size(); ++i) {
    machine_.streams[i] = fetch(program.streams[i], machine_.loop, first, count, machine_.evaluator.cells(),
                                program.has_routines, &room_[i * room_for_each]);
    if (!machine_.streams[i]) return {};
  }
  if (!load_state(first)) {
    version_->record(0, 1, kToleratedFailures);
    return {};
  }
  return execute(first, count, end);
}

Driver::Block Driver::execute(int64_t first, int count, int64_t end) {
  const TypedProgram& program = *machine_.program;
  const Loop& loop = machine_.loop;
  Evaluator& evaluator = machine_.evaluator;
  machine_.first = first;
  machine_.count = count;
  machine_.numbers = numbers_;
  if (program.runs_in_blocks) {
    const int failures = run_block(machine_, evaluator.block_memory());
    if (program.accumulation) {
      const int done = accumulate(machine_);
      store_state();
      version_->record(done, done < count, kToleratedFailures);
      evaluator.counters().add(Counter::block_elements, done);
      evaluator.counters().add(Counter::guard_failures, done < count);
      adapt_block_size(done, done < count);
      return {.done = done, .by_tree = done < count, .tag = program.output_tag};
    }
    version_->record(count - failures, failures, kToleratedFailures);
    evaluator.counters().add(Counter::block_elements, count - failures);
    evaluator.counters().add(Counter::guard_failures, failures);
    return {.done = count, .has_gaps = failures > 0, .tag = program.output_tag};
  }

  if (program.output_tag == 0 && loop.kind != Loop::Kind::reduce && values_.size() < size_t(count))
    values_.resize(count);
  machine_.values = values_.data();
  machine_.depth_left = evaluator.settings().max_depth - evaluator.depth();
  machine_.stack_floor = program.functions.size() > 1 ? stack_floor() : 0;
  machine_.stop = evaluator.settings().stop;
  machine_.draws = &evaluator.draws();
  machine_.draws_before_step = evaluator.draws();
  machine_.row = loop.kind == Loop::Kind::fill ? &evaluator.row() : nullptr;
  machine_.first_row = loop.first_cell.row + first;
  machine_.failed = nullptr;
  const int64_t reached = program.native->run(machine_);
  if (machine_.thrown) std::rethrow_exception(std::exchange(machine_.thrown, nullptr));
  store_state();

  const bool has_failed = reached < count;
  const int64_t done = reached == NativeCode::kStopped ? end - first : reached;
  evaluator.counters().add(Counter::native_elements, done);
  adapt_block_size(done, has_failed);
  if (has_failed) evaluator.draws() = machine_.draws_before_step;
  if (std::exchange(machine_.has_learnt, false)) {
    version_->note_learning();
  } else {
    if (machine_.failed) machine_.failed->fail();
    evaluator.counters().add(Counter::guard_failures, has_failed);
    version_->record(done, has_failed, loop.kind == Loop::Kind::call ? 0 : kToleratedFailures);
  }
  return {.done = done, .by_tree = has_failed, .tag = program.output_tag};
}

// What follows a failure is fetched again, so blocks shrink where failures are frequent.
void Driver::adapt_block_size(int64_t done, bool has_failed) {
  block_size_ = std::clamp(2 * int(has_failed ? done : block_size_), kLeastBlock, kBlockSize);
}

bool Driver::choose_program(int64_t step) {
  if (machine_.program && !version_->is_stale() && fits_accumulator(*machine_.program)) return true;
  machine_.program = nullptr;
  Evaluator& evaluator = machine_.evaluator;
  const Loop& loop = machine_.loop;
  const uint64_t signature = signature_of(loop, evaluator.in_array_mode());
  Versions& versions = Versions::of(loop.code);
  // The first step often differs from the others, as when a fold starts from 0 or a fill from a heading.
  const bool is_typical = step > 0 || !(loop.is_fold() || loop.kind == Loop::Kind::fill);

  Version* last_misfit = nullptr;
  Site* culprit = nullptr;
  Site* state_site = nullptr;
  const int size = versions.size();
  const int latest = versions.latest.load(kRelaxed);
  for (int tried = 0; tried < size; ++tried) {
    const int index = (latest + tried) % size;
    Version& version = versions[index];
    if (version.signature() != signature) continue;
    if (version.is_stale()) {
      const SavedPosition saved(evaluator);
      if (!is_typical || !versions.specialize(version, evaluator, loop, step)) return false;
    }
    const TypedProgram* program = version.program();
    if (!program) return is_hot_ = false;
    if (evaluator.depth() + program->step().depth > evaluator.settings().max_depth) return false;
    machine_.failed = nullptr;
    if (fits_accumulator(*program) && set_up(*program)) {
      if (tried > 0) versions.latest.store(index, kRelaxed);
      version_ = &version;
      return true;
    }
    if (evaluator.exhausted()) return false;
    last_misfit = &version;
    culprit = machine_.failed;
    state_site = program->state_site;
    if (culprit && culprit->is_fickle) break;
  }
  if (!is_typical || (last_misfit && !culprit && ++misfits_ < 3)) return false;
  if ((!culprit || !culprit->is_fickle) && versions.add(signature))
    return ++misfits_ < 2 * Versions::kMost && choose_program(step);
  // No further version can help, so the last that was tried must learn to assume less.
  if (last_misfit) {
    if (Site* site = culprit ? culprit : state_site) site->fail();
    last_misfit->record(0, 1, 0);
  }
  return false;
}

bool Driver::set_up(const TypedProgram& program) {
  Evaluator& evaluator = machine_.evaluator;
  const SavedPosition saved(evaluator);
  const uint64_t draws = evaluator.draws();
  machine_.held.clear();
  machine_.slots = slots_.emplace(program.slot_count).data();
  machine_.program = &program;
  machine_.depth_left = evaluator.settings().max_depth - evaluator.depth();
  machine_.first = machine_.index = 0;
  for (const Instruction& instruction : program.setup) {
    if (machine_.run(instruction)) continue;
    machine_.program = nullptr;
    evaluator.draws() = draws;
    if (machine_.thrown) std::rethrow_exception(std::exchange(machine_.thrown, nullptr));
    return false;
  }
  return true;
}

bool Driver::fits_accumulator(const TypedProgram& program) const {
  if (!machine_.loop.is_fold() || program.boxed_state) return true;
  const Value& accumulator = *machine_.loop.accumulator;
  if (program.state_size.rows == 0) return accumulator.tag() == program.carried[0].tag;
  if (!accumulator.is_array() || accumulator.array().size() != program.state_size) return false;
  for (size_t i = 0; i < program.carried.size(); ++i) {
    if (accumulator.array().borrow(i).tag() != program.carried[i].tag) return false;
  }
  return true;
}

bool Driver::load_state(int64_t step) {
  const TypedProgram& program = *machine_.program;
  const Loop& loop = machine_.loop;
  Evaluator& evaluator = machine_.evaluator;
  if (program.only_column && *program.only_column != loop.first_cell.column) return false;
  if (program.boxed_state) machine_.slots[program.boxed_state.index] = *loop.accumulator;
  for (size_t i = 0; i < program.carried.size(); ++i) {
    const Carried& carried = program.carried[i];
    Value& home = machine_.slots[carried.home.index];
    if (loop.is_fold()) {
      home = program.state_size.rows == 0 ? loop.accumulator->borrow() : loop.accumulator->array().borrow(i);
      continue;
    }
    const std::optional<Range> cell = cells_of(carried.cell, loop, step, 1);
    if (!cell || !evaluator.cells().is_finished(*cell) || cell->top < carried.first_row) return false;
    home = evaluator.cells().peek(cell->corner());
    if (carried.total && home.is_number()) {
      Frame frame{evaluator, nullptr, nullptr};
      --evaluator.row();
      home = carried.total->eval(frame);
      ++evaluator.row();
    }
    if (home.tag() != carried.tag) return false;
  }
  return true;
}

void Driver::store_state() {
  const TypedProgram& program = *machine_.program;
  if (!machine_.loop.is_fold()) return;
  Value& accumulator = *machine_.loop.accumulator;
  if (program.boxed_state || program.state_size.rows == 0) {
    accumulator =
        std::move(machine_.slots[(program.boxed_state ? program.boxed_state : program.carried[0].home).index]);
    return;
  }
  ArrayBuilder builder(program.state_size);
  for (const Carried& carried : program.carried) builder.push(machine_[carried.home]);
  accumulator = builder.finish();
}

namespace {

bool is_single(const Value& value) { return !value.is_array() && !value.is_range() && !value.is_lambda(); }

struct CallResult {
  void numbers(int64_t /*step*/, std::span<const double> numbers, Format format) { result = Value(numbers[0], format); }
  void value(int64_t /*step*/, Value&& value) { result = std::move(value); }
  void by_tree(int64_t /*step*/) {}

  Value result = unevaluated();
};

[[gnu::noinline]] Value call_typed(Evaluator& evaluator, const Code& code, Value* slots, const Closure* closure) {
  std::vector<Input> inputs;
  inputs.reserve(code.parameters.size());
  for (const Value& argument : std::span(slots, code.parameters.size())) {
    inputs.emplace_back(is_single(argument) ? Input::Kind::elements : Input::Kind::uniform, argument);
  }
  const Loop loop{Loop::Kind::call, code, closure, {1, 1}, inputs};
  Driver driver(evaluator, loop);
  CallResult sink;
  driver.run(0, 1, sink);
  if (!driver.may_be_typed()) code.may_recurse.store(false, kRelaxed);
  return std::move(sink.result);
}

}  // namespace

// While the tree redoes a call that has failed, it waits ever longer before it tries native code again. So the calls
// on the way down to a failure are not each run and thrown away.
Value call_recursive(Evaluator& evaluator, const Code& code, Value* slots, const Closure* closure) {
  constexpr int64_t kFirstWait = 8;
  Evaluator::Backoff& backoff = evaluator.backoff();
  if (backoff.calls_left > 0) {
    --backoff.calls_left;
    return evaluator.call(code, slots, closure);
  }
  // With no single value among the arguments, all of the body would count as an invariant.
  if (!code.warm(1) || std::none_of(slots, slots + code.parameters.size(), is_single))
    return evaluator.call(code, slots, closure);
  if (Value result = call_typed(evaluator, code, slots, closure); !is_unevaluated(result)) return result;
  const int64_t outer = backoff.wait;
  backoff.calls_left = backoff.wait = outer == 0 ? kFirstWait : 4 * outer;
  Value result = evaluator.call(code, slots, closure);
  backoff.wait = outer;
  backoff.calls_left = std::min(backoff.calls_left, outer);
  return result;
}

}  // namespace sheaf::typed
