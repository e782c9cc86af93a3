#pragma once

#include <string>

namespace sheaf::web {

// Starts $BROWSER, or else xdg-open, and does not wait for it. A failure is silent, as the address has been printed.
void start_browser(const std::string& url);

}  // namespace sheaf::web
