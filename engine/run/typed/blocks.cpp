#include "engine/run/typed/blocks.h"

#include <algorithm>

#include "engine/run/typed/arithmetic.h"
#include "engine/value/simd.h"

namespace sheaf::typed {
namespace {

// One number for each step, or one for all.
struct Lanes {
  double operator[](int lane) const { return each ? each[lane] : all; }

  const double* each = nullptr;
  double all = 0;
};

SHEAF_SIMD void compute_all(Op op, Lanes a, Lanes b, double* __restrict out, int count) {
  with_operation(op, [&]<Op kOp>() {
    const double* x = a.each;
    const double* y = b.each;
    if (x && y) {
      for (int i = 0; i < count; ++i) out[i] = compute<kOp>(x[i], y[i]);
    } else if (x) {
      for (int i = 0; i < count; ++i) out[i] = compute<kOp>(x[i], b.all);
    } else if (y) {
      for (int i = 0; i < count; ++i) out[i] = compute<kOp>(a.all, y[i]);
    } else {
      std::fill_n(out, count, compute<kOp>(a.all, b.all));
    }
  });
}

SHEAF_SIMD void select_all(const double* condition, const double* a, const double* b, double* out, int count) {
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (int i = 0; i < count; ++i) {
    const double first = a[i];
    const double second = b[i];
    out[i] = condition[i] != 0 ? first : second;
  }
}

SHEAF_SIMD bool has_zero(const double* numbers, int count) {
  int64_t zeros = 0;
  for (int i = 0; i < count; ++i) zeros += numbers[i] == 0 ? 1 : 0;
  return zeros > 0;
}

SHEAF_SIMD bool has_near_tie(const double* a, const double* b, int count) {
  int64_t ties = 0;
  for (int i = 0; i < count; ++i) ties += int64_t(a[i] != b[i]) & int64_t(nearly_tied(a[i], b[i]));
  return ties > 0;
}

SHEAF_SIMD void write_evenly(double start, double step, int first, int count, double* out) {
  const Sequence sequence{.start = start, .step = step};
  for (int i = 0; i < count; ++i) out[i] = sequence.at(first + i);
}

class BlockRun {
 public:
  BlockRun(Machine& machine, BlockMemory& memory)
      : machine_(machine), next_free_(memory.blocks), count_(int(machine.count)) {}

  int run() {
    const Function& step = machine_.program->step();
    for (size_t i = 0; i < machine_.program->boxes.size(); ++i) locals_[i] = nullptr;
    const Instruction* last = machine_.program->accumulation;
    for (const Instruction& instruction :
         std::span(step.body.data(), last ? last : step.body.data() + step.body.size()))
      execute(instruction);
    const Lanes result = lanes(last ? last->operands[last->operands[0] == machine_.program->carried[0].current ? 1 : 0]
                                    : step.results[0]);
    result.each ? std::copy_n(result.each, count_, machine_.numbers)
                : std::fill_n(machine_.numbers, count_, result.all);
    for (int i = 0; failures_ > 0 && i < count_; ++i) {
      if (has_failed_[i]) machine_.numbers[i] = NAN;
    }
    return failures_;
  }

 private:
  double* take() { return *next_free_++; }
  Lanes lanes(Ref ref) const {
    return ref.is_local() ? Lanes{locals_[ref.index]} : Lanes{nullptr, machine_[ref].number()};
  }
  bool is_live(int lane) const { return (!active_ || active_[lane] != 0) && (failures_ == 0 || !has_failed_[lane]); }

  const double* spread(Lanes from, double* room) const {
    if (!from.each) std::fill_n(room, count_, from.all);
    return from.each ? from.each : room;
  }

  const double* computed(Op op, Lanes a, Lanes b) {
    double* out = take();
    compute_all(op, a, b, out, count_);
    return out;
  }

  void execute(const Instruction& step) {
    const auto operand = [&](size_t index) {
      return index < step.operands.size() ? lanes(step.operands[index]) : Lanes{nullptr, NAN};
    };
    const Lanes a = operand(0);
    const Lanes b = operand(1);
    const double* ignored = nullptr;
    const double*& result = step.result ? locals_[step.result.index] : ignored;
    switch (step.op) {
      case Op::stream_number:
        result = static_cast<const double*>(machine_.streams[step.number]);
        return;
      case Op::snap:
        result = a.each && !has_near_tie(a.each, spread(b, spare_[0]), count_) ? a.each : computed(step.op, a, b);
        return;
      case Op::is_finite:
        result = a.each && all_finite({a.each, size_t(count_)}) ? kAllTrue.data() : computed(step.op, a, b);
        return;
      case Op::select: {
        double* out = take();
        select_all(spread(a, spare_[0]), spread(b, spare_[1]), spread(operand(2), spare_[2]), out, count_);
        result = out;
        return;
      }
      case Op::copy: {
        // The first branch may write every lane, since the second writes its own afterwards.
        double* out = result ? const_cast<double*>(result) : take();
        const double* from = spread(a, spare_[0]);
        result ? select_all(active_, from, out, out, count_) : void(std::copy_n(from, count_, out));
        result = out;
        return;
      }
      case Op::kernel: {
        double* out = take();
        const Lanes c = operand(2);
        for (int i = 0; i < count_; ++i) out[i] = is_live(i) ? step.kernel(a[i], b[i], c[i]) : 0;
        result = out;
        return;
      }
      case Op::guard:
        return guard(a, step.site);
      case Op::begin_if:
        outer_[depth_++] = active_;
        active_ = active_ ? computed(Op::both, {active_}, a) : a.each ? a.each : spread(a, take());
        return;
      case Op::begin_else: {
        const double* outer = outer_[depth_ - 1];
        active_ = computed(Op::subtract, outer ? Lanes{outer} : Lanes{nullptr, 1}, {active_});
        return;
      }
      case Op::end_if:
        active_ = outer_[--depth_];
        return;
      default:
        result = computed(step.op, a, b);
    }
  }

