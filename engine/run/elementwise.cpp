#include "engine/run/elementwise.h"

#include "engine/run/call.h"
#include "engine/run/select/deferred.h"
#include "engine/run/typed/driver.h"

namespace sheaf {
namespace {

constexpr int64_t kFewestElements = 24;  // below this, one operator at a time is quicker

Value by_tree(const Elementwise& elementwise, Value* operands, Evaluator& evaluator) {
  Frame frame{evaluator, operands, nullptr};
  return elementwise.code.body->eval(frame);
}

// The size of the result, if a loop over the operands is the way to get it.
std::optional<Size> loop_size(const Elementwise& elementwise, std::span<const Value> operands, Evaluator& evaluator) {
  Size size{1, 1};
  uint32_t arrays = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    const Value& operand = operands[i];
    if (!has_many(operand)) continue;
    if (is_deferred(operand)) return std::nullopt;
    const Size own = operand.is_array() ? operand.array().size() : operand.range().size();
    const auto agree = [](int a, int b) { return a == b || a == 1 || b == 1; };
    if (!agree(own.rows, size.rows) || !agree(own.columns, size.columns)) return std::nullopt;
    size = {std::max(size.rows, own.rows), std::max(size.columns, own.columns)};
    arrays |= 1U << i;
  }
  if (size.count() < kFewestElements || size.count() > kMaxArraySize) return std::nullopt;
  for (const uint32_t condition : elementwise.conditions) {
    if ((condition & arrays) == 0) return std::nullopt;
  }
  for (const auto& [one, other] : elementwise.comparisons) {
    if (other ? will_defer(operands[one], operands[*other], evaluator) : will_defer(operands[one], evaluator))
      return std::nullopt;
  }
  for (const Value& operand : operands) {
    if (operand.is_lambda() || (operand.is_array() && operand.array().count() == 0)) return std::nullopt;
    if (operand.is_range() && evaluator.cells().prepare(operand.range(), evaluator).is_error()) return std::nullopt;
  }
  return size;
}

class Elements {
 public:
  Elements(const Elementwise& elementwise, const Loop& loop, Evaluator& evaluator)
      : elementwise_(elementwise), loop_(loop), evaluator_(evaluator) {}

 protected:
  Value element(int64_t step) const {
    const Slots operands(loop_.inputs.size());
    for (size_t i = 0; i < operands.size(); ++i) operands[i] = loop_.argument(i, step, evaluator_.cells());
    return evaluator_.to_scalar(sheaf::by_tree(elementwise_, operands.data(), evaluator_));
  }

 private:
  const Elementwise& elementwise_;
  const Loop& loop_;
  Evaluator& evaluator_;
};

struct ArraySink : Elements {
  void numbers(int64_t /*step*/, std::span<const double> numbers, Format format) { builder.push(numbers, format); }
  void value(int64_t /*step*/, Value&& value) { builder.push(value); }
  void by_tree(int64_t step) { builder.push(element(step)); }

  ArrayBuilder builder;
};

// Adds as SUM does: numbers in order, in the format of the first, up to the first error.
struct SumSink : Elements {
  [[gnu::noinline]] void numbers(int64_t /*step*/, std::span<const double> numbers, Format their_format) {
    if (!format) format = their_format;
    double sum = total;
    for (const double number : numbers) sum += number;
    total = sum;
  }
  void value(int64_t step, Value&& value) {
    if (value.is_number()) numbers(step, {{value.number()}}, value.format());
    if (value.is_error() && !error.is_error()) error = value;
  }
  void by_tree(int64_t step) { value(step, element(step)); }

  double total = 0;
  std::optional<Format> format;
  Value error;
};

Value summed(const Elementwise& elementwise, Value elements, Evaluator& evaluator) {
  Frame frame{evaluator, nullptr, nullptr};
  return elementwise.sum ? call_builtin(*elementwise.sum, {&elements, 1}, frame) : std::move(elements);
}

[[gnu::noinline]] Value in_one_pass(const Elementwise& elementwise, std::span<Value> operands, Size size,
                                    Evaluator& evaluator) {
  std::vector<Input> inputs;
  inputs.reserve(operands.size());
  for (Value& operand : operands) {
    const bool is_array = has_many(operand);
    if (!is_array && (operand.is_array() || operand.is_range())) operand = evaluator.to_scalar(operand);
    inputs.emplace_back(is_array ? Input::Kind::elements : Input::Kind::uniform, operand);
  }
  const Loop loop{Loop::Kind::elementwise, elementwise.code, nullptr, size, inputs};
  typed::Driver driver(evaluator, loop);
  if (!driver.is_typed()) return summed(elementwise, by_tree(elementwise, operands.data(), evaluator), evaluator);
  if (elementwise.sum) {
    SumSink sink{{elementwise, loop, evaluator}};
    driver.run(0, size.count(), sink);
    if (sink.error.is_error()) return sink.error;
    if (std::isfinite(sink.total)) return {sink.total, sink.format.value_or(kAutomatic)};
  }
  ArraySink sink{{elementwise, loop, evaluator}, ArrayBuilder(size)};
  driver.run(0, size.count(), sink);
  return summed(elementwise, sink.builder.finish(), evaluator);
}

}  // namespace

Value apply_elementwise(const Elementwise& elementwise, std::span<Value> operands, Evaluator& evaluator) {
  if (const std::optional<Size> size = loop_size(elementwise, operands, evaluator)) {
    return in_one_pass(elementwise, operands, *size, evaluator);
  }
  return summed(elementwise, by_tree(elementwise, operands.data(), evaluator), evaluator);
}

Value ElementwiseNode::eval(Frame& frame) const {
  if (!frame.evaluator.in_array_mode()) return in_place->eval(frame);
  const Slots values(operands.size());
  for (size_t i = 0; i < values.size(); ++i) eval_into(values[i], *operands[i], frame);
  Value result = apply_elementwise(*elementwise, values.all(), frame.evaluator);
  result.own();
  return result;
}

}  // namespace sheaf
