// The native executor: a typed program as x86-64 code. Its pages are never writable and executable at once.
#pragma once

#include "engine/run/typed/machine.h"

namespace sheaf::typed {

class NativeCode {
 public:
  // False on other processors, in a build without Xbyak, and if the environment has SHEAF_NATIVE=0.
  static bool is_available();
  // Null if the system refuses executable memory. The program must not move afterwards.
  static std::unique_ptr<NativeCode> compile(const TypedProgram& program);

  NativeCode(void* pages, size_t size) : pages_(pages), size_(size) {}
  NativeCode(const NativeCode&) = delete;
  NativeCode& operator=(const NativeCode&) = delete;
  ~NativeCode();

  static constexpr int64_t kStopped = INT64_MAX;
  // Does the block's steps in order. Gives the index of the first that fails, else their count, or else kStopped.
  int64_t run(Machine& machine) const { return reinterpret_cast<int64_t (*)(Registers*)>(pages_)(&machine); }

 private:
  void* pages_;
  size_t size_;
};

}  // namespace sheaf::typed
