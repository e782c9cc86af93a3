#include "apps/web/browser.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sheaf::web {

// The browser has a process group of its own, so that it outlives the terminal, and not sheaf's limit on memory.
void start_browser(const std::string& url) {
  constexpr const char* kScript =
      R"sh(exec </dev/null >/dev/null 2>&1; ulimit -S -d "$(ulimit -H -d)"; ${BROWSER:-xdg-open} "$1" &)sh";
  const char* const arguments[] = {"sh", "-c", kScript, "sh", url.c_str(), nullptr};
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t shell = 0;
  if (posix_spawnp(&shell, "sh", nullptr, &attributes, const_cast<char* const*>(arguments), environ) == 0)
    waitpid(shell, nullptr, 0);
  posix_spawnattr_destroy(&attributes);
}

}  // namespace sheaf::web
