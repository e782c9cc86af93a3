// Assembles a typed program. It folds constants, reuses what has been computed, knows which numbers are finite, and
// runs each instruction of the setup as it is added, so that the specialiser can see the invariants' values.
#pragma once

#include <algorithm>

#include "engine/run/typed/machine.h"
#include "engine/run/typed/versions.h"
#include "engine/syntax/formula.h"

namespace sheaf::typed {

using Region = std::vector<Instruction>;

class Builder {
 public:
  explicit Builder(const Request& request);

  TypedProgram& program() { return *program_; }
  size_t size() const { return size_; }  // how many instructions there are so far
  std::unique_ptr<TypedProgram> finish();

  Ref constant(const Value& value);
  // The value of a constant, or the one that an invariant has now.
  const Value& sample(Ref invariant) const { return machine_[invariant]; }
  std::optional<double> known(Ref number) const;

  Ref new_local(bool is_box, bool is_finite = false);
  Ref new_parameter(bool is_box);  // of a function
  Ref new_accumulator();           // a finite number that does not follow the step
  Ref new_state();
  void assume_finite(Ref local) { locals_[local.index].is_finite = true; }
  bool is_finite(Ref number) const;
  void assume_whole(Ref local, double bound) { locals_[local.index].bound = bound; }
  // The most that a number's magnitude can be if it is known to be a whole one, and otherwise infinity.
  double whole_bound(Ref number) const;
  // Whether it may differ between two steps of the innermost loop that start from the same accumulator.
  bool follows_step(Ref ref) const { return ref.is_local() && locals_[ref.index].follows >= loop_depth(); }
  bool has_effects() const { return loops_.back().has_effects; }  // in the innermost loop's step so far

  Ref compute(Op op, Ref a, Ref b = {});
  Ref select(Ref condition, Ref a, Ref b);
  // As the operators compare numbers, by 15 digits.
  Ref compare(Operator op, Ref a, Ref b);
  void guard(Ref condition, Site* site = nullptr);
  Ref finite(Ref number, Site* site = nullptr);  // the number, after a guard
  Ref stream(const Stream& stream);

  // Adds an instruction to the current region, and gives its result. `reuse` gives an earlier one's if there is one.
  Ref add(Instruction instruction, bool gives_box);
  Ref reuse(Instruction instruction, bool gives_box);
  // The same for one that has no effect, which goes before the inner loops that do not change its operands.
  Ref reuse_before_loops(Instruction instruction, bool gives_box);
  void append(Instruction instruction);  // as it is
  // Adds a routine to the setup. Gives no Ref if it fails on the present values.
  Ref set_up(Instruction instruction);

  // Regions nest, and an instruction may use the results in those around it.
  void open(Region region = {}) { regions_.push_back(std::move(region)); }
  Region close();
  void splice(Region region) { std::ranges::move(region, std::back_inserter(regions_.back())); }
  bool is_in_branch() const { return regions_.size() > loops_.size(); }

  // An inner loop's body is a region, and so is each branch. This gives the index, which goes from `first` up to
  // `count`, and guards that there is a step. Guards in the body that have no site of their own blame this one.
  Ref open_loop(int first, Ref count, Site& site);
  // A number that goes from each step to the next, and that the loop leaves behind.
  Ref carry(Ref start, bool is_finite = true);
  void pass_on(Ref carried, Ref next) { loops_.back().carried.emplace_back(carried, next); }
  Ref carry_box(Ref start);  // the body sets it with the routine `keep`
  void close_loop();
  int loop_depth() const { return int(loops_.size()); }  // 1 outside all inner loops
  int depth_of(Ref ref) const;                           // the innermost loop in which it may change
  int loops_made() const { return loops_made_; }
  // Whether every step of the loops beyond that depth comes here.
  bool is_always_reached(int depth) const { return regions_.size() - loops_[depth].region == loops_.size() - depth; }
  // Does the work as if the loops beyond that depth had not begun.
  template <class Work>
  auto at_depth(int depth, const Work& work) {
    Suspended inner = suspend(loops_[depth].region);
    auto result = work();
    resume(std::move(inner));
    return result;
  }
  template <class Work>
  auto before_loop(const Work& work) {
    return at_depth(loop_depth() - 1, work);
  }

  // Sets aside all but `kept` of the open regions, until they are handed back.
  struct OpenLoop {
    size_t region;
    bool has_effects = false;
    Site* site = nullptr;
    Ref index;
    Ref count;
    std::vector<std::pair<Ref, Ref>> carried;  // each with its next value
    std::vector<Ref> boxes;
  };
  struct Suspended {
    std::vector<Region> regions;
    std::vector<OpenLoop> loops;
  };
  Suspended suspend(size_t kept);
  void resume(Suspended inner);

 private:
  struct Local {
    bool is_finite;
    int follows;     // the innermost loop on whose element it may depend, counted from 1
    int loop_depth;  // where it is defined
    double bound = INFINITY;
  };

  const Instruction* find(const Instruction& wanted) const;
  bool gives_finite(Op op, Ref a, Ref b) const;
  double bound_of(Op op, Ref a, Ref b) const;
  Ref compare_with_constant(Operator op, Ref a, double b);

  std::unique_ptr<TypedProgram> program_;
  Machine machine_;
  std::vector<Value> slots_;
  std::vector<int> slot_depths_;
  std::vector<Local> locals_;
  std::vector<Region> regions_;
  size_t size_ = 0;
  int loops_made_ = 0;
  std::vector<OpenLoop> loops_{{0}};  // the first is the one whose step the program is
};

}  // namespace sheaf::typed
