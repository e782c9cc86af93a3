#include "apps/web/server.h"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>
#include <future>

#include "apps/web/browser.h"
#include "apps/web/dispatcher.h"
#include "apps/web/gate.h"
#include "apps/web/page.h"

namespace sheaf::web {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kTimeToConfirm{10};
// Most files load or fail within this, and one that fails then starts no browser. A larger one loads beside the page.
constexpr std::chrono::milliseconds kQuickLoad{50};

Response part_of_page(std::string_view path, const Gate& gate) {
  if (path == "/")
    return {200, fmt::format(fmt::runtime(kPageHtml), fmt::arg("query", gate.query())), "text/html; charset=utf-8"};
  if (path == "/page.js") return {200, std::string(kPageScript), "text/javascript; charset=utf-8"};
  if (path == "/page.css") return {200, std::string(kPageStyle), "text/css; charset=utf-8"};
  return {404, "sheaf serves no files.\n"};
}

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

class Server {
 public:
  Server(std::shared_ptr<Supervisor> supervisor, const ServerOptions& options)
      : supervisor_(std::move(supervisor)), options_(options), http_(options.port), gate_(http_.port()) {}

  void run(const std::function<Session()>& open) {
    std::packaged_task<Session()> load(open);
    loaded_ = load.get_future();
    const std::jthread loader([&] {
      load();
      http_.post([this] { take_session(); });
    });
    if (loaded_.wait_for(kQuickLoad) == std::future_status::ready) take_session();
    options_.on_listening(gate_.page_url());
    if (options_.starts_browser) start_browser(gate_.launch_url());
    http_.run(handlers_);

    dispatcher_.reset();
    if (!bench_) supervisor_->cancel();
    if (last_signal_ != SIGINT && has_unsaved_changes())
      options_.on_note("The unsaved changes are in " + rescue(*bench_));
  }

 private:
  bool has_unsaved_changes() const { return bench_ && bench_->summary().has_unsaved_changes; }

  // Throws what the load threw.
  void take_session() {
    if (bench_) return;
    dispatcher_.emplace(bench_.emplace(loaded_.get(), supervisor_, options_.timeout), supervisor_);
    for (auto& [request, respond] : std::exchange(early_, {})) dispatcher_->handle(request, std::move(respond));
  }

  void handle(const Request& request, Respond respond) {
    if (request.method == "GET") return respond(part_of_page(request.path, gate_));
    if (request.method != "POST") return respond({405, "Only GET and POST are served.\n"});
    if (dispatcher_) return dispatcher_->handle(request, std::move(respond));
    early_.emplace_back(request, std::move(respond));
  }

  bool stops_for(int signal) {
    last_signal_ = signal;
    if (signal != SIGINT || !has_unsaved_changes() || Clock::now() < confirmable_until_) return true;
    confirmable_until_ = Clock::now() + kTimeToConfirm;
    options_.on_note("\nThere are unsaved changes. Save them in the page, or press Ctrl-C again to discard them.");
    return false;
  }

  std::shared_ptr<Supervisor> supervisor_;
  const ServerOptions& options_;
  const Handlers handlers_{[this](const Request& request) { return gate_.screen(request); },
                           [this](const Request& request, Respond respond) { handle(request, std::move(respond)); },
                           [this](int signal) { return stops_for(signal); }, Gate::headers()};
  HttpServer http_;
  Gate gate_;
  std::future<Session> loaded_;
  std::vector<std::pair<Request, Respond>> early_;  // those that came during the load
  std::optional<Workbench> bench_;
  std::optional<Dispatcher> dispatcher_;
  int last_signal_ = 0;
  Clock::time_point confirmable_until_;
};

}  // namespace

void serve(const std::function<Session()>& open, std::shared_ptr<Supervisor> supervisor, const ServerOptions& options) {
  if (kPageScript.empty())
    throw std::runtime_error("this build has no page; build again with esbuild and CodeMirror 5 (libjs-codemirror)");
  Server(std::move(supervisor), options).run(open);
}

}  // namespace sheaf::web
