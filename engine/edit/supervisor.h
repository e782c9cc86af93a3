// Stops work that is cancelled, or that runs past a limit on time or memory. The engine polls one flag, Control::stop.
// A supervisor sets that flag, and remembers why.
//
// A library cannot see every allocation, so a thread looks at the clock and at what the whole process holds. It starts
// with the first work that has a limit, and short pieces of work that follow one another do not wake it.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "engine/builtin/context.h"
#include "engine/grid/workbook.h"

namespace sheaf {

enum class StopCause : uint8_t { cancelled, time, memory };

// What Supervisor::run throws for work that was stopped. All that was calculated so far is kept.
struct Stopped : Interrupted {
  StopCause cause = StopCause::cancelled;
};

// A second piece of work would wait for the first, or change what it reads.
struct Busy : std::runtime_error {
  Busy() : std::runtime_error("the workbook is in use by a call that has not returned") {}
};

struct WorkLimits {
  std::optional<double> seconds;
  std::optional<uint64_t> bytes;  // that the whole process may hold
  // Is called on another thread about ten times a second, for as long as the work runs.
  std::function<void(double seconds)> on_tick;
};

class Supervisor {
 public:
  Supervisor() = default;
  ~Supervisor();

  // Every workbook under this supervisor is given it.
  const std::shared_ptr<Control>& control() const { return control_; }

  // Stops the work that is running, or else the next. Any thread may call these two, and so may a signal handler.
  void cancel() noexcept;
  // Takes back a stop that has not ended any work.
  void resume() noexcept;

  // Gives the work's result, or throws Stopped. Throws Busy if other work is running.
  template <class Work>
  decltype(auto) run(const Work& work, const WorkLimits& limits = {}) {
    const Running running(*this, limits);
    try {
      return work();
    } catch (const Interrupted&) {
      throw take_stop();
    } catch (const std::bad_alloc&) {
      ++failed_allocations_;
      throw;
    }
  }

  // Whether the latest work has been told to stop because its time ran out.
  bool timed_out() const { return passed_ == StopCause::time; }
  // Counts the works that std::bad_alloc has ended. That may leave a workbook's indexes half made.
  uint64_t failed_allocations() const { return failed_allocations_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Running {
    Running(Supervisor& supervisor, const WorkLimits& limits) : owner(supervisor) { owner.begin(limits); }
    ~Running() { owner.end(); }
    Supervisor& owner;
  };

  void begin(const WorkLimits& limits);
  void end();
  Stopped take_stop();
  void keep_watch();
  void stop_for(StopCause limit);

  std::shared_ptr<Control> control_ = std::make_shared<Control>();
  std::atomic<bool> is_cancelled_{false};
  std::atomic<bool> is_running_{false};
  std::atomic<StopCause> passed_{StopCause::cancelled};  // the limit that the latest work ran past, if any
  uint64_t failed_allocations_ = 0;

  std::mutex mutex_;                    // for all below
  const WorkLimits* limits_ = nullptr;  // of the work that is being watched
  Clock::time_point start_;
  uint64_t works_begun_ = 0;
  bool is_asleep_ = false;
  bool is_closing_ = false;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace sheaf
