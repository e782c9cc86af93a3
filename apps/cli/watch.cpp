#include "apps/cli/watch.h"

#include <unistd.h>

#include <map>
#include <mutex>

#include "apps/cli/activity.h"
#include "apps/cli/files.h"
#include "apps/cli/invocation.h"
#include "apps/cli/terminal.h"

namespace sheaf::cli {
namespace {

constexpr useconds_t kPause = 150'000;

std::vector<std::string> listing(const Invocation& invocation) {
  try {
    return find_files(invocation.texts("PATH"), {".sheet", ".xlsx", ".xlsm"});
  } catch (const FileError&) {
    return {};
  }
}

}  // namespace

void watch(const Command& command, const std::vector<Argument>& arguments, std::optional<double> timeout) {
  while (true) {
    std::mutex mutex;  // as the supervisor's thread looks at the stamps while the command runs
    std::map<std::string, FileStamp> stamps;
    Invocation invocation(arguments);
    invocation.set_loader([&](const std::string& path) {
      const std::lock_guard lock(mutex);
      stamps.try_emplace(path, stamp_of(path));
      return read_file(path);
    });
    const std::vector<std::string> listed = listing(invocation);
    bool has_changed = false;
    const auto is_outdated = [&] {
      const std::lock_guard lock(mutex);
      const auto differs = [](const auto& file) { return stamp_of(file.first) != file.second; };
      return has_changed = has_changed || std::ranges::any_of(stamps, differs) || listing(invocation) != listed;
    };
    clear_screen();
    if (supervise([&] { return command.run(invocation); }, timeout, IfStuck::wait, is_outdated)) {
      print_note("Watching for changes. Ctrl-C stops.", Style::dim);
    } else if (!has_changed) {
      return;
    }
    while (!is_outdated()) usleep(kPause);
    usleep(kPause);  // lets the writer finish
  }
}

}  // namespace sheaf::cli