  void guard(Lanes holds, Site* site) {
    if (holds.each == kAllTrue.data() || (holds.each ? !has_zero(holds.each, count_) : holds.all != 0)) return;
    for (int i = 0; i < count_; ++i) {
      if (holds[i] != 0 || !is_live(i)) continue;
      if (failures_++ == 0) std::fill_n(has_failed_, count_, false);
      has_failed_[i] = true;
      if (site) site->fail();
    }
  }

  static constexpr auto kAllTrue = [] {
    std::array<double, kBlockSize> ones{};
    ones.fill(1);
    return ones;
  }();

  Machine& machine_;
  double (*next_free_)[kBlockSize];
  int count_;
  double* spare_[3] = {take(), take(), take()};
  const double* locals_[kMaxBlockLocals];
  const double* outer_[kMaxBlockLocals / 2];  // what `active_` was outside each open branch
  int depth_ = 0;
  const double* active_ = nullptr;  // 1 in the lanes that take the current branch; null outside all branches
  int failures_ = 0;
  bool has_failed_[kBlockSize];
};

// In most folds only the last operation reads the accumulator, and all before it is independent.
const Instruction* find_accumulation(const TypedProgram& program) {
  if (program.carried.size() != 1) return nullptr;
  const Carried& carried = program.carried[0];
  const Function& step = program.step();
  const auto uses = [&](const Instruction& one) { return std::ranges::count(one.operands, carried.current); };
  const auto found = std::ranges::find_if(step.body, uses);
  if (found == step.body.end() || found->op > Op::maximum || uses(*found) != 1 || found->result != carried.next)
    return nullptr;
  const std::span after(found + 1, step.body.end());
  const bool only_guards_it =
      after.empty() || (after.size() == 2 && after[0].op == Op::is_finite && after[0].operands[0] == carried.next &&
                        after[1].op == Op::guard && after[1].operands[0] == after[0].result);
  const bool gives_it = step.results.empty() || (step.results[0] == carried.next && program.output_tag == carried.tag);
  return only_guards_it && gives_it ? &*found : nullptr;
}

}  // namespace

void plan_blocks(TypedProgram& program) {
  const std::vector<Instruction>& body = program.step().body;
  const auto is_branch = [](const Instruction& step) { return step.op == Op::begin_if; };
  if (program.boxes.size() > kMaxBlockLocals || std::ranges::count_if(body, is_branch) > kMaxBlockLocals / 2 ||
      std::ranges::any_of(body, [](const Instruction& step) { return step.op > Op::end_if; })) {
    return;
  }
  program.accumulation = find_accumulation(program);
  program.runs_in_blocks = program.accumulation || (program.carried.empty() && !program.step().results.empty());
}

int accumulate(Machine& machine) {
  const Instruction& step = *machine.program->accumulation;
  const Carried& carried = machine.program->carried[0];
  Value& home = machine.slots[carried.home.index];
  const bool is_first = step.operands[0] == carried.current;
  double* numbers = machine.numbers;
  const int count = int(machine.count);
  const auto finite_ones = [&](int most) {
    return int(std::find_if_not(numbers, numbers + most, [](double x) { return std::isfinite(x); }) - numbers);
  };
  // A sum or a product that has once left the finite numbers never comes back, so only its last total needs a check.
  const bool keeps_errors = step.op <= Op::multiply;
  int good = keeps_errors || all_finite({numbers, size_t(count)}) ? count : finite_ones(count);
  with_operation(step.op, [&]<Op kOp>() {
    if constexpr (kOp <= Op::maximum) {
      double total = home.number();
      if (is_first) {
        for (int i = 0; i < good; ++i) numbers[i] = total = compute<kOp>(total, numbers[i]);
      } else {
        for (int i = 0; i < good; ++i) numbers[i] = total = compute<kOp>(numbers[i], total);
      }
    }
  });
  if (keeps_errors ? !std::isfinite(numbers[good - 1]) : !all_finite({numbers, size_t(good)})) good = finite_ones(good);
  if (good > 0) home = tagged(carried.tag, numbers[good - 1]);
  return good;
}

int run_block(Machine& machine, BlockMemory& memory) { return BlockRun(machine, memory).run(); }

void write_sequence(const Sequence& sequence, int first, int count, double* out) {
  write_evenly(sequence.start, sequence.step, first, count, out);
}

}  // namespace sheaf::typed
