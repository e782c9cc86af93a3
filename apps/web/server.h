// sheaf open: serves the page for one session. The calling thread talks HTTP, and a worker holds the session.
#pragma once

#include <functional>

#include "engine/edit/session.h"

namespace sheaf::web {

struct ServerOptions {
  uint16_t port = 0;  // 0 is any free one
  bool starts_browser = true;
  std::optional<double> timeout;                       // of each calculation
  std::function<void(std::string_view)> on_listening;  // with the page's whole address
  std::function<void(std::string_view)> on_note;       // for the terminal
};

// Returns after a signal. With unsaved changes, Ctrl-C must be repeated, and the other signals leave them in a new
// file. `open` runs on another thread. Its session needs a history, and the edits in that count as unsaved.
void serve(const std::function<Session()>& open, std::shared_ptr<Supervisor> supervisor, const ServerOptions& options);

}  // namespace sheaf::web
