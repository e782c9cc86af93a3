#include "engine/compile/specialize/builder.h"

#include "engine/compile/specialize/dead_code.h"
#include "engine/run/evaluator.h"
#include "engine/run/typed/arithmetic.h"
#include "engine/run/typed/routines.h"

namespace sheaf::typed {
namespace {

// Two whole numbers up to this are exact, and differ within 15 digits.
constexpr double kLargestWhole = 1e14;

bool is_same(const Instruction& a, const Instruction& b) {
  return a.op == b.op && a.number == b.number && a.routine == b.routine && a.data == b.data && a.kernel == b.kernel &&
         a.operands == b.operands && a.array_mode == b.array_mode;
}

// The farthest double, toward larger or smaller magnitudes, that has the same 15 digits.
double edge_of_tie(double number, int direction) {
  // A step past zero wraps around to a NaN.
  const auto moved = [&](int steps) {
    return std::bit_cast<double>(std::bit_cast<uint64_t>(number) + uint64_t(int64_t{direction} * steps));
  };
  int steps = 0;
  for (int leap = 128; leap > 0; leap /= 2) {
    const double next = moved(steps + leap);
    if (std::isfinite(next) && compare_numbers(next, number) == 0) steps += leap;
  }
  return moved(steps);
}

Operator mirrored(Operator op) {
  switch (op) {
    case Operator::less:
      return Operator::greater;
    case Operator::less_equal:
      return Operator::greater_equal;
    case Operator::greater:
      return Operator::less;
    case Operator::greater_equal:
      return Operator::less_equal;
    default:
      return op;
  }
}

}  // namespace

Builder::Builder(const Request& request)
    : program_(std::make_unique<TypedProgram>()), machine_(request.evaluator, request.loop) {
  machine_.program = program_.get();
  machine_.is_specializing = true;
  machine_.index = 0;
  machine_.depth_left = request.evaluator.settings().max_depth - request.evaluator.depth();
}

std::unique_ptr<TypedProgram> Builder::finish() {
  remove_dead_code(*program_);
  return std::move(program_);
}

Ref Builder::constant(const Value& value) {
  std::deque<Value>& all = program_->constants;
  const auto found = std::find_if(all.begin(), all.end(), [&](const Value& old) { return old.is_same_as(value); });
  const int index = int(found - all.begin());
  if (found == all.end()) all.push_back(value);
  return {Ref::Space::constant, index};
}

std::optional<double> Builder::known(Ref number) const {
  return number.is_constant() ? std::optional(sample(number).number()) : std::nullopt;
}

Ref Builder::new_local(bool is_box, bool is_finite) {
  program_->boxes.push_back(is_box);
  locals_.push_back({is_finite, loop_depth(), loop_depth()});
  return {Ref::Space::local, int(locals_.size()) - 1};
}

Ref Builder::new_parameter(bool is_box) {
  const Ref parameter = new_local(is_box, true);
  locals_[parameter.index].loop_depth = 1;
  return parameter;
}

Ref Builder::new_accumulator() {
  const Ref number = new_local(false, true);
  --locals_[number.index].follows;
  return number;
}

Ref Builder::new_state() {
  slots_.emplace_back();
  slot_depths_.push_back(loop_depth());
  machine_.slots = slots_.data();
  return {Ref::Space::state, program_->slot_count++};
}

const Instruction* Builder::find(const Instruction& wanted) const {
  for (const Region& region : regions_) {
    int depth = 0;  // what a finished branch or loop has computed is of no use after it
    for (const Instruction& old : region) {
      depth +=
          int{old.op == Op::begin_if || old.op == Op::begin_loop} - int{old.op == Op::end_if || old.op == Op::end_loop};
      if (depth == 0 && is_same(old, wanted)) return &old;
    }
  }
  return nullptr;
}

bool Builder::is_finite(Ref number) const {
  if (!number.is_local()) return !number.is_constant() || std::isfinite(sample(number).number());
  if (locals_[number.index].is_finite || locals_[number.index].bound <= kLargestWhole) return true;
  const Instruction* test = find({.op = Op::is_finite, .operands = {number}});
  return test && find({.op = Op::guard, .operands = {test->result}});
}

double Builder::whole_bound(Ref number) const {
  if (number.is_local()) return locals_[number.index].bound;
  const double magnitude = std::abs(known(number).value_or(INFINITY));
  return magnitude == std::floor(magnitude) && magnitude <= kLargestWhole ? magnitude : INFINITY;
}

double Builder::bound_of(Op op, Ref a, Ref b) const {
  if (is_condition(op)) return 1;
  const double first = whole_bound(a);
  const double second = b ? whole_bound(b) : 0;
  double bound = INFINITY;
  if (op == Op::add || op == Op::subtract || op == Op::negate || op == Op::absolute) bound = first + second;
  if (op == Op::minimum || op == Op::maximum) bound = std::max(first, second);
  if (op == Op::multiply) bound = first * second;
  return bound <= kLargestWhole ? bound : INFINITY;
}

int Builder::depth_of(Ref ref) const {
  if (ref.is_local()) return locals_[ref.index].loop_depth;
  return ref.space == Ref::Space::state ? slot_depths_[ref.index] : 1;
}

bool Builder::gives_finite(Op op, Ref a, Ref b) const {
  constexpr double kLostInLargest = 1e290;  // adding less to the largest double leaves it as it is
  if (is_condition(op)) return true;
  if (!is_finite(a) || (b && !is_finite(b)) || op == Op::square_root) return false;
  const double first = std::abs(known(a).value_or(INFINITY));
  const double second = std::abs(known(b).value_or(NAN));
  if (op == Op::add || op == Op::subtract) return first < kLostInLargest || second < kLostInLargest;
  if (op == Op::multiply) return first <= 1 || second <= 1;
  return op != Op::divide || second >= 1;
}

Ref Builder::compute(Op op, Ref a, Ref b) {
  const std::optional<double> x = known(a);
  const std::optional<double> y = known(b);
  if (x && (y || !b))
    return constant(with_operation(op, [&]<Op kOp>() { return typed::compute<kOp>(*x, y.value_or(0)); }));
  if (op == Op::multiply && (x == 1 || y == 1)) return x == 1 ? b : a;
  if ((op == Op::floor || op == Op::truncate) && whole_bound(a) <= kLargestWhole) return a;
  if (op == Op::snap && std::max(whole_bound(a), whole_bound(b)) <= kLargestWhole) return a;
  if (op == Op::is_finite && is_finite(a)) return constant(1.0);
  if ((op == Op::both || op == Op::either) && (x || y))
    return ((x ? *x : *y) != 0) == (op == Op::both) ? (x ? b : a) : (x ? a : b);
  if (int exponent = 0; op == Op::divide && y && std::frexp(*y, &exponent) == 0.5 && std::abs(exponent) < 1000) {
    return compute(Op::multiply, a, constant(1 / *y));  // which is exact for a power of two
  }
  Instruction instruction{.op = op, .operands = b ? std::vector{a, b} : std::vector{a}};
  if (const Instruction* old = find(instruction)) return old->result;
  const Ref result = add(std::move(instruction), false);
  locals_[result.index].is_finite = gives_finite(op, a, b);
  locals_[result.index].bound = bound_of(op, a, b);
  return result;
}

Ref Builder::select(Ref condition, Ref a, Ref b) {
  if (const std::optional<double> truth = known(condition)) return *truth != 0 ? a : b;
  if (a == b) return a;
  const Ref result = add({.op = Op::select, .operands = {condition, a, b}}, false);
  locals_[result.index].is_finite = is_finite(a) && is_finite(b);
  locals_[result.index].bound = std::max(whole_bound(a), whole_bound(b));
  return result;
}

Ref Builder::compare_with_constant(Operator op, Ref a, double b) {
  const bool is_exact = b == 0 || std::max(whole_bound(a), whole_bound(constant(b))) <= kLargestWhole;
  const Ref low = constant(is_exact ? b : edge_of_tie(b, b > 0 ? -1 : 1));
  const Ref high = constant(is_exact ? b : edge_of_tie(b, b > 0 ? 1 : -1));
  switch (op) {
    case Operator::less:
      return compute(Op::less, a, low);
    case Operator::less_equal:
      return compute(Op::less_equal, a, high);
    case Operator::greater:
      return compute(Op::less, high, a);
    case Operator::greater_equal:
      return compute(Op::less_equal, low, a);
    default:
      break;
  }
  const Ref is_equal = low == high
                           ? compute(Op::equal, a, low)
                           : compute(Op::both, compute(Op::less_equal, a, high), compute(Op::less_equal, low, a));
  return op == Operator::equal ? is_equal : compute(Op::negation, is_equal);
}

Ref Builder::compare(Operator op, Ref a, Ref b) {
  finite(a);
  finite(b);
  if (const std::optional<double> bound = known(b)) return compare_with_constant(op, a, *bound);
  if (const std::optional<double> bound = known(a)) return compare_with_constant(mirrored(op), b, *bound);
  a = compute(Op::snap, a, b);
  if (op == Operator::greater || op == Operator::greater_equal) {
    std::swap(a, b);
    op = mirrored(op);
  }
  const Ref result = compute(op == Operator::less         ? Op::less
                             : op == Operator::less_equal ? Op::less_equal
                                                          : Op::equal,
                             a, b);
  return op == Operator::not_equal ? compute(Op::negation, result) : result;
}

void Builder::guard(Ref condition, Site* site) {
  Instruction guard{.op = Op::guard, .operands = {condition}, .site = site ? site : loops_.back().site};
  if (known(condition).value_or(0) == 0 && !find(guard)) append(std::move(guard));
}

Ref Builder::finite(Ref number, Site* site) {
  guard(compute(Op::is_finite, number), site);
  return number;
}

Ref Builder::stream(const Stream& stream) {
  std::vector<Stream>& all = program_->streams;
  const size_t index = std::find(all.begin(), all.end(), stream) - all.begin();
  if (index == all.size()) all.push_back(stream);
  return reuse_before_loops({.op = stream.tag != 0 ? Op::stream_number : Op::stream_value, .number = index},
                            stream.tag == 0);
}

Ref Builder::add(Instruction instruction, bool gives_box) {
  const Op op = instruction.op;
  const Ref result = instruction.result = new_local(gives_box, op == Op::unbox);
  if (op == Op::has_type || op == Op::load_byte) assume_whole(result, INT8_MAX);
  if (op == Op::extent)
    assume_whole(result, routines::Extent(instruction.number) == routines::Extent::bytes ? INT32_MAX : kMaxArraySize);
  if (is_arithmetic(op) || op == Op::select || op == Op::kernel) {
    int& follows = locals_[result.index].follows = 0;
    for (const Ref operand : instruction.operands)
      follows = std::max(follows, operand.is_local() ? locals_[operand.index].follows : 0);
  }
  append(std::move(instruction));
  return result;
}

Ref Builder::reuse(Instruction instruction, bool gives_box) {
  const Instruction* old = find(instruction);
  return old ? old->result : add(std::move(instruction), gives_box);
}

Ref Builder::reuse_before_loops(Instruction instruction, bool gives_box) {
  int depth = 1;
  for (const Ref operand : instruction.operands) depth = std::max(depth, depth_of(operand));
  if (depth >= loop_depth() || find(instruction)) return reuse(std::move(instruction), gives_box);
  return at_depth(depth, [&] { return add(std::move(instruction), gives_box); });
}

void Builder::append(Instruction instruction) {
  loops_.back().has_effects |= instruction.op == Op::call || (instruction.op == Op::routine && !instruction.is_pure);
  ++size_;
  regions_.back().push_back(std::move(instruction));
}

Ref Builder::set_up(Instruction instruction) {
  for (const Instruction& old : program_->setup) {
    if (is_same(old, instruction)) return old.result;
  }
  instruction.result = {Ref::Space::invariant, new_state().index};
  const uint64_t draws = machine_.evaluator.draws();
  if (machine_.run(instruction)) return program_->setup.emplace_back(std::move(instruction)).result;
  machine_.evaluator.draws() = draws;
  if (machine_.thrown) std::rethrow_exception(machine_.thrown);
  return {};
}

Region Builder::close() {
  Region region = std::move(regions_.back());
  regions_.pop_back();
  return region;
}

Ref Builder::open_loop(int first, Ref count, Site& site) {
  constexpr double kMostSteps = 1 << 14;  // Ctrl-C is looked for only between loops
  guard(compute(Op::less, constant(first), count), &site);
  guard(compute(Op::less_equal, count, constant(kMostSteps)), &site);
  ++loops_made_;
  loops_.push_back({.region = regions_.size(), .site = &site, .count = count});
  open();
  const Ref index = carry(constant(first));
  locals_[index.index].follows = loop_depth();
  assume_whole(index, kMostSteps);
  return loops_.back().index = index;
}

Ref Builder::carry(Ref start, bool is_finite) {
  const Ref carried = new_accumulator();
  locals_[carried.index].is_finite = is_finite;
  return before_loop([&] {
    append({.op = Op::copy, .result = carried, .operands = {is_finite ? finite(start) : start}});
    return carried;
  });
}

Ref Builder::carry_box(Ref start) {
  const Ref carried = loops_.back().boxes.emplace_back(new_local(true));
  return before_loop([&] {
    append({.result = carried, .operands = {start}, .routine = routines::keep});
    return carried;
  });
}

void Builder::close_loop() {
  const Ref next_index = compute(Op::add, loops_.back().index, constant(1.0));
  pass_on(loops_.back().index, next_index);
  OpenLoop loop = loops_.back();
  std::vector<Ref> carried;
  // The numbers move on all at once, so one that takes another's value takes a copy.
  for (auto& [current, next] : loop.carried) {
    if (std::ranges::find(carried, next) != carried.end()) next = add({.op = Op::copy, .operands = {next}}, false);
    carried.push_back(current);
  }
  for (const auto& [current, next] : loop.carried) append({.op = Op::copy, .result = current, .operands = {next}});
  const Ref goes_on = add({.op = Op::less, .operands = {next_index, loop.count}}, false);

  Region body = close();
  loops_.pop_back();
  loops_.back().has_effects |= loop.has_effects;
  append({.op = Op::begin_loop});
  splice(std::move(body));
  carried.insert(carried.end(), loop.boxes.begin(), loop.boxes.end());
  for (const Ref left : carried) locals_[left.index].follows = locals_[left.index].loop_depth = loop_depth();
  carried.insert(carried.begin(), goes_on);
  append({.op = Op::end_loop, .operands = std::move(carried)});
}

Builder::Suspended Builder::suspend(size_t kept) {
  Suspended inner;
  std::move(regions_.begin() + ptrdiff_t(kept), regions_.end(), std::back_inserter(inner.regions));
  regions_.resize(kept);
  for (; loops_.size() > 1 && loops_.back().region >= kept; loops_.pop_back())
    inner.loops.insert(inner.loops.begin(), loops_.back());
  return inner;
}

void Builder::resume(Suspended inner) {
  std::ranges::move(inner.regions, std::back_inserter(regions_));
  std::ranges::copy(inner.loops, std::back_inserter(loops_));
}

}  // namespace sheaf::typed
