// Living with the Python interpreter: its global lock, its Ctrl-C, and its way of ending threads.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <csignal>
#include <functional>

namespace sheaf::python {

namespace nb = nanobind;

// Makes a call of Python's C API that may take the GIL. Once the interpreter is shutting down, such a call ends a
// daemon thread by unwinding it, which C++ code does not survive. So the thread is parked here instead.
template <class Call>
auto or_park(const Call& call) noexcept(false) {
  struct Parking {
    bool is_unwinding = true;
    ~Parking() {
      while (is_unwinding) pause();
    }
  } parking;
  const auto result = call();
  parking.is_unwinding = false;
  return result;
}

template <class... Arguments>
nb::object call(nb::handle function, const Arguments&... arguments) {
  PyObject* result = or_park([&] { return PyObject_CallFunctionObjArgs(function.ptr(), arguments.ptr()..., nullptr); });
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

// Runs Python's handlers for the signals that have come, and throws what they raise.
inline void handle_signals() {
  if (or_park(PyErr_CheckSignals) != 0) throw nb::python_error();
}

// Other Python threads run while this lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil() noexcept(false) {
    or_park([&] { return PyEval_RestoreThread(state_), true; });
  }

 private:
  PyThreadState* state_;
};

// Any thread may use Python while this lives.
class WithGil {
 public:
  WithGil() : state_(or_park(PyGILState_Ensure)) {}
  WithGil(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

// Python's handler of SIGINT only sets a flag, which nothing reads during a calculation. While this lives on the main
// thread, the signal also calls `cancel`. On other threads it does nothing, as Python does not interrupt them.
class CancelOnInterrupt {
 public:
  explicit CancelOnInterrupt(const std::function<void()>& cancel);
  CancelOnInterrupt(const CancelOnInterrupt&) = delete;
  ~CancelOnInterrupt();

  // Notes which thread is the main one. Call it once, before any of these is made.
  static void set_up();

 private:
  static void on_signal(int signal, siginfo_t* details, void* context);

  const std::function<void()>* cancel_ = nullptr;  // null if this does nothing
  CancelOnInterrupt* outer_ = nullptr;             // a Python function that a formula calls may use another workbook
};

}  // namespace sheaf::python
