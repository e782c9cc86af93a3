#include "engine/builtin/sequence.h"

#include <cmath>
#include <typeinfo>

namespace sheaf {
namespace {

constexpr int kFewestDeferred = 512;

struct SequenceRecipe final : Recipe {
  explicit SequenceRecipe(const Sequence& sequence) : sequence(sequence) {}

  Value expand() const override {
    const Sequence numbers = sequence;
    NumericArray array = new_numeric_array(numbers.size, numbers.format);
    for (int i = 0; i < numbers.size.count(); ++i) array.numbers[i] = numbers.at(i);
    return std::move(array.value);
  }

  Sequence sequence;
};

}  // namespace

Value Sequence::to_array() const {
  const int count = int(size.count());
  if (!std::isfinite(at(count - 1))) {
    return make_array(size.rows, size.columns, [&](int row, int column) { return at(row * size.columns + column); });
  }
  return count < kFewestDeferred ? SequenceRecipe(*this).expand()
                                 : deferred_array(size, std::make_unique<SequenceRecipe>(*this));
}

const Sequence* sequence_of(const Value& value) {
  if (!value.is_array() || !value.array().is_deferred()) return nullptr;
  const Recipe& recipe = value.array().recipe();
  return typeid(recipe) == typeid(SequenceRecipe) ? &static_cast<const SequenceRecipe&>(recipe).sequence : nullptr;
}

}  // namespace sheaf
