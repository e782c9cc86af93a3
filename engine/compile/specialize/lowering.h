// One attempt at a typed program. An attempt that learns that it has assumed too much says so, and is made again.
#pragma once

#include <map>

#include "engine/compile/expression.h"
#include "engine/compile/specialize/primitives.h"
#include "engine/run/scoped.h"

namespace sheaf::typed {

// What attempts have settled on, such as the types of an accumulator and of the results of recursive functions.
class Guesses {
 public:
  // The type to assume. Its refs mean nothing.
  const Symbol& type(size_t id, const Symbol& first_guess) {
    return guesses_.try_emplace(id, Guess{first_guess}).first->second.type;
  }
  // The first correction takes the type that was found, and the second a box.
  void correct(size_t id, const Symbol& found);

  // How the accumulator of each inner REDUCE or SCAN is held. Each attempt that finds one too narrow takes the next.
  enum class Form : uint8_t { as_it_starts, after_first_step, boxed };
  std::map<uint64_t, Form> forms;

 private:
  struct Guess {
    Symbol type;
    int corrections = 0;
  };
  std::map<size_t, Guess> guesses_;
};

class Lowering {
 public:
  Lowering(const Request& request, Guesses& guesses);

  // The result is null if it must be made again, or cannot be made.
  std::unique_ptr<TypedProgram> run();
  bool must_repeat() const { return must_repeat_ && !is_hopeless_; }

 private:
  // What becomes of an expression's value.
  struct Use {
    bool is_read;        // a reference to one cell would only be read
    bool is_next_state;  // it is the result of a REDUCE's step, on a path that does not depend on the element
    bool is_result;      // it is the result of the recursive function being made
    Primitive fold;      // is all that reads it, so that a loop may give its total in place of its elements
    bool is_moved;       // it is evaluated before the inner loop in which it stands
  };

  // The body of the step, or of a call that is inlined in it.
  struct Activation {
    const Code& code;
    std::vector<Symbol> slots;
    std::vector<Symbol> captures;
    uint64_t key;
    const Activation* caller;
  };

  struct Recursive {
    Symbol callee;  // with the arguments after its captures; a part that is not invariant is a parameter
    bool array_mode;
    Symbol result;
  };

  static constexpr int kMostNesting = 120;

  using Branch = std::function<Symbol(Use)>;

  // The loop around the step, in specializer.cpp.
  Symbol parameter(size_t input);
  Symbol accumulator();
  Symbol fresh(Symbol type, const std::function<Ref(const Symbol& leaf)>& make);
  void pass_on(const Symbol& state, const Symbol& result);
  void give(Symbol result);
  Lowered running_total(const Expression& e);

  // Expressions, in expressions.cpp.
  Symbol lower(const Expression& e, Use use = {});
  Symbol lower_kind(const Expression& e, Use use);
  std::vector<Symbol> lower_all(std::span<const Expression> all, Use use = {});
  Lowered hoist(const Expression& e);
  int depth_of_inputs(const Expression& e) const;
  Instruction subtree(const Expression& e, Routine routine);
  Symbol counted(Symbol result);  // as a call out, if it is one
  Symbol by_tree(const Expression& e);
  Symbol give_up_on(const Expression& e);
  Symbol reference(const Expression& e);
  Symbol builtin(const Expression& e, Use use);
  Symbol memo(const Expression& e, Use use);
  Symbol elementwise(const Expression& e, Use use);

  // Helpers within the step, in inner_loops.cpp.
  Lowered helper(const Builtin& builtin, Symbols arguments, uint64_t key, Use use);
  Lowered unrolled_loop(const Builtin& builtin, Symbols arguments, uint64_t key);
  Lowered map_loop(Primitive helper, Symbols tables, const Symbol& lambda, Primitives::Collection collection);
  Lowered fold_loop(bool is_scan, Symbols arguments, const Symbol& lambda, Primitives::Collection collection);
  Symbol argument_at(const Symbol& table, const Elements& elements, Ref row, Ref column, uint64_t key);
  Symbol helper_argument(const Expression& e);

  // Choices, in branches.cpp.
  Symbol choice(const Expression& e, Use use);
  Symbol first_true(const Expression& e, size_t next, const Symbol* subject, Use use);
  Symbol unless_error(const Expression& e, Use use);
  Symbol branch_on_each(const Expression& e, const Symbol& conditions, Use use);
  Ref condition(const Symbol& value, const Expression& e);
  Symbol branch(Ref condition, Use use, uint64_t key, const Branch& if_true, const Branch& if_false);
  void unify_characters(std::span<Symbol, 2> sides);
  Symbol fail(const Expression& e);

  // Calls, in calls.cpp.
  Symbol apply(const Symbol& callee, std::vector<Symbol> arguments, uint64_t key, Use use);
  Symbol enter(const Symbol& closure, std::vector<Symbol> arguments, uint64_t key, Use use, int depth);
  Lowered recurse(Symbol callee, std::vector<Symbol> arguments, const Activation& outer, uint64_t key, Use use);
  Symbol generalize(const Symbol& actual, const Symbol* outer, uint64_t key, Function& function);
  void define(size_t index);
  Symbol passable(const Symbol& argument);

  const Symbol& variable(Variable name) const {
    return name.is_capture ? frame_->captures[name.index] : frame_->slots[name.index];
  }
  uint64_t key_of(const Expression& e) const { return mix_keys(frame_->key, std::bit_cast<uintptr_t>(&e)); }
  // A strike here leaves the expression to the tree.
  Site& site_of(const Expression& e) { return values_.site(mix_keys(key_of(e), Role::tree)); }

  const Request& request_;
  const Loop& loop_;
  Guesses& guesses_;
  Builder builder_;
  Values values_;
  Primitives primitives_;
  Activation* frame_ = nullptr;
  Function* function_ = nullptr;
  std::vector<Recursive> recursives_;  // each is the program's function with the next index
  Symbol state_;
  Ref returned_;  // the slot through which functions give boxes
  int fuel_;
  int nesting_ = 0;
  int calls_out_ = 0;  // how many parts have been left to built-ins or the tree
  bool must_repeat_ = false;
  bool is_hopeless_ = false;
};

}  // namespace sheaf::typed
