// Elementwise work on a column that is asked about again and again is put off, since few of its rows may matter.
//
// In SUMPRODUCT((C:C = C2) * F:F) filled down, `C:C = C2` gives a deferred array, and so does the product. SUMPRODUCT
// then finds from their recipes which rows it must read (sparse.h). A function that does not ask gets all the elements.
#pragma once

#include <array>
#include <boost/container/static_vector.hpp>
#include <span>
#include <typeinfo>

#include "engine/builtin/builtin.h"
#include "engine/run/code.h"
#include "engine/syntax/formula.h"

namespace sheaf {

struct Trials;

// An operator, IF, IFERROR, EXACT or a function of numbers, on single values and columns of one length.
class DeferredCall final : public Recipe {
 public:
  static constexpr size_t kMostOperands = 3;

  // Moves from the operands.
  DeferredCall(const Builtin& builtin, std::span<Value> operands, int call_count, const Context& context,
               std::shared_ptr<Trials> trials);

  std::span<const Value> operands() const { return {operands_.data(), operand_count_}; }
  Value expand() const override;

  const Builtin& builtin;
  const std::optional<Operator> op;
  const int call_count;  // with those among its operands

 private:
  std::array<Value, kMostOperands> operands_;
  size_t operand_count_;
  std::shared_ptr<Trials> trials_;  // null unless its range grows or moves
  CellSource& cells_;
  const Conventions& conventions_;
};

// Null unless the value is an array whose recipe is such a call, and has not been followed yet.
inline const DeferredCall* deferred_call(const Value& value) {
  if (!value.is_array() || !value.array().is_deferred()) return nullptr;
  const Recipe& recipe = value.array().recipe();
  return typeid(recipe) == typeid(DeferredCall) ? static_cast<const DeferredCall*>(&recipe) : nullptr;
}

inline bool is_deferred(const Value& value) { return deferred_call(value) != nullptr; }

// Whether an operator, in array mode, gives a deferred array. Asking counts as one more question about the column.
bool will_defer(const Value& a, const Value& b, Context& context);
// The same for one with a constant, whose result for the same column would have been remembered if that paid.
bool will_defer(const Value& column, Context& context);

// The deferred result of a call in array mode, or blank if it must be made now. It may evaluate lazy arguments.
Value defer(const Builtin& builtin, std::span<Value> arguments, Frame& frame, const Node* const* nodes);

// What a call gives for single values, which it may change.
Value call_on_elements(const DeferredCall& call, std::span<Value> elements, Context& context);

inline constexpr size_t kRowsPerBatch = 32;

// The elements of a few rows, which may be borrowed.
struct Elements {
  const Value& operator[](size_t index) const { return values[is_constant ? 0 : index]; }

  boost::container::static_vector<Value, kRowsPerBatch> values;
  bool is_constant = false;  // then one value stands for all, even for no rows
};

// Works out a column, a deferred array or a single value in some rows, where the comparisons `holding` are known to
// find their operands equal or in order.
void read_elements(const Value& operand, std::span<const int> rows, std::span<const DeferredCall* const> holding,
                   Context& context, Elements& elements);

// Calls visit(place, element) for any number of rows, until it returns false.
template <class Visit>
void for_each_element(const Value& operand, std::span<const int> rows, std::span<const DeferredCall* const> holding,
                      Context& context, const Visit& visit) {
  for (size_t first = 0; first < rows.size(); first += kRowsPerBatch) {
    const std::span<const int> batch = rows.subspan(first, std::min(kRowsPerBatch, rows.size() - first));
    Elements elements;
    read_elements(operand, batch, holding, context, elements);
    for (size_t i = 0; i < batch.size(); ++i) {
      if (!visit(first + i, elements[i])) return;
    }
  }
}

}  // namespace sheaf
