#include "engine/run/loops.h"

#include <fmt/core.h>

#include "engine/run/evaluator.h"
#include "engine/run/reference_nodes.h"
#include "engine/run/registers.h"
#include "engine/run/workers.h"

namespace sheaf {
namespace {

constexpr int64_t kLeastForKernel = 8;
constexpr int64_t kMostSharedAtOnce = 1 << 16;

Value element_argument(const Table& table, int row, int column) {
  return table.is_range() ? Value(Range::of(table.range().at(row, column))) : table.borrow(row, column);
}

// Calls one closure again and again in one frame.
class Caller {
 public:
  Caller(Evaluator& evaluator, const Closure& closure)
      : evaluator_(evaluator), closure_(closure), slots_(closure.code.slot_count) {}

  Value* arguments() const { return slots_.data(); }
  Value call() const { return evaluator_.call(closure_.code, slots_.data(), &closure_); }

  Value call_at(int64_t index, Size size, const Binder& bind) const {
    const auto at = uint32_t(index);
    bind(int(size.columns == 1 ? at : at / size.columns), int(size.columns == 1 ? 0 : at % size.columns), arguments());
    Value result = call();
    if (result.is_range()) result = evaluator_.dereference(std::move(result));
    return result;
  }

 private:
  Evaluator& evaluator_;
  const Closure& closure_;
  Slots slots_;
};

// Gathers the results of a loop into one array.
class Collector {
 public:
  explicit Collector(Size size) : size_(size), firsts_(size) {}

  void push(const Value& result) {
    if (!result.is_array()) {
      firsts_.push(result);
    } else if (result.array().count() == 1) {
      firsts_.push(result.array().borrow(0));
    } else {
      firsts_.push(Value());
      elements_ += result.array().size().count();
      if (elements_ <= kMaxArraySize) arrays_.emplace_back(count_, result);
    }
    ++count_;
  }
  void push(std::span<const double> numbers, Format format) {
    firsts_.push(numbers, format);
    count_ += int(numbers.size());
  }

  Value finish() {
    Value firsts = firsts_.finish();
    if (elements_ > kMaxArraySize) return check_array_size(elements_, 1);
    if (arrays_.empty()) return firsts;
    if (size_.count() == 1) return arrays_[0].second;

    // Assumed: rows stack down a column and columns line up along a row, padded with blanks.
    const bool stacks_rows = size_.columns == 1;
    std::vector<const Array*> lines(size_.count());
    int length = 1;
    for (const auto& [index, value] : arrays_) {
      const Array& array = *(lines[index] = &value.array());
      if (array.count() > 0 && (stacks_rows ? array.rows() > 1 : size_.rows > 1 || array.columns() > 1)) {
        return value_error(fmt::format("the lambda gave an array of {} by {}, where only {} fits", array.rows(),
                                       array.columns(),
                                       stacks_rows       ? "a row"
                                       : size_.rows == 1 ? "a column"
                                                         : "one value"));
      }
      length = std::max(length, int(array.count()));
    }
    if (length == 1) return firsts;
    return make_array(stacks_rows ? size_.rows : length, stacks_rows ? length : size_.columns,
                      [&](int row, int column) {
                        const size_t line = stacks_rows ? row : column;
                        const size_t offset = stacks_rows ? column : row;
                        if (lines[line]) return offset < lines[line]->count() ? lines[line]->borrow(offset) : Value();
                        return offset == 0 ? firsts.array().borrow(line) : Value();
                      });
  }

 private:
  Size size_;
  ArrayBuilder firsts_;
  int count_ = 0;
  int64_t elements_ = 0;
  std::vector<std::pair<int, Value>> arrays_;
};

// Runs a closure's kernel over tables. In a fold the first parameter is the accumulator.
class KernelLoop {
 public:
  KernelLoop(Evaluator& evaluator, const Closure& closure, std::span<const Table> tables, const Value* accumulator)
      : evaluator_(evaluator), closure_(closure), kernel_(*closure.code.kernel), values_(kernel_.inputs.size()) {
    for (size_t i = 0; i < values_.size(); ++i) {
      const Kernel::Input& input = kernel_.inputs[i];
      feeds_[i] = {Feed::Kind::uniform, &values_[i], nullptr};
      if (input.kind != Kernel::Input::Kind::parameter) continue;
      if (accumulator && input.index == 0) {
        feeds_[i] = {Feed::Kind::carried, accumulator, nullptr};
      } else {
        feeds_[i].kind = Feed::Kind::elements;
        values_[i] = tables[input.index - (accumulator ? 1 : 0)].to_value();
      }
    }
  }

