#include "apps/python/interpreter.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

namespace sheaf::python {
namespace {

unsigned long main_thread = 0;
struct sigaction python_action {};
std::atomic<CancelOnInterrupt*> innermost = nullptr;
std::atomic<int> running_handlers = 0;

// Whether this call is one of a long run that follow each other within less time than `signal.signal` takes. Then the
// handler is still in place, and asking the system would take a quarter of the call's time.
bool is_in_tight_loop() {
  constexpr std::chrono::nanoseconds kLongestGap{2500};
  constexpr int kLeastCalls = 16;
  static std::chrono::steady_clock::time_point latest;
  static int calls = 0;
  const auto now = std::chrono::steady_clock::now();
  calls = now - std::exchange(latest, now) < kLongestGap ? std::min(calls + 1, kLeastCalls) : 0;
  return calls == kLeastCalls;
}

}  // namespace

void CancelOnInterrupt::set_up() {
  // Until `threading` is imported there is no other thread to speak of.
  const nb::object threading = nb::module_::import_("sys").attr("modules").attr("get")("threading");
  main_thread = threading.is_none() ? PyThread_get_thread_ident()
                                    : nb::cast<unsigned long>(threading.attr("main_thread")().attr("ident"));
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
}

CancelOnInterrupt::CancelOnInterrupt(const std::function<void()>& cancel) {
  if (PyThread_get_thread_ident() != main_thread) return;
  cancel_ = &cancel;
  outer_ = innermost.load(std::memory_order_relaxed);
  innermost.store(this, std::memory_order_release);
  if (is_in_tight_loop()) return;

  // Notebooks and asyncio keep replacing the handler, so this one must be put in front of theirs again.
  struct sigaction present {};
  sigaction(SIGINT, nullptr, &present);
  if (present.sa_sigaction == on_signal || present.sa_handler == SIG_DFL || present.sa_handler == SIG_IGN) return;
  python_action = present;
  present.sa_sigaction = on_signal;
  present.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &present, nullptr);
}

CancelOnInterrupt::~CancelOnInterrupt() {
  if (!cancel_) return;
  innermost = outer_;
  // The handler may be running on another thread, with this in its hands.
  while (running_handlers != 0) std::this_thread::yield();
}

void CancelOnInterrupt::on_signal(int signal, siginfo_t* details, void* context) {
  if (running_handlers++ > 0) {
    // Another library's handler has passed the signal back to this one, which it had replaced.
    PyErr_SetInterruptEx(signal);
  } else if (python_action.sa_flags & SA_SIGINFO) {
    python_action.sa_sigaction(signal, details, context);
  } else {
    python_action.sa_handler(signal);
  }
  for (const CancelOnInterrupt* each = innermost; each; each = each->outer_) (*each->cancel_)();
  --running_handlers;
}

}  // namespace sheaf::python
