#include "apps/cli/activity.h"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "apps/cli/terminal.h"
#include "engine/builtin/context.h"
#include "engine/formats/document.h"

namespace sheaf::cli {
namespace {

using Seconds = std::chrono::duration<double>;
constexpr double kTick = 0.1;
constexpr double kProgressDelay = 1;
constexpr double kGrace = 2;

// Signals reach a process and not an object, so this is one for the process.
struct Shared {
  std::shared_ptr<Control> control = std::make_shared<Control>();
  std::atomic<bool> timed_out{false};
  std::atomic<bool> waiting{false};
  std::mutex mutex;
  std::string progress;
};

Shared& shared() {
  static Shared one;
  return one;
}

void print_timeout(double seconds) { print_note(fmt::format("sheaf: time ran out after {} s", seconds), Style::red); }

std::string progress_line(double elapsed) {
  const std::lock_guard lock(shared().mutex);
  const int64_t total = control()->cells_to_do;
  std::string text = shared().progress;
  if (text.empty()) text = total > 1 ? fmt::format("{} of {} cells", control()->cells_done.load(), total) : "working";
  return fmt::format("{}, {:.0f} s (Ctrl-C stops)", text, elapsed);
}

class Watch {
 public:
  Watch(std::optional<double> timeout, IfStuck if_stuck) : timeout_(timeout), if_stuck_(if_stuck) {
    resume();
    shared().timed_out = false;
    set_progress("");
    struct sigaction action {};
    action.sa_handler = [](int) { control()->stop = true; };
    action.sa_flags = SA_RESTART | (if_stuck == IfStuck::exit ? SA_RESETHAND : 0);
    sigaction(SIGINT, nullptr, &previous_);
    if (previous_.sa_handler != SIG_IGN) sigaction(SIGINT, &action, nullptr);
    if (timeout || isatty(STDERR_FILENO)) thread_ = std::thread([this] { keep_watch(); });
  }

  ~Watch() {
    sigaction(SIGINT, &previous_, nullptr);
    if (!thread_.joinable()) return;
    {
      const std::lock_guard lock(mutex_);
      finished_ = true;
    }
    wake_.notify_one();
    thread_.join();
    print_transient("");
  }

 private:
  void keep_watch() {
    const auto start = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    double stopped_for = 0;
    while (!wake_.wait_for(lock, Seconds(std::min(kTick, timeout_.value_or(kTick))), [&] { return finished_; })) {
      const double elapsed = Seconds(std::chrono::steady_clock::now() - start).count();
      if (timeout_ && elapsed >= *timeout_ && !shared().timed_out.exchange(true)) control()->stop = true;
      if (elapsed >= kProgressDelay && !shared().waiting) print_transient(progress_line(elapsed));
      if (timed_out() && control()->stop) stopped_for = elapsed - *timeout_;
      if (stopped_for > kGrace && if_stuck_ == IfStuck::exit) {
        print_timeout(*timeout_);
        std::_Exit(int(Status::failure));
      }
    }
  }

  std::optional<double> timeout_;
  IfStuck if_stuck_;
  struct sigaction previous_ {};
  std::mutex mutex_;
  std::condition_variable wake_;
  bool finished_ = false;
  std::thread thread_;
};

}  // namespace

const std::shared_ptr<Control>& control() { return shared().control; }

void poll_stop() {
  if (control()->stop) throw Interrupted{};
}

void resume() { control()->stop = false; }

bool timed_out() { return shared().timed_out; }

void set_progress(std::string text) {
  const std::lock_guard lock(shared().mutex);
  shared().progress = std::move(text);
}

Waiting::Waiting() { shared().waiting = true; }
Waiting::~Waiting() { shared().waiting = false; }

std::optional<Status> report_faults(const std::function<Status()>& work) {
  try {
    const Status status = work();
    flush_output();
    return status;
  } catch (const Interrupted&) {
    return std::nullopt;
  } catch (const FileError& error) {
    const bool has_place = !error.faults().empty() && !error.faults().front().place.file.empty();
    print_note(fmt::format("{}{}", has_place ? "" : "sheaf: ", error.what()));
  } catch (const std::bad_alloc&) {
    print_note("sheaf: out of memory", Style::red);
  } catch (const std::exception& error) {
    print_note(fmt::format("sheaf: {}", error.what()));
  }
  return Status::unusable;
}

std::optional<Status> supervise(const std::function<Status()>& work, std::optional<double> timeout, IfStuck if_stuck) {
  const std::optional<Status> status = report_faults([&] {
    const Watch watch(timeout, if_stuck);
    return work();
  });
  if (status || !timed_out()) return status;
  print_timeout(*timeout);
  return Status::failure;
}

}  // namespace sheaf::cli