  // The first element goes alone, and by the tree, which fills the memos.
  Block block_from(int64_t first, int64_t count) {
    return {first, int(std::min<int64_t>(first == 0 ? 1 : kBlockSize, count - first)), out_};
  }

  Format run(const Block& block) {
    evaluator_.poll();
    if (block.first == 0) {
      out_[0] = NAN;
      return kAutomatic;
    }
    for (size_t i = 0; i < values_.size(); ++i) {
      if (feeds_[i].kind == Feed::Kind::uniform && !values_[i].is_number())
        values_[i] = steady_value(kernel_.inputs[i]);
    }
    return run_block(kernel_.program, feeds_, block, evaluator_);
  }

 private:
  // Blank, which sends the elements that need it to the tree, until the tree has had reason to evaluate it.
  Value steady_value(const Kernel::Input& input) const {
    using Source = Kernel::Input::Kind;
    Value value = input.kind == Source::constant  ? input.constant.borrow()
                  : input.kind == Source::capture ? closure_.capture(input.index).borrow()
                  : input.kind == Source::memo    ? closure_.memo(input.index).borrow()
                                                  : range_of(input.cell, evaluator_);
    if (!value.is_range()) return value;
    const bool is_ready =
        !is_unevaluated(value) && value.range().is_cell() && evaluator_.cells().is_finished(value.range());
    return is_ready ? evaluator_.cells().peek(value.range().corner()) : Value();
  }

