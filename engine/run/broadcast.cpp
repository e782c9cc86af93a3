#include "engine/run/broadcast.h"

#include <algorithm>
#include <vector>

#include "engine/builtin/primitive.h"
#include "engine/run/select/known_results.h"

namespace sheaf {
namespace {

constexpr int kLookAhead = 8;

[[gnu::always_inline]] inline void prefetch_text(const Value& value) {
  if (value.is_text()) __builtin_prefetch(&value.shared_text());
}

// The elements of one argument within a block.
struct Lane {
  [[gnu::always_inline]] Value operator[](int i) const {
    if (numbers) return std::isnan(numbers[i]) ? Value() : Value(numbers[i], format);
    return values ? values[i & mask].borrow() : Value();
  }

  const double* numbers = nullptr;
  const Value* values = nullptr;
  int mask = 0;  // 0 makes one value stand for all
  Format format;
};

class Broadcast {
 public:
  Broadcast(const Builtin& builtin, std::span<Value> arguments, std::span<const VaryingArgument> varying,
            const std::function<Value()>& call)
      : builtin_(builtin), arguments_(arguments), varying_(varying), call_(call), result_(varying[0].table.size()) {
    for (const Value& argument : arguments) lanes_.push_back({.values = &argument});
  }

  Value run(const Context& context) {
    constexpr int kLongestBlock = 4096;
    const int64_t elements = varying_[0].table.count();
    const std::optional<Operator> op = operator_of(builtin_);
    const bool is_numeric = op && is_numeric_operator(*op);
    const bool chooses = builtin_.primitive == Primitive::branch || builtin_.primitive == Primitive::first_true;
    const bool may_repeat =
        !is_numeric && !chooses && varying_.size() <= 2 && !builtin_.state && !builtin_.has(Trait::volatile_result);
    constexpr int64_t kFewestToKnow = 256;
    if (may_repeat && elements >= kFewestToKnow) known_.emplace(varying_.size());
    for (int64_t done = 0; done < elements;) {
      context.poll();
      int count = kLongestBlock;
      for (const VaryingArgument& argument : varying_) {
        const CellBlock block = argument.table.block(done);
        lanes_[argument.index] = {block.numbers, block.values, -1, block.format};
        count = std::min(count, block.count);
      }
      if (is_numeric) {
        with_numeric_operator(*op, [&]<Operator kOp>() { operate<kOp>(count); });
      } else if (chooses) {
        choose(count);
      } else {
        varying_.size() == 1 ? call_each<1>(count) : call_each<2>(count);
      }
      done += count;
    }
    return result_.finish();
  }

 private:
  [[gnu::noinline]] Value call_at(int i) {
    for (const VaryingArgument& argument : varying_) arguments_[argument.index] = lanes_[argument.index][i];
    return call_();
  }

  template <Operator kOp>
  [[gnu::noinline]] void operate(int count) {
    const Lane left = lanes_.front();
    const Lane right = lanes_.back();
    for (int i = 0; i < count; ++i) {
      if (is_comparison(kOp) && left.values && i + kLookAhead < count) prefetch_text(left[i + kLookAhead]);
      const Value element = quick_result<kOp>(left[i], right[i]);
      element.is_blank() ? result_.push(call_at(i)) : result_.push(element);
    }
  }

  // The lane of the value that IF or IFS chooses, or null if that takes its built-in.
  const Lane* chosen(int i) const {
    const Lane* lane = lanes_.data();
    for (const Lane* last = &lanes_.back(); lane < last; lane += 2) {
      const Value condition = (*lane)[i];
      if (condition.type() > Type::boolean) return nullptr;
      if (!condition.is_blank() && condition.boolean()) return lane + 1;
    }
    if (builtin_.primitive != Primitive::branch) return nullptr;
    return lanes_.size() > 2 ? lane : &no_;
  }

  void choose(int count) {
    for (int i = 0; i < count; ++i) {
      const Lane* lane = chosen(i);
      const Value element = lane ? (*lane)[i] : Value();
      lane&& element.type() <= Type::text ? result_.push(element) : result_.push(call_at(i));
    }
  }

  template <size_t kWidth>
  void call_each(int count) {
    const Lane first = lanes_[varying_.front().index];
    const Lane second = lanes_[varying_.back().index];
    int i = 0;
    for (; known_ && i < count; ++i) {
      const Value key[] = {first[i], kWidth > 1 ? second[i] : Value()};
      if (const Value* known = known_->find<kWidth>(key)) {
        result_.push(*known);
        continue;
      }
      const Value element = call_at(i);
      result_.push(element);
      if (!known_->add(key, element)) known_.reset();
    }
    for (; i < count; ++i) {
      if (i + kLookAhead < count) prefetch_text(first[i + kLookAhead]);
      result_.push(call_at(i));
    }
  }

  const Builtin& builtin_;
  std::span<Value> arguments_;
  std::span<const VaryingArgument> varying_;
  const std::function<Value()>& call_;
  std::vector<Lane> lanes_;  // by argument
  const Value false_ = false;
  const Lane no_{.values = &false_};
  std::optional<KnownResults> known_;
  ArrayBuilder result_;
};

}  // namespace

Value broadcast_in_blocks(Context& context, const Builtin& builtin, std::span<Value> arguments,
                          std::span<const VaryingArgument> varying, const std::function<Value()>& call) {
  return Broadcast(builtin, arguments, varying, call).run(context);
}

}  // namespace sheaf
