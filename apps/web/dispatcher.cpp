#include "apps/web/dispatcher.h"

namespace sheaf::web {
namespace {

constexpr std::string_view kRoutePrefix = "/api/";
constexpr int kDeepestJson = 8;

Response json_response(int status, const Json& json) {
  return {status, json.dump(-1, ' ', false, Json::error_handler_t::replace), "application/json"};
}

Response failure(int status, std::string_view message) { return json_response(status, {{"error", message}}); }
Response dropped() { return json_response(409, {{"error", "stopped"}, {"stopped", true}}); }

// Lets only Stopped through.
Response attempt(const std::function<Json()>& work) {
  try {
    return json_response(200, work());
  } catch (const Stopped&) {
    throw;
  } catch (const Json::exception& error) {
    return failure(400, error.what());
  } catch (const std::bad_alloc&) {
    return failure(422, "out of memory");
  } catch (const std::exception& error) {
    return failure(422, error.what());
  }
}

// The limit on depth keeps the copying of a value within the stack.
Json parsed(const std::string& body) {
  return Json::parse(
      body, [](int depth, Json::parse_event_t, Json&) { return depth < kDeepestJson; }, false);
}

const Route* find_route(std::string_view name) {
  for (const std::span<const Route> routes : {grid_routes(), edit_routes(), panel_routes()}) {
    if (const auto found = std::ranges::find(routes, name, &Route::name); found != routes.end()) return &*found;
  }
  return nullptr;
}

}  // namespace

Dispatcher::Dispatcher(Workbench& bench, const std::shared_ptr<Supervisor>& supervisor)
    : bench_(bench), worker_(supervisor, [&bench] { bench.keep_up(); }) {
  worker_.add({[&bench] { bench.start_calculating(); }, [] {}});
}

void Dispatcher::handle(const Request& request, Respond respond) {
  const std::string name = request.path.starts_with(kRoutePrefix) ? request.path.substr(kRoutePrefix.size()) : "";
  if (name == "stop") return stop(std::move(respond));
  const Route* route = find_route(name);
  if (!route) return respond(failure(404, "there is no such route"));
  Json asked = parsed(request.body);
  if (!asked.is_object()) return respond(failure(400, "the request must be a JSON object"));
  if (route->kind == RouteKind::immediate) return respond(attempt([&] { return route->answer(bench_, asked); }));
  auto work = [this, route, asked = std::move(asked)] {
    const auto answer = [&] { return route->answer(bench_, asked); };
    return route->kind == RouteKind::edit ? with_state(edit(answer)) : bench_.supervisor().run(answer);
  };
  add_job(std::move(work), std::move(respond), *route);
}

void Dispatcher::add_job(std::function<Json()> work, Respond respond, const Route& route) {
  const auto shared = std::make_shared<Respond>(std::move(respond));
  worker_.add({[shared, work = std::move(work)] { (*shared)(attempt(work)); }, [shared] { (*shared)(dropped()); },
               route.kind == RouteKind::yielding ? route.name : "", route.kind == RouteKind::edit});
}

// Even an edit that fails may leave cells pending, as the trials of a fit do.
Json Dispatcher::edit(const std::function<Json()>& work) {
  Json result;
  std::exception_ptr fault;
  try {
    result = bench_.supervisor().run(work);
  } catch (...) {
    fault = std::current_exception();
  }
  bench_.set_progress("");
  bench_.start_calculating();
  if (fault) std::rethrow_exception(fault);
  return result;
}

Json Dispatcher::with_state(Json result) const {
  result["state"] = *bench_.summary().state;
  return result;
}

void Dispatcher::stop(Respond respond) {
  worker_.stop();
  const auto work = [this] {
    bench_.stop_calculating("The calculation was stopped.");
    return with_state({});
  };
  add_job(work, std::move(respond), {"stop", RouteKind::in_order});
}

}  // namespace sheaf::web
