// Recursion in formulas is recursion in C++. When a thread's stack runs low, the evaluation goes on in a new thread
// with a large stack while the old one waits, so shallow formulas pay nothing and any thread may call the engine.
#pragma once

#include <cstdint>
#include <functional>

namespace sheaf {

// Smaller is deeper.
[[gnu::always_inline]] inline uintptr_t stack_position() {
  return reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
}

// The position below which this thread has no room for one more formula's tree.
uintptr_t stack_floor();

// Worth keeping, since the first touch of its pages costs more than the calls that fill them.
class LargeStack {
 public:
  LargeStack();  // throws std::bad_alloc if there is no room
  LargeStack(const LargeStack&) = delete;
  LargeStack& operator=(const LargeStack&) = delete;
  ~LargeStack();

  // Runs the work to its end on this stack, and passes on what it throws.
  void run(const std::function<void()>& work);

 private:
  void* bottom_;
};

}  // namespace sheaf
