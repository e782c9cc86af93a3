#include "apps/cli/activity.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

#include "apps/cli/terminal.h"

namespace sheaf::cli {
namespace {

constexpr double kProgressDelay = 1;
constexpr double kGrace = 2;

struct Shared {
  std::shared_ptr<Supervisor> supervisor = std::make_shared<Supervisor>();
  std::atomic<bool> waiting{false};
  std::mutex mutex;
  std::string progress;
};

// It is never destroyed, as a signal may come at any time.
Shared& shared() {
  static Shared& one = *new Shared;
  return one;
}

void print_timeout(double seconds) { print_note(fmt::format("sheaf: time ran out after {} s", seconds), Style::red); }

std::string progress_line(double elapsed) {
  const std::lock_guard lock(shared().mutex);
  const Control& control = *supervisor()->control();
  const int64_t total = control.cells_to_do;
  std::string text = shared().progress;
  if (text.empty()) text = total > 1 ? fmt::format("{} of {} cells", control.cells_done.load(), total) : "working";
  return fmt::format("{}, {:.0f} s (Ctrl-C stops)", text, elapsed);
}

// While one exists, Ctrl-C cancels the work.
class CtrlC {
 public:
  explicit CtrlC(IfStuck if_stuck) {
    struct sigaction action {};
    action.sa_handler = [](int) { supervisor()->cancel(); };
    action.sa_flags = SA_RESTART | (if_stuck == IfStuck::exit ? SA_RESETHAND : 0);
    sigaction(SIGINT, nullptr, &previous_);
    if (previous_.sa_handler != SIG_IGN) sigaction(SIGINT, &action, nullptr);
  }
  ~CtrlC() {
    sigaction(SIGINT, &previous_, nullptr);
    print_transient("");
  }

 private:
  struct sigaction previous_ {};
};

}  // namespace

const std::shared_ptr<Supervisor>& supervisor() { return shared().supervisor; }

void poll_stop() {
  if (supervisor()->control()->stop) throw Interrupted{};
}

void resume() { supervisor()->resume(); }

bool timed_out() { return supervisor()->timed_out(); }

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

std::optional<Status> supervise(const std::function<Status()>& work, std::optional<double> timeout, IfStuck if_stuck,
                                const std::function<bool()>& is_outdated) {
  WorkLimits limits{timeout};
  const auto tick = [&](double elapsed) {
    if (is_outdated && is_outdated()) supervisor()->cancel();
    if (elapsed >= kProgressDelay && !shared().waiting) print_transient(progress_line(elapsed));
    if (if_stuck == IfStuck::exit && timed_out() && supervisor()->control()->stop && elapsed > *timeout + kGrace) {
      print_timeout(*timeout);
      std::_Exit(int(Status::failure));
    }
  };
  if (timeout || is_outdated || isatty(STDERR_FILENO)) limits.on_tick = tick;
  resume();
  set_progress("");
  const std::optional<Status> status = report_faults([&] {
    const CtrlC ctrl_c(if_stuck);
    return supervisor()->run(work, limits);
  });
  if (status || !timed_out()) return status;
  print_timeout(*timeout);
  return Status::failure;
}

}  // namespace sheaf::cli