  Evaluator& evaluator_;
  const Closure& closure_;
  const Kernel& kernel_;
  Slots values_;
  Feed feeds_[kMaxInputs];
  double out_[kBlockSize];
};

// Does the next `count` calls on all threads. False if they must be done on this one.
bool share_calls(Workers& workers, const Closure& closure, Size size, const Binder& bind, int64_t first, int64_t count,
                 Collector& results) {
  std::vector<Value> shared(count);
  HeldResults held;
  const Workers::Result outcome = workers.run(count, [&](Evaluator& worker, int64_t begin, int64_t end) {
    const Closure own(closure.code, closure.values.size() - closure.code.memo_count);
    for (size_t i = 0; i < own.values.size(); ++i) own.values[i] = closure.values[i].borrow();
    const Caller caller(worker, own);
    for (int64_t i = begin; i < end; ++i) {
      const Value& result = shared[i] = caller.call_at(first + i, size, bind);
      held.add(result);
    }
  });
  if (outcome == Workers::Result::never) closure.code.nanoseconds.store(-1, std::memory_order_relaxed);
  if (outcome != Workers::Result::done) return false;
  for (const Value& result : shared) results.push(result);
  return true;
}

template <class Keep>
Value fold(Evaluator& evaluator, const Closure& closure, const Value& initial, const Table& table, Keep&& keep) {
  const Caller caller(evaluator, closure);
  Value accumulator = initial;
  const auto step = [&](int64_t index) {
    caller.arguments()[0] = std::move(accumulator);
    caller.arguments()[1] = element_argument(table, int(index / table.columns()), int(index % table.columns()));
    accumulator = caller.call();
    keep(accumulator);
  };
  if (!closure.code.kernel || table.count() < kLeastForKernel) {
    for (int64_t index = 0; index < table.count() && !evaluator.exhausted(); ++index) step(index);
    return accumulator;
  }
  KernelLoop loop(evaluator, closure, {&table, 1}, &accumulator);
  for (int64_t first = 0; first < table.count();) {
    const Block block = loop.block_from(first, table.count());
    const Format format = loop.run(block);
    const double* out = block.out;
    if (all_finite(out, block.count)) {
      for (int i = 0; i < block.count; ++i) keep(Value(out[i], format));
      accumulator = Value(out[block.count - 1], format);
    } else {
      for (int i = 0; i < block.count; ++i) step(first + i);
    }
    first += block.count;
  }
  return accumulator;
}

}  // namespace

Value check_lambda(const Value& lambda, size_t parameter_count) {
  if (lambda.is_error()) return lambda;
  if (!lambda.is_lambda()) return na_error("the last argument must be a LAMBDA or a named function");
  const size_t given = Closure::of(lambda).code.parameters.size();
  if (given == parameter_count) return {};
  return na_error(fmt::format("the lambda must have {} parameter{}, but has {}", parameter_count,
                              parameter_count == 1 ? "" : "s", given));
}

Value tabulate(Context& context, const Value& lambda, Size size, const Binder& bind) {
  if (Value refusal = check_array_size(size.rows, size.columns); refusal.is_error()) return refusal;
  Evaluator& evaluator = Evaluator::of(context);
  const Closure& closure = Closure::of(lambda);
  const Caller caller(evaluator, closure);
  Collector results(size);
  const int64_t count = size.count();
  std::atomic<float>& cost = closure.code.nanoseconds;

  // Calls are timed in batches that grow, until what is left looks worth sharing.
  Workers* workers = count > 1 ? evaluator.workers() : nullptr;
  Batches batches(count, cost.load(std::memory_order_relaxed) > 0);
  for (int64_t index = 0; index < count && !evaluator.exhausted();) {
    const float each = cost.load(std::memory_order_relaxed);
    const int64_t shared = std::min(count - index, kMostSharedAtOnce);
    if (workers && shared > 1 && batches.is_cost_trusted() && workers->worth_sharing(double(each) * double(shared))) {
      const int64_t start = clock_nanoseconds();
      if (share_calls(*workers, closure, size, bind, index, shared, results)) {
        cost.store(std::min(each, 2.0F * float(clock_nanoseconds() - start) / float(shared)),
                   std::memory_order_relaxed);
        index += shared;
        continue;
      }
      workers = nullptr;
    }
    const bool is_timed = workers && each >= 0;
    const int64_t calls = is_timed ? std::min(batches.next(), count - index) : count - index;
    const int64_t start = is_timed ? clock_nanoseconds() : 0;
    for (const int64_t end = index + calls; index < end && !evaluator.exhausted(); ++index) {
      results.push(caller.call_at(index, size, bind));
    }
    if (is_timed) cost.store(float(clock_nanoseconds() - start) / float(calls), std::memory_order_relaxed);
  }
  return results.finish();
}

Value map_elements(Context& context, const Value& lambda, std::span<const Table> tables) {
  const Size size = tables[0].size();
  const Binder bind = [&](int row, int column, Value* arguments) {
    for (size_t i = 0; i < tables.size(); ++i) arguments[i] = element_argument(tables[i], row, column);
  };
  const Closure& closure = Closure::of(lambda);
  if (!closure.code.kernel || size.count() < kLeastForKernel || size.count() > kMaxArraySize) {
    return tabulate(context, lambda, size, bind);
  }
  const Caller caller(Evaluator::of(context), closure);
  KernelLoop loop(Evaluator::of(context), closure, tables, nullptr);
  Collector results(size);
  for (int64_t first = 0; first < size.count();) {
    const Block block = loop.block_from(first, size.count());
    const Format format = loop.run(block);
    const double* out = block.out;
    if (all_finite(out, block.count)) {
      results.push({out, size_t(block.count)}, format);
    } else {
      for (int i = 0; i < block.count; ++i) {
        results.push(std::isfinite(out[i]) ? Value(out[i], format) : caller.call_at(first + i, size, bind));
      }
    }
    first += block.count;
  }
  return results.finish();
}

Value reduce_elements(Context& context, const Value& lambda, const Value& initial, const Table& table) {
  if (Value refusal = check_array_size(table.rows(), table.columns()); refusal.is_error()) return refusal;
  return fold(Evaluator::of(context), Closure::of(lambda), initial, table, [](const Value& /*step*/) {});
}

Value scan_elements(Context& context, const Value& lambda, const Value& initial, const Table& table) {
  if (Value refusal = check_array_size(table.rows(), table.columns()); refusal.is_error()) return refusal;
  Evaluator& evaluator = Evaluator::of(context);
  Collector results(table.size());
  fold(evaluator, Closure::of(lambda), initial, table,
       [&](const Value& step) { results.push(evaluator.dereference(step.borrow())); });
  return results.finish();
}

}  // namespace sheaf
