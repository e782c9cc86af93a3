#include "engine/run/registers.h"

#include <algorithm>
#include <cfloat>

#include "engine/builtin/builtin.h"
#include "engine/builtin/operators.h"
#include "engine/run/evaluator.h"
#include "engine/value/decimal.h"

#if defined(__x86_64__) && !defined(SHEAF_SANITIZED) && !defined(__clang__)
#define SHEAF_SIMD [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#else
#define SHEAF_SIMD
#endif

namespace sheaf {
namespace {

bool is_finite(double number) { return std::abs(number) <= DBL_MAX; }

// Without a branch, so that loops vectorise.
bool both(bool a, bool b) { return (int(a) & int(b)) != 0; }

// Never finite if an operand is not.
template <Operator kOp>
double lane(double a, double b) {
  if constexpr (is_comparison(kOp)) {
    const bool is_clear = both(both(is_finite(a), is_finite(b)), !both(a != b, nearly_tied(a, b)));
    return is_clear ? (holds<kOp>(a, b) ? 1.0 : 0.0) : NAN;
  } else if constexpr (kOp == Operator::divide || kOp == Operator::power) {
    return both(is_finite(a), is_finite(b)) ? arithmetic<kOp>(a, b) : NAN;
  } else {
    return arithmetic<kOp>(a, b);
  }
}

double select(double condition, double a, double b) { return is_finite(condition) ? (condition != 0 ? a : b) : NAN; }

double call_one(const Instruction& step, double a, double b) {
  return is_finite(a) && is_finite(b) ? step.builtin->kernel(a, step.operand_count > 1 ? b : NAN, NAN) : NAN;
}

// An instruction with fewer operands has its first in the other places too.
SHEAF_SIMD void run_on_all(const Instruction& step, const double* const* in, double* __restrict out, int count) {
  const double* a = in[step.operands[0]];
  const double* b = in[step.operands[1]];
  if (step.kind == Instruction::Kind::operation) {
    with_numeric_operator(step.op, [&]<Operator kOp>() {
      for (int i = 0; i < count; ++i) out[i] = lane<kOp>(a[i], b[i]);
    });
  } else if (step.kind == Instruction::Kind::select) {
    const double* c = in[step.operands[2]];
    for (int i = 0; i < count; ++i) out[i] = select(a[i], b[i], c[i]);
  } else {
    for (int i = 0; i < count; ++i) out[i] = call_one(step, a[i], b[i]);
  }
}

double run_on_one(const Instruction& step, const double* const* in, int i) {
  const double a = in[step.operands[0]][i];
  const double b = in[step.operands[1]][i];
  if (step.kind == Instruction::Kind::operation) {
    return with_numeric_operator(step.op, [&]<Operator kOp>() { return lane<kOp>(a, b); });
  }
  return step.kind == Instruction::Kind::select ? select(a, b, in[step.operands[2]][i]) : call_one(step, a, b);
}

// The usual recurrence, in which the last step alone reads the carried value. That stays in a register.
void accumulate(const Instruction& step, const double* const* in, size_t carried, const Block& block) {
  const bool carries_a = step.operands[0] == carried;
  const bool carries_b = step.operands[1] == carried;
  const double* a = in[step.operands[0]];
  const double* b = in[step.operands[1]];
  with_numeric_operator(step.op, [&]<Operator kOp>() {
    double previous = in[carried][0];
    for (int i = 0; i < block.count; ++i) {
      block.out[i] = previous = lane<kOp>(carries_a ? previous : a[i], carries_b ? previous : b[i]);
    }
  });
}

SHEAF_SIMD void write_sequence(Sequence sequence, int first, int count, double* out) {
  for (int i = 0; i < count; ++i) out[i] = sequence.at(first + i);
}

// The numbers of one input, in `room` unless they already lie together. Those of another format than the first are NaN.
[[gnu::noinline]] const double* load_elements(const Table& table, const Block& block, double* room, Format& format) {
  bool has_format = false;
  const auto accepts = [&](Format next) {
    if (!std::exchange(has_format, true)) format = next;
    return next == format;
  };
  for (int done = 0; done < block.count;) {
    const CellBlock cells = table.block(block.first + done);
    const int count = std::min(cells.count, block.count - done);
    if (cells.numbers && accepts(cells.format)) {
      if (count == block.count) return cells.numbers;
      std::copy_n(cells.numbers, count, room + done);
    } else {
      for (int i = 0; i < count; ++i) {
        const bool fits = cells.values && cells.values[i].is_number() && accepts(cells.values[i].format());
        room[done + i] = fits ? cells.values[i].number() : NAN;
      }
    }
    done += count;
  }
  return room;
}

const double* load(const Feed& feed, const Block& block, const CellSource& cells, double* room, Format& format) {
  if (feed.kind == Feed::Kind::elements) {
    if (!feed.value->is_array() || !feed.value->array().is_numeric()) {
      return load_elements(Table(*feed.value, cells), block, room, format);
    }
    format = feed.value->array().format();
    return &feed.value->array().numbers()[block.first];
  }
  if (feed.kind == Feed::Kind::sequence) {
    format = feed.sequence->format;
    write_sequence(*feed.sequence, int(block.first), block.count, room);
  } else {
    format = feed.value->format();
    std::fill_n(room, block.count, feed.value->is_number() ? feed.value->number() : NAN);
  }
  return room;
}

// A uniform blank may stand for a value that is not known yet.
bool has_values(const Feed& feed) {
  if (feed.kind != Feed::Kind::uniform) return feed.kind == Feed::Kind::elements;
  return feed.value->is_number() || feed.value->is_text() || feed.value->is_boolean();
}

// Settles what a comparison of two inputs has left open, so that (A:A = "x") * B:B need not go to the tree.
[[gnu::noinline]] void compare_values(Operator op, const Feed& a, const Feed& b, const Block& block,
                                      const CellSource& cells) {
  if (!has_values(a) || !has_values(b)) return;
  const Table tables[] = {{*a.value, cells}, {*b.value, cells}};
  for (int done = 0; done < block.count;) {
    const CellBlock left = tables[0].block(block.first + done);
    const CellBlock right = tables[1].block(block.first + done);
    int count = block.count - done;
    if (a.kind == Feed::Kind::elements) count = std::min(count, left.count);
    if (b.kind == Feed::Kind::elements) count = std::min(count, right.count);
    for (int i = 0; i < count; ++i, ++done) {
      if (is_finite(block.out[done])) continue;
      const Value x = left.borrow(a.kind == Feed::Kind::elements ? i : 0);
      const Value y = right.borrow(b.kind == Feed::Kind::elements ? i : 0);
      if (!x.is_error() && !y.is_error()) block.out[done] = holds_between(op, x, y) ? 1 : 0;
    }
  }
}

Format format_of(const Instruction& step, const Format* formats) {
  const Format a = formats[step.operands[0]];
  const Format b = formats[step.operands[1]];
  if (step.kind == Instruction::Kind::call) return step.builtin->has(Trait::keeps_format) ? a : kAutomatic;
  if (step.kind == Instruction::Kind::operation)
    return is_comparison(step.op) ? kAutomatic : result_format(step.op, a, b);
  return b;
}

Format refuse(const Block& block) {
  std::fill_n(block.out, block.count, NAN);
  return kAutomatic;
}

}  // namespace

SHEAF_SIMD static bool has_only_finite(const double* numbers, int count) {
  int64_t others = 0;
  for (int i = 0; i < count; ++i) others += is_finite(numbers[i]) ? 0 : 1;
  return others == 0;
}

bool all_finite(const double* numbers, int count) { return has_only_finite(numbers, count); }

Format run_block(const RegisterProgram& program, const Feed* feeds, const Block& block, Evaluator& evaluator) {
  auto& blocks = evaluator.registers().blocks;
  const double* in[kMaxRegisters];
  union Formats {
    Formats() {}
    Format of[kMaxRegisters];
  } formats;
  const size_t last = program.size() - 1;
  const auto target = [&](size_t index) { return index == last ? block.out : blocks[index]; };

  // What depends on the carried input waits; all else is done for the whole block.
  uint64_t waiting = 0;
  size_t carried = 0;
  for (size_t n = 0; n <= last; ++n) {
    const Instruction& step = program[n];
    if (step.kind == Instruction::Kind::input) {
      const Feed& feed = feeds[step.operands[0]];
      formats.of[n] = kAutomatic;
      in[n] = load(feed, block, evaluator.cells(), blocks[n], formats.of[n]);
      if (feed.kind == Feed::Kind::carried) waiting |= uint64_t{1} << (carried = n);
      continue;
    }
    formats.of[n] = format_of(step, formats.of);
    if (step.kind == Instruction::Kind::select && formats.of[n] != formats.of[step.operands[2]]) return refuse(block);
    in[n] = target(n);
    if ((waiting >> step.operands[0] | waiting >> step.operands[1] | waiting >> step.operands[2]) & 1) {
      waiting |= uint64_t{1} << n;
    } else {
      run_on_all(step, in, target(n), block.count);
      const Instruction& a = program[step.operands[0]];
      const Instruction& b = program[step.operands[1]];
      if (step.is_comparison() && a.kind == Instruction::Kind::input && b.kind == Instruction::Kind::input &&
          !all_finite(in[n], block.count)) {
        compare_values(step.op, feeds[a.operands[0]], feeds[b.operands[0]], {block.first, block.count, target(n)},
                       evaluator.cells());
      }
    }
  }
  if (waiting == 0) return formats.of[last];
  if (formats.of[carried] != formats.of[last]) return refuse(block);

  waiting &= ~(uint64_t{1} << carried);
  if (waiting == uint64_t{1} << last && program[last].kind == Instruction::Kind::operation) {
    accumulate(program[last], in, carried, block);
    return formats.of[last];
  }
  double previous = blocks[carried][0];
  for (int i = 0; i < block.count; ++i) {
    blocks[carried][i] = previous;
    for (uint64_t left = waiting; left != 0; left &= left - 1) {
      const size_t n = std::countr_zero(left);
      target(n)[i] = run_on_one(program[n], in, i);
    }
    previous = block.out[i];
  }
  return formats.of[last];
}

}  // namespace sheaf
