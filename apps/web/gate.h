// Who gets in. Other users of the machine lack the token. Other sites in the user's browser lack it too, and they also
// fail on Origin or, where their name has been pointed at this machine, on Host.
#pragma once

#include "apps/web/http.h"

namespace sheaf::web {

class Gate {
 public:
  explicit Gate(uint16_t port);

  const std::string& query() const { return query_; }  // with the token, which every request needs
  std::string page_url() const;
  // Leads to the page once, and only from a process of this user. It is for a command line, which all users can read.
  std::string launch_url();

  // Gives nothing for a request that may pass.
  std::optional<Response> screen(const Request& request);
  // For every response: the page may load and ask only this server, and no other page may frame or read it.
  static std::vector<std::pair<std::string, std::string>> headers();

 private:
  uint16_t port_;
  std::string query_;
  std::string ticket_;  // empty unless a launch is expected
};

}  // namespace sheaf::web
