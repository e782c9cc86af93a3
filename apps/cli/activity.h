// Runs a command's work under the engine's Supervisor: Ctrl-C and --timeout stop it, and a terminal shows its progress
// after a second.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "apps/cli/command.h"
#include "engine/edit/session.h"

namespace sheaf::cli {

// Every session of the process has this one, as signals reach a process and not an object.
const std::shared_ptr<Supervisor>& supervisor();

// Throws Interrupted once the work is to stop. For long loops that calculate nothing.
void poll_stop();
// Lets a command calculate again after it has caught Interrupted, as to show the best result so far.
void resume();
// Whether the last stop came from --timeout and not from Ctrl-C.
bool timed_out();

// Shown instead of the count of cells, until the work ends. Any thread may call it, and often.
void set_progress(std::string text);

// While one exists, no progress is shown: the program is waiting for the user.
struct Waiting {
  Waiting();
  ~Waiting();
};

// Work that goes on for two seconds past its time, or meets a second Ctrl-C, is either ended with the process or
// waited for.
enum class IfStuck { exit, wait };

// Runs the work, and prints whatever it throws. Nothing if Ctrl-C stopped it.
std::optional<Status> report_faults(const std::function<Status()>& work);
// The same under the supervisor. `is_outdated` is asked now and then on another thread, and stops the work as Ctrl-C.
std::optional<Status> supervise(const std::function<Status()>& work, std::optional<double> timeout, IfStuck if_stuck,
                                const std::function<bool()>& is_outdated = nullptr);

}  // namespace sheaf::cli
