// Takes the page's requests to their routes, on the thread that each route needs.
#pragma once

#include "apps/web/http.h"
#include "apps/web/routes.h"
#include "apps/web/worker.h"

namespace sheaf::web {

class Dispatcher {
 public:
  // From now on, and until it is destroyed, its worker holds the workbench's session.
  Dispatcher(Workbench& bench, const std::shared_ptr<Supervisor>& supervisor);

  void handle(const Request& request, Respond respond);

 private:
  void add_job(std::function<Json()> work, Respond respond, const Route& route);
  Json edit(const std::function<Json()>& work);
  Json with_state(Json result) const;
  void stop(Respond respond);

  Workbench& bench_;
  Worker worker_;
};

}  // namespace sheaf::web
