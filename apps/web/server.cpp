#include "apps/web/server.h"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>

#include "apps/web/browser.h"
#include "apps/web/gate.h"
#include "apps/web/page.h"
#include "apps/web/routes.h"
#include "apps/web/worker.h"

namespace sheaf::web {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::string_view kRoutePrefix = "/api/";
constexpr std::chrono::seconds kTimeToConfirm{10};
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

class Site {
 public:
  Site(Workbench& bench, const std::shared_ptr<Supervisor>& supervisor, const Gate& gate)
      : bench_(bench), gate_(gate), worker_(supervisor, [&bench] { bench.keep_up(); }) {
    worker_.add({[&bench] { bench.start_calculating(); }, [] {}});
  }

  void handle(const Request& request, Respond respond) {
    if (request.method == "GET") return respond(part_of_page(request.path));
    if (request.method != "POST") return respond({405, "Only GET and POST are served.\n"});
    const std::string name = request.path.starts_with(kRoutePrefix) ? request.path.substr(kRoutePrefix.size()) : "";
    if (name == "stop") return stop(std::move(respond));
    const Route* route = find_route(name);
    if (!route) return respond(failure(404, "there is no such route"));
    Json asked = parsed(request.body);
    if (!asked.is_object()) return respond(failure(400, "the request must be a JSON object"));
    if (route->kind == RouteKind::immediate) return respond(attempt([&] { return route->answer(bench_, asked); }));
    add_job([this, route, asked = std::move(asked)] { return answer(*route, asked); }, std::move(respond),
            route->kind == RouteKind::yielding ? route->name : "");
  }

 private:
  Response part_of_page(std::string_view path) const {
    if (path == "/")
      return {200, fmt::format(fmt::runtime(kPageHtml), fmt::arg("query", gate_.query())), "text/html; charset=utf-8"};
    if (path == "/page.js") return {200, std::string(kPageScript), "text/javascript; charset=utf-8"};
    if (path == "/page.css") return {200, std::string(kPageStyle), "text/css; charset=utf-8"};
    return {404, "sheaf serves no files.\n"};
  }

  void add_job(std::function<Json()> work, Respond respond, std::string_view topic) {
    const auto shared = std::make_shared<Respond>(std::move(respond));
    worker_.add(
        {[shared, work = std::move(work)] { (*shared)(attempt(work)); }, [shared] { (*shared)(dropped()); }, topic});
  }

  Json answer(const Route& route, const Json& asked) {
    const auto work = [&] { return route.answer(bench_, asked); };
    return route.kind == RouteKind::edit ? with_state(edit(work)) : bench_.supervisor().run(work);
  }

  // Even an edit that fails may leave cells pending, as the trials of a fit do.
  Json edit(const std::function<Json()>& work) {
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

  Json with_state(Json result) const {
    result["state"] = *bench_.summary().state;
    return result;
  }

  void stop(Respond respond) {
    worker_.stop();
    const auto work = [this] {
      bench_.stop_calculating("The calculation was stopped.");
      return with_state({});
    };
    add_job(work, std::move(respond), "");
  }

  Workbench& bench_;
  const Gate& gate_;
  Worker worker_;
};

// Gives the name of the new file, beside the workbook.
std::string rescue(Workbench& bench) {
  constexpr double kSeconds = 5;
  std::filesystem::path path;
  for (int number = 1; path.empty() || exists(path); ++number) {
    path = bench.path();
    path.replace_extension(number == 1 ? ".unsaved.sheet" : fmt::format(".unsaved-{}.sheet", number));
  }
  bench.supervisor().run([&] { bench.session().save_source(path, Overwrite::own_file); }, {kSeconds});
  return path;
}

}  // namespace

void serve(Session session, const std::shared_ptr<Supervisor>& supervisor, const ServerOptions& options) {
  if (kPageScript.empty())
    throw std::runtime_error("this build has no page; build again with esbuild and CodeMirror 5 (libjs-codemirror)");
  Workbench bench(std::move(session), supervisor, options.timeout);
  HttpServer server(options.port);
  Gate gate(server.port());
  std::optional<Site> site(std::in_place, bench, supervisor, gate);

  int last_signal = 0;
  std::optional<Clock::time_point> asked_at;
  const auto on_signal = [&](int signal) {
    last_signal = signal;
    if (signal != SIGINT || !bench.summary().has_unsaved_changes) return true;
    if (asked_at && Clock::now() - *asked_at < kTimeToConfirm) return true;
    asked_at = Clock::now();
    options.on_note("\nThere are unsaved changes. Save them in the page, or press Ctrl-C again to discard them.");
    return false;
  };
  const Handlers handlers{[&](const Request& request) { return gate.screen(request); },
                          [&](const Request& request, Respond respond) { site->handle(request, std::move(respond)); },
                          on_signal, Gate::headers()};
  options.on_listening(gate.page_url());
  if (options.starts_browser) start_browser(gate.launch_url());
  server.run(handlers);

  site.reset();
  if (last_signal != SIGINT && bench.summary().has_unsaved_changes)
    options.on_note("The unsaved changes are in " + rescue(bench));
}

}  // namespace sheaf::web
