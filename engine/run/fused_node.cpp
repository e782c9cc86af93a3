#include "engine/run/fused_node.h"

#include "engine/run/call.h"
#include "engine/run/evaluator.h"

namespace sheaf {
namespace {

// What SEQUENCE gives for these arguments, if they are so plain that it needs no checks.
std::optional<Sequence> plain_sequence(std::span<const Value> arguments) {
  double numbers[] = {1, 1, 1, 1};
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].is_plain_number()) return std::nullopt;
    numbers[i] = arguments[i].number();
  }
  const auto [rows, columns, start, step] = numbers;
  if (rows < 1 || columns < 1 || rows * columns > kMaxArraySize || rows * columns < kBlockSize) return std::nullopt;
  const Sequence sequence{{int(rows), int(columns)}, start, step};
  return std::isfinite(sequence.at(int(sequence.size.count()))) ? std::optional(sequence) : std::nullopt;
}

// One evaluation in array mode.
class Pass {
 public:
  Pass(const Fusion& fusion, Frame& frame)
      : fusion_(fusion), evaluator_(frame.evaluator), values_(fusion.inputs.size()) {
    for (size_t i = 0; i < values_.size(); ++i) evaluate_input(i, frame);
  }

  Value elements() {
    if (!is_regular_ || size_.count() <= 1) {
      for (size_t i = 0; i < values_.size(); ++i) {
        if (feeds_[i].kind == Feed::Kind::sequence) values_[i] = feeds_[i].sequence->to_array();
      }
      return by_tree(values_);
    }
    // Small arrays of plain numbers are the most common, and go straight to their place.
    if (size_.count() <= kBlockSize) {
      NumericArray result = new_numeric_array(size_);
      const Block block = block_at(0, result.numbers);
      const bool is_plain = run_block(fusion_.program, feeds_, block, evaluator_).is_automatic();
      if (is_plain && std::all_of(block.out, block.out + block.count, [](double x) { return std::isfinite(x); })) {
        return std::move(result.value);
      }
    }
    return elements_in_blocks();
  }

  [[gnu::noinline]] Value elements_in_blocks() {
    double out[kBlockSize];
    ArrayBuilder builder(size_);
    for (int64_t first = 0; first < size_.count(); first += kBlockSize) {
      const Block block = block_at(first, out);
      const Format format = run_block(fusion_.program, feeds_, block, evaluator_);
      if (all_finite(out, block.count)) {
        builder.push({out, size_t(block.count)}, format);
        continue;
      }
      for (int i = 0; i < block.count; ++i) {
        builder.push(std::isfinite(out[i]) ? Value(out[i], format) : element_by_tree(first + i));
      }
    }
    return builder.finish();
  }

  // Nothing unless all elements are numbers, and their sum is.
  [[gnu::noinline]] std::optional<Value> total() {
    if (!is_regular_ || size_.count() <= 1) return std::nullopt;
    double out[kBlockSize];
    double total = 0;
    Format first_format;
    for (int64_t first = 0; first < size_.count(); first += kBlockSize) {
      const Block block = block_at(first, out);
      const Format format = run_block(fusion_.program, feeds_, block, evaluator_);
      if (first == 0) first_format = format;
      total = add_in_order(total, out, block.count);
      if (!std::isfinite(total)) return std::nullopt;
    }
    return Value(total, first_format);
  }

 private:
  // Apart, so that the total stays in a register.
  [[gnu::noinline]] static double add_in_order(double total, const double* numbers, int count) {
    for (int i = 0; i < count; ++i) total += numbers[i];
    return total;
  }

  Block block_at(int64_t first, double* out) const {
    return {first, int(std::min<int64_t>(kBlockSize, size_.count() - first)), out};
  }

  void evaluate_input(size_t index, Frame& frame) {
    const Fusion::Input& input = fusion_.inputs[index];
    Value& value = values_[index];
    if (!input.sequence) {
      eval_into(value, *input.node, frame);
    } else {
      const Slots arguments(input.arguments.size());
      for (size_t i = 0; i < arguments.size(); ++i) eval_into(arguments[i], *input.arguments[i], frame);
      if (const std::optional<Sequence> sequence = plain_sequence(arguments.all())) {
        sequences_.reserve(values_.size());
        feeds_[index] = {Feed::Kind::sequence, nullptr, &sequences_.emplace_back(*sequence)};
        return meet(sequence->size);
      }
      value = call_builtin(*input.sequence, arguments.all(), frame);
    }

    const bool is_many = has_many(value);
    feeds_[index] = {is_many ? Feed::Kind::elements : Feed::Kind::uniform, &value, nullptr};
    if (!is_many) {
      if (value.is_range() || value.is_array()) value = evaluator_.to_scalar(value);
    } else if (value.is_array()) {
      meet(value.array().size());
    } else {
      is_regular_ &= value.range().size().count() <= kMaxArraySize &&
                     !evaluator_.cells().prepare(value.range(), evaluator_).is_error();
      meet(value.range().size());
    }
  }

  void meet(Size size) {
    is_regular_ &= size_.rows == 0 || size == size_;
    size_ = size;
  }

  Value by_tree(const Slots& inputs) const {
    Frame frame{evaluator_, inputs.data(), nullptr};
    return fusion_.tree_on_slots->eval(frame);
  }

  Value element_by_tree(int64_t index) const {
    const Slots inputs(values_.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Feed& feed = feeds_[i];
      inputs[i] = feed.kind == Feed::Kind::sequence   ? Value(feed.sequence->at(int(index)))
                  : feed.kind == Feed::Kind::elements ? Table(*feed.value, evaluator_.cells()).at(index)
                                                      : feed.value->borrow();
    }
    return by_tree(inputs);
  }

  const Fusion& fusion_;
  Evaluator& evaluator_;
  Slots values_;
  Feed feeds_[kMaxInputs];
  std::vector<Sequence> sequences_;
  Size size_;
  bool is_regular_ = true;  // all arrays have one size
};

// Much arithmetic in array mode only ever meets single values or short vectors, and for those the tree is quicker.
struct FusedNode final : Node {
  enum class Met : uint8_t { nothing, little, much };

  explicit FusedNode(Fusion fusion) : fusion(std::move(fusion)) {}

  Value eval(Frame& frame) const override {
    return frame.evaluator.in_array_mode() ? in_array_mode(frame) : fusion.tree->eval(frame);
  }

  [[gnu::noinline]] Value in_array_mode(Frame& frame) const {
    const Met before = met.load(std::memory_order_relaxed);
    Value result = before == Met::little ? fusion.tree->eval(frame) : in_one_pass(frame);
    const Met now =
        fusion.sum || (result.is_array() && result.array().count() > most_by_tree) ? Met::much : Met::little;
    if (now > before) met.store(now, std::memory_order_relaxed);
    return result;
  }

  [[gnu::noinline]] Value in_one_pass(Frame& frame) const {
    Pass pass(fusion, frame);
    frame.evaluator.poll();
    if (!fusion.sum) return pass.elements();
    if (std::optional<Value> total = pass.total()) return *total;
    Value elements = pass.elements();
    return call_builtin(*fusion.sum, {&elements, 1}, frame);
  }

  Fusion fusion;
  size_t most_by_tree = fusion.program.size() == 3 && fusion.inputs.size() == 2 ? 16 : 0;  // for one binary step
  mutable std::atomic<Met> met{Met::nothing};
};

}  // namespace

std::unique_ptr<Node> make_fused_node(Fusion fusion) { return std::make_unique<FusedNode>(std::move(fusion)); }

}  // namespace sheaf
