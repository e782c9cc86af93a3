// Remembers costly answers by what was asked. A formula filled down a table often asks for each row what it has asked
// for an earlier one, as SUM(FILTER(F:F, E:E = E2)) does where column E holds a few regions.
#pragma once

#include <boost/container/small_vector.hpp>
#include <string>

#include "engine/builtin/context.h"

namespace sheaf {

// An answer that takes fewer rows is found again as quickly as it is looked up.
inline constexpr size_t kFewestRowsToRemember = 64;

class Question {
 public:
  // `asker` is any address that tells this kind of question from the others.
  Question(Context& context, const void* asker) : context_(context) { add_bits(uintptr_t(asker)); }

  void add_bits(uint64_t bits) { text_.append(reinterpret_cast<const char*>(&bits), sizeof bits); }
  // A single value counts by its bits, a deferred array by its recipe, and any other table by where it lies.
  void add(const Table& table);
  void add(const Value& value) { add(Table(value, context_.cells())); }

  // The result of find(), or what that gave when the same was last asked.
  template <class Find>
  Value answer(const Find& find) {
    const Value* known = look_up();
    return known ? *known : keep(find());
  }

 private:
  struct Answers;

  const Value* look_up();
  Value keep(Value answer);

  Context& context_;
  std::string text_;
  boost::container::small_vector<Table, 4> tables_;
  std::shared_ptr<Answers> answers_;
};

}  // namespace sheaf
