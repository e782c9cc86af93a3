// Runs a loop's steps on one thread: by a typed program once the code is hot, and by the tree wherever that cannot.
#pragma once

#include "engine/run/evaluator.h"
#include "engine/run/typed/machine.h"

namespace sheaf::typed {

class Version;

class Driver {
 public:
  Driver(Evaluator& evaluator, const Loop& loop);

  // Whether a typed program stands ready for the first step.
  bool is_typed() { return is_hot_ && choose_program(0); }
  // False once it is clear that none will.
  bool may_be_typed() const { return is_hot_; }

  // Does the steps from `first` up to `end`, in order. For each it calls one of these on the sink:
  //   numbers(step, span<const double>, Format)   with the results of several steps
  //   value(step, Value&&)                        with the result of one
  //   by_tree(step)                               for a step that the sink must do itself
  // The typed steps of a REDUCE only change the accumulator.
  template <class Sink>
  void run(int64_t first, int64_t end, Sink& sink) {
    while (first < end && !machine_.evaluator.exhausted()) {
      const Block block = is_hot_ ? next(first, end) : Block{.by_tree = end - first};
      if (machine_.loop.kind != Loop::Kind::reduce) deliver(block, first, sink);
      first += block.done;
      for (const int64_t last = first + block.by_tree; first < last && !machine_.evaluator.exhausted(); ++first) {
        sink.by_tree(first);
      }
    }
  }

 private:
  struct Block {
    int64_t done = 0;       // steps that have results
    int64_t by_tree = 0;    // steps after those
    bool has_gaps = false;  // a result that is NaN is a step for the tree too
    uint64_t tag = 0;
  };

  template <class Sink>
  void deliver(const Block& block, int64_t first, Sink& sink) {
    if (block.done > 0 && !block.has_gaps && Type(block.tag & 0xff) == Type::number) {
      return sink.numbers(first, {numbers_, size_t(block.done)}, tagged(block.tag, 0).format());
    }
    // A cell that the tree calculates may spill over what the block has read, so a fill takes the other results first.
    const bool are_gaps_last = block.has_gaps && machine_.loop.kind == Loop::Kind::fill;
    for (int64_t i = 0; i < block.done; ++i) {
      if (block.tag == 0) {
        sink.value(first + i, std::move(values_[i]));
      } else if (!std::isnan(numbers_[i])) {
        sink.value(first + i, tagged(block.tag, numbers_[i]));
      } else if (!are_gaps_last) {
        sink.by_tree(first + i);
      }
    }
    for (int64_t i = 0; are_gaps_last && i < block.done; ++i) {
      if (std::isnan(numbers_[i])) sink.by_tree(first + i);
    }
  }

  Block next(int64_t first, int64_t end);
  Block attempt_rows(int64_t first, int64_t end);
  Block attempt(int64_t first, int64_t end);
  Block execute(int64_t first, int count, int64_t end);
  void adapt_block_size(int64_t done, bool has_failed);
  bool choose_program(int64_t step);
  bool set_up(const TypedProgram& program);
  bool fits_accumulator(const TypedProgram& program) const;
  bool load_state(int64_t step);
  void store_state();

  Machine machine_;
  bool is_hot_;
  Version* version_ = nullptr;
  std::optional<Slots> slots_;
  int block_size_ = kBlockSize;
  int64_t patience_ = 1;  // the steps to leave to the tree after an attempt that did nothing
  int misfits_ = 0;
  std::unique_ptr<double[]> room_;  // for the streams
  size_t room_size_ = 0;
  std::vector<Value> values_;
  double numbers_[kBlockSize];
};

// Calls code that may recurse, by a typed program if one can. The slots start with the arguments.
Value call_recursive(Evaluator& evaluator, const Code& code, Value* slots, const Closure* closure);

}  // namespace sheaf::typed
