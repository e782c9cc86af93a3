#include "engine/run/helpers.h"

#include <fmt/format.h>

#include "engine/run/typed/driver.h"
#include "engine/run/workers.h"

namespace sheaf {
namespace {

// Does steps by the tree, again and again in one frame.
class Caller {
 public:
  Caller(Evaluator& evaluator, const Loop& loop) : evaluator_(evaluator), loop_(loop), slots_(loop.code.slot_count) {}

  Value call(int64_t step) const {
    Value* slot = slots_.data();
    if (loop_.accumulator) *slot++ = std::move(*loop_.accumulator);
    for (size_t i = 0; i < loop_.inputs.size(); ++i) *slot++ = loop_.argument(i, step, evaluator_.cells());
    return evaluator_.call(loop_.code, slots_.data(), loop_.closure);
  }

  // The step's result as an element.
  Value element(int64_t step) const {
    if (!loop_.accumulator) return evaluator_.dereference(call(step));
    *loop_.accumulator = call(step);
    return evaluator_.dereference(loop_.accumulator->borrow());
  }

 private:
  Evaluator& evaluator_;
  const Loop& loop_;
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

struct CollectingSink {
  void numbers(int64_t /*step*/, std::span<const double> numbers, Format format) { results.push(numbers, format); }
  void value(int64_t /*step*/, Value&& value) { results.push(value); }
  void by_tree(int64_t step) { results.push(caller.element(step)); }

  Caller caller;
  Collector results;
};

struct WorkerSink {
  void numbers(int64_t step, std::span<const double> numbers, Format format) {
    for (const double number : numbers) value(step++, {number, format});
  }
  void value(int64_t step, Value&& value) {
    value.own();
    results[step - first].value = std::move(value);
  }
  void by_tree(int64_t step) { value(step, caller.element(step)); }

  Caller caller;
  int64_t first;
  std::span<Evaluator::Outcome> results;
};

struct ReducingSink {
  void numbers(int64_t /*step*/, std::span<const double> /*numbers*/, Format /*format*/) {}
  void value(int64_t /*step*/, Value&& /*value*/) {}
  void by_tree(int64_t step) { accumulator = caller.call(step); }

  Caller caller;
  Value& accumulator;
};

class MapJob final : public Job {
 public:
  MapJob(Evaluator& evaluator, const Loop& loop)
      : loop_(loop), driver_(evaluator, loop), sink_{{evaluator, loop}, Collector(loop.size)} {
    count = loop.size.count();
    least_cost = 50;
  }

  void run(int64_t begin, int64_t end) override { driver_.run(begin, end, sink_); }
  void run_apart(Evaluator& worker, int64_t begin, std::span<Evaluator::Outcome> results) override {
    WorkerSink sink{{worker, loop_}, begin, results};
    typed::Driver(worker, loop_).run(begin, begin + std::ssize(results), sink);
  }
  void keep(int64_t /*item*/, Evaluator::Outcome&& result) override { sink_.results.push(result.value); }
  Value finish() { return sink_.results.finish(); }

 private:
  const Loop& loop_;
  typed::Driver driver_;
  CollectingSink sink_;
};

Loop loop_of(Loop::Kind kind, const Value& lambda, Size size, std::span<const Input> inputs,
             Value* accumulator = nullptr) {
  return {kind, Closure::of(lambda).code, &Closure::of(lambda), size, inputs, accumulator};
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

Value tabulate(Context& context, const Value& lambda, Size size, std::span<const Input> inputs) {
  if (Value refusal = check_array_size(size.rows, size.columns); refusal.is_error()) return refusal;
  const Loop loop = loop_of(Loop::Kind::map, lambda, size, inputs);
  MapJob job(Evaluator::of(context), loop);
  run_job(Evaluator::of(context), job, loop.code.nanoseconds);
  return job.finish();
}

Value reduce_elements(Context& context, const Value& lambda, const Value& initial, const Table& table) {
  if (Value refusal = check_array_size(table.rows(), table.columns()); refusal.is_error()) return refusal;
  Value accumulator = initial;
  const Input elements(Input::Kind::elements, table.source());
  const Loop loop = loop_of(Loop::Kind::reduce, lambda, table.size(), {&elements, 1}, &accumulator);
  ReducingSink sink{{Evaluator::of(context), loop}, accumulator};
  typed::Driver(Evaluator::of(context), loop).run(0, table.count(), sink);
  return accumulator;
}

Value scan_elements(Context& context, const Value& lambda, const Value& initial, const Table& table) {
  if (Value refusal = check_array_size(table.rows(), table.columns()); refusal.is_error()) return refusal;
  Value accumulator = initial;
  const Input elements(Input::Kind::elements, table.source());
  const Loop loop = loop_of(Loop::Kind::scan, lambda, table.size(), {&elements, 1}, &accumulator);
  CollectingSink sink{{Evaluator::of(context), loop}, Collector(table.size())};
  typed::Driver(Evaluator::of(context), loop).run(0, table.count(), sink);
  return sink.results.finish();
}

}  // namespace sheaf
