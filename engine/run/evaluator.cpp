#include "engine/run/evaluator.h"

#include <fmt/format.h>

#include <ctime>

#include "engine/run/typed/blocks.h"
#include "engine/run/workers.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {
namespace {

constexpr int kMaxExtraStacks = 16;
// Asking the system for the stack's bounds is slow, so it waits until this much has been used.
constexpr uintptr_t kStackTakenOnTrust = 64 << 10;

// The finaliser of SplitMix64.
uint64_t mix(uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace

Evaluator::SiteScope::SiteScope(Evaluator& evaluator, const Site& site)
    : evaluator_(evaluator),
      outer_{std::exchange(evaluator.here_, site.cell), std::exchange(evaluator.in_cell_, site.in_cell),
             evaluator.set_array_mode(site.array_mode)},
      state_(std::exchange(evaluator.state_, {.evaluation = ++evaluator.last_evaluation_})),
      stack_floor_(evaluator.stack_floor_),
      extra_stacks_(evaluator.extra_stacks_) {
  if (stack_floor_ == 0) evaluator.stack_floor_ = stack_position() - kStackTakenOnTrust;
}

Evaluator::SiteScope::~SiteScope() {
  evaluator_.here_ = outer_.cell;
  evaluator_.in_cell_ = outer_.in_cell;
  evaluator_.array_mode_ = outer_.array_mode;
  evaluator_.state_ = state_;
  evaluator_.stack_floor_ = stack_floor_;
  evaluator_.extra_stacks_ = extra_stacks_;
  if (stack_floor_ == 0) evaluator_.memos_.end_formula();
}

Evaluator::Evaluator(CellSource& cells, const Conventions& conventions) : Context(cells, conventions) {}
Evaluator::~Evaluator() = default;

void Evaluator::start(const EvaluationSettings& settings) {
  if (settings.threads != settings_.threads) workers_.reset();
  settings_ = settings;
}

void Evaluator::forget() {
  cache_.clear();
  memos_.clear();
  workers_.reset();
}

Evaluator::Outcome Evaluator::evaluate(const Code& code, const Site& site) {
  poll();
  const SiteScope scope(*this, site);
  Observer* observer = settings_.observer;
  const Cell observed = site.in_cell ? site.cell : Cell{};
  if (observer) observer->enter_cell(observed);

  Slots slots(code.slot_count);
  Frame frame{*this, slots.data(), nullptr};
  Outcome outcome{stack_position() < stack_floor_ ? eval_with_room(code, frame) : code.body->eval(frame)};
  Value& value = outcome.value;
  if (!value.is_number() && !(value.is_range() && site.want == Want::reference)) value = as_result(std::move(value));
  if (exhausted()) value = limit_error();
  outcome.offline = state_.offline;

  if (observer) observer->leave_cell(observed, value, {state_.steps, state_.depth_reached});
  return outcome;
}

Value Evaluator::as_result(Value value) {
  if (value.is_range()) value = dereference(std::move(value));
  if (value.is_lambda()) value = failure(ErrorKind::na, "a LAMBDA must be called, as in LAMBDA(x, x + 1)(2)");
  if (value.is_array() && value.array().count() <= 1) value = to_scalar(value);
  if (value.is_array() && value.array().is_deferred()) value.array().expand();  // while its cells are as they were
  value.own();
  return value;
}

Value Evaluator::call_at_limit(const Code& code, Frame& frame) {
  poll();
  if (state_.depth >= settings_.max_depth) pass_limit(Limit::depth);
  if (exhausted()) return limit_error();
  state_.depth_reached = std::max(state_.depth_reached, ++state_.depth);
  Value result = eval_with_room(code, frame);
  --state_.depth;
  result.own();
  return result;
}

Value Evaluator::eval_with_room(const Code& code, Frame& frame) {
  if (stack_position() < stack_floor_) stack_floor_ = stack_floor();
  if (stack_position() >= stack_floor_) return code.body->eval(frame);
  if (extra_stacks_ == kMaxExtraStacks) return pass_limit(Limit::stack);
  Value result;
  const uintptr_t floor = stack_floor_;
  std::unique_ptr<LargeStack> stack = spare_stack_ ? std::move(spare_stack_) : std::make_unique<LargeStack>();
  ++extra_stacks_;
  stack->run([&] {
    stack_floor_ = stack_floor();
    result = code.body->eval(frame);
  });
  --extra_stacks_;
  spare_stack_ = std::move(stack);
  if (!exhausted()) stack_floor_ = floor;
  return result;
}

Value Evaluator::pass_limit(Limit limit) {
  note_use_of_own_cell();
  if (!exhausted()) state_.limit_passed = limit;
  stack_floor_ = UINTPTR_MAX;  // sends every call to call_at_limit
  return limit_error();
}

Value Evaluator::limit_error() const {
  switch (state_.limit_passed) {
    case Limit::depth:
      return failure(ErrorKind::error, fmt::format("calls are nested over {} deep", settings_.max_depth));
    case Limit::steps:
      return failure(ErrorKind::error, fmt::format("the formula takes over {} steps", settings_.max_steps));
    case Limit::range:
      return failure(ErrorKind::error,
                     fmt::format("a range spans over {} cells up to its last filled row and column", kMaxRangeCells));
    default:
      return failure(ErrorKind::error, "the recursion needs over 1 GB of stack");
  }
}

bool Evaluator::take_steps(int steps) {
  state_.steps += steps;
  if (state_.steps > settings_.max_steps) pass_limit(Limit::steps);
  return !exhausted();
}

Value Evaluator::to_scalar(const Value& value) {
  if (value.is_array()) {
    return value.array().count() > 0 ? value.array().at(0) : failure(ErrorKind::ref, "the array is empty");
  }
  if (!value.is_range()) return value;
  const Range range = value.range();
  if (range.is_cell() || array_mode_) return cells().read(range.corner(), *this);

  note_use_of_own_cell();
  const Cell cell{range.sheet, range.rows() == 1 ? range.top : here_.row,
                  range.columns() == 1 ? range.left : here_.column};
  if (in_cell_ && range.contains(cell)) return cells().read(cell, *this);
  return failure(ErrorKind::value, fmt::format("one value is needed from {}, {}; use ARRAYFORMULA to work on each cell",
                                               range_name(range),
                                               in_cell_ ? "which is not in line with the formula's cell"
                                                        : "and outside a cell there is no row to choose it by"));
}

Value Evaluator::dereference(Value value) {
  if (!value.is_range()) return value;
  const Range range = value.range();
  if (range.is_cell()) return cells().read(range.corner(), *this);
  if (Value cycle = cells().prepare(range, *this); cycle.is_error()) return cycle;
  Value array = Table(value, cells()).to_array();
  return array.is_error() ? attributed(array) : array;
}

Workers* Evaluator::workers() {
  if (is_worker_ || settings_.threads == 1) return nullptr;
  if (!workers_) workers_ = std::make_unique<Workers>(*this);
  return workers_.get();
}

void Evaluator::assist(const Evaluator& main, int member) {
  // Its evaluations are numbered apart from those of the other threads.
  if (!std::exchange(main_, &main)) last_evaluation_ = uint64_t(member + 1) << 48;
  is_worker_ = true;
  settings_ = main.settings_;
  here_ = main.here_;
  in_cell_ = main.in_cell_;
  array_mode_ = main.array_mode_;
  state_ = main.state_;
  state_.is_shared = true;
  effects_ = {};
  extra_stacks_ = main.extra_stacks_;
  stack_floor_ = exhausted() ? UINTPTR_MAX : stack_floor();
}

void Evaluator::report_to(Evaluator& main) {
  main.counters().take(counters());
  main.state_.offline |= state_.offline;
  main.effects_.own_cell += std::exchange(effects_.own_cell, 0);
  main.effects_.volatile_calls += std::exchange(effects_.volatile_calls, 0);
  main.effects_.clock_reads += std::exchange(effects_.clock_reads, 0);
  if (exhausted()) main.pass_limit(state_.limit_passed);
}

typed::BlockMemory& Evaluator::block_memory() {
  if (!block_memory_) block_memory_ = std::make_unique_for_overwrite<typed::BlockMemory>();
  return *block_memory_;
}

double Evaluator::now() {
  ++effects_.clock_reads;
  if (!settings_.now) {
    if (main_) throw NeedsMainThread{};
    timespec time{};
    timespec_get(&time, TIME_UTC);
    settings_.now = conventions().local_serial(double(time.tv_sec) + std::floor(time.tv_nsec / 1e6) / 1e3);
  }
  return *settings_.now;
}

// Each cell has a stream of its own, so its numbers do not depend on the order of calculation.
double Evaluator::random() {
  if (state_.is_shared) throw NeedsMainThread{.always = true};
  note_volatile_call();
  const uint64_t place =
      uint64_t(here_.sheet) << 48 | uint64_t(here_.column) << 32 | uint64_t(here_.row) << 1 | in_cell_;
  if (place != stream_.place || settings_.seed != stream_.seed)
    stream_ = {place, settings_.seed, mix(mix(settings_.seed) ^ place)};
  return double(mix(stream_.start + state_.draws++) >> 11) * 0x1p-53;
}

std::shared_ptr<void> Evaluator::cached_for_tables(std::span<const Table> tables, Maker maker, uint64_t variant) {
  return settings_.optimize ? cache_.find(tables, maker, variant) : maker();
}

std::shared_ptr<void> Evaluator::cached_for_text(std::string_view text, Maker maker) {
  return cache_.find(text, maker);
}

}  // namespace sheaf
