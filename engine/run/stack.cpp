#include "engine/run/stack.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <exception>
#include <new>

#include "engine/value/platform.h"

namespace sheaf {
namespace {

constexpr size_t kStackBytes = size_t{64} << 20;
constexpr size_t kGuardBytes = size_t{64} << 10;
#ifdef SHEAF_SANITIZED
constexpr size_t kReserveBytes = size_t{6} << 20;
#else
constexpr size_t kReserveBytes = size_t{2} << 20;
#endif

uintptr_t stack_bottom() {
  const uintptr_t bottom = thread_stack_bottom();
  // Under `ulimit -s unlimited`, the system promises more than it can give.
  return bottom == 0 ? stack_position() : std::max(bottom, stack_position() - kStackBytes);
}

struct Job {
  const std::function<void()>& work;
  std::exception_ptr thrown;
};

void* run_job(void* argument) {
  auto& job = *static_cast<Job*>(argument);
  try {
    job.work();
  } catch (...) {
    job.thrown = std::current_exception();
  }
  return nullptr;
}

}  // namespace

uintptr_t stack_floor() {
  thread_local const uintptr_t floor = stack_bottom() + kReserveBytes;
  return floor;
}

LargeStack::LargeStack() : bottom_(map_stack(kStackBytes)) {
  if (!bottom_) throw std::bad_alloc();
  mprotect(bottom_, kGuardBytes, PROT_NONE);
}

LargeStack::~LargeStack() { munmap(bottom_, kStackBytes); }

void LargeStack::run(const std::function<void()>& work) {
  Job job{work, nullptr};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, bottom_, kStackBytes);
  pthread_t thread{};
  const int failed = pthread_create(&thread, &attributes, run_job, &job);
  pthread_attr_destroy(&attributes);
  if (failed != 0) throw std::bad_alloc();
  pthread_join(thread, nullptr);
  if (job.thrown) std::rethrow_exception(job.thrown);
}

}  // namespace sheaf
