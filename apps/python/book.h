// A workbook as Python's threads share it. They take turns, and the one whose turn it is calculates without the GIL.
// Every member is called with the GIL held, which also guards all but the workbook itself.
#pragma once

#include <sheaf/sheaf.h>

#include <atomic>
#include <mutex>

#include "apps/python/interpreter.h"

namespace sheaf::python {

class Book {
 public:
  Book();  // closed until it is loaded
  Book(const Book&) = delete;
  ~Book();

  void load(api::Options options, const std::function<api::Workbook(const api::Options&)>& open);
  void load_copy(Book& original);
  void close();
  bool is_closed() const { return !workbook_; }

  // Gives work(workbook), which must not use Python. Ctrl-C and cancel() stop it.
  template <class Work>
  auto run(const Work& work) {
    const Turn turn(*this);
    api::Workbook& workbook = open_workbook();
    if constexpr (std::is_void_v<decltype(work(workbook))>) {
      interruptibly(cancel_workbook_, [&] { work(workbook); });
    } else {
      auto result = interruptibly(cancel_workbook_, [&] { return work(workbook); });
      // A fit that is stopped gives its best point instead of throwing.
      if (request_to_stop_) std::rethrow_exception(request_to_stop_);
      return result;
    }
  }

  // The same for work that is too short to be worth interrupting. It keeps the GIL unless a formula might need it.
  template <class Work>
  void run_briefly(const Work& work) {
    if (!functions_.empty()) return run(work);
    const Turn turn(*this);
    work(open_workbook());
  }

  // Stops the work that is running, if there is any.
  void cancel();

  // `function` is a sheaf._functions.Function. The book refers to it weakly, so that Python can collect a function that
  // refers to its own workbook.
  void add_function(nb::handle function);

  // Stops the calculations of daemon threads, before the process destroys what they use.
  static void stop_all();

 private:
  class Turn {
   public:
    explicit Turn(Book& book);
    ~Turn();

   private:
    Book& book_;
  };

  // As for a system call, work that a signal has stopped starts again unless the signal's handler raises.
  template <class Work>
  auto interruptibly(const std::function<void()>& cancel, const Work& work) {
    while (true) {
      try {
        const CancelOnInterrupt interrupt(cancel);
        handle_signals();
        const WithoutGil others_run;
        const Calculating calculating(is_calculating_);
        return work();
      } catch (const api::Cancelled&) {
        throw_unless_interrupted();
      }
    }
  }

  struct Calculating {
    explicit Calculating(std::atomic<bool>& flag) : is_on(flag) { is_on.store(true, std::memory_order_relaxed); }
    ~Calculating() { is_on.store(false, std::memory_order_release); }
    std::atomic<bool>& is_on;
  };

  struct Function {
    nb::weakref reference;
    api::NativeFunction native;  // without a body
    bool takes_tables = false;
  };

  api::Workbook& open_workbook();
  api::NativeFunction native(size_t index);
  void throw_unless_interrupted();
  template <class Result, class Argument>
  Result call_function(size_t index, std::span<const Argument> arguments);

  std::optional<api::Workbook> workbook_;
  std::vector<Function> functions_;  // in the order of their adding, so a later one replaces one of its name
  std::recursive_timed_mutex turns_;
  bool is_in_use_ = false;
  bool is_cancelled_ = false;  // by cancel(), and not by a signal
  std::atomic<bool> was_told_to_stop_ = false;
  std::atomic<bool> is_calculating_ = false;
  std::exception_ptr request_to_stop_;  // what a Python function raised that is no Exception, such as SystemExit
  std::function<void()> cancel_workbook_;
};

}  // namespace sheaf::python
