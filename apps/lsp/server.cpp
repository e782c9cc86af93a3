#include "apps/lsp/server.h"

#include <deque>
#include <list>
#include <nlohmann/json.hpp>

#include "apps/lsp/analyst.h"
#include "apps/lsp/requests.h"
#include "apps/lsp/transport.h"
#include "functions/catalog.h"

namespace sheaf::lsp {
namespace {

using Clock = std::chrono::steady_clock;
using Stage = Analysis::Stage;
using namespace std::chrono_literals;

enum class ErrorCode {
  parse_error = -32700,
  invalid_request = -32600,
  method_not_found = -32601,
  invalid_parameters = -32602,
  internal_error = -32603,
  not_initialized = -32002,
  cancelled = -32800,
  content_modified = -32801,
  request_failed = -32803,
};

struct Refusal {
  ErrorCode code;
  std::string message;
};

void send(Json message) {
  message["jsonrpc"] = "2.0";
  write_frame(message.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void refuse(const Json& id, const Refusal& refusal) {
  send({{"id", id}, {"error", {{"code", int(refusal.code)}, {"message", refusal.message}}}});
}

// Runs the handling of a message, and gives what went wrong with it.
std::optional<Refusal> attempt(const std::function<void()>& handle) {
  try {
    handle();
    return std::nullopt;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Json::exception& error) {
    return Refusal{ErrorCode::invalid_parameters, error.what()};
  } catch (const FileError& error) {
    return Refusal{ErrorCode::request_failed, error.what()};
  } catch (const Interrupted&) {
    return Refusal{ErrorCode::cancelled, "the work was stopped"};
  } catch (const std::exception& error) {
    return Refusal{ErrorCode::internal_error, error.what()};
  }
}

class Server;

class TaskQueue {
 public:
  using Task = std::function<void(Server&)>;

  void post(Task task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }

  // Null if there is none by then.
  Task take(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    if (!posted_.wait_until(lock, deadline, [&] { return !tasks_.empty(); })) return nullptr;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<Task> tasks_;
};

class Server {
 public:
  Server(const LoadOptions& options, const WorkLimits& limits) : options_(options), limits_(limits) {
    no_definitions_.add_sheet("Sheet1");
  }

  bool run() {
    // It may still be waiting for input when the server returns.
    std::thread([queue = queue_] {
      FrameReader reader;
      while (std::optional<Frame> frame = reader.next())
        queue->post([frame = std::move(*frame)](Server& server) { server.receive(frame); });
      queue->post([](Server& server) { server.has_ended_ = true; });
    }).detach();
    while (!has_ended_) {
      Clock::time_point deadline = Clock::now() + 1h;
      for (const Waiting& waiting : waiting_) deadline = std::min(deadline, waiting.deadline);
      if (const TaskQueue::Task task = queue_->take(deadline)) task(*this);
      waiting_.remove_if([&](const Waiting& waiting) { return answer_if_ready(waiting); });
    }
    return state_ == State::shut_down;
  }

 private:
  enum class State : uint8_t { starting, running, shut_down };

  struct File {
    TextPtr text;
    uint64_t job = 0;        // the latest that was started
    Analysis analysis;       // by that job
    Analysis latest_loaded;  // of any version, without its findings and results
    Analyst analyst;
  };

  struct Waiting {
    Json id;
    const Request* request;
    Json parameters;
    const File* file;
    Clock::time_point deadline;
  };

  void receive(const Frame& frame) {
    if (!frame.fault.empty()) return refuse(nullptr, {ErrorCode::parse_error, frame.fault});
    Json message = Json::parse(frame.body, nullptr, false);
    if (message.is_discarded()) return refuse(nullptr, {ErrorCode::parse_error, "the message is not JSON in UTF-8"});
    if (!message.is_object()) return refuse(nullptr, {ErrorCode::invalid_request, "a message must be an object"});
    const bool is_request = message.contains("id");
    const Json id = message["id"].is_number() || message["id"].is_string() ? message["id"] : Json();
    if (is_request && !message.contains("method") && (message.contains("result") || message.contains("error"))) return;
    if (!message["method"].is_string() || (is_request && id.is_null()))
      return refuse(
          id, {ErrorCode::invalid_request, "a message needs a method, and a request a number or a string as its id"});
    const auto method = message["method"].get<std::string>();
    Json& parameters = message["params"];
    const auto refusal =
        attempt([&] { is_request ? request(id, method, parameters) : notification(method, parameters); });
    if (refusal && is_request) return refuse(id, *refusal);
    // The protocol has no reply to a notification.
    if (refusal)
      send({{"method", "window/logMessage"}, {"params", {{"type", 1}, {"message", method + ": " + refusal->message}}}});
  }

  void request(const Json& id, const std::string& method, Json& parameters) {
    if (method == "initialize" && state_ == State::starting) {
      capabilities_ =
          parameters.at("capabilities").is_object() ? std::move(parameters["capabilities"]) : Json::object();
      state_ = State::running;
      const Json about{{"name", "sheaf"}, {"version", SHEAF_VERSION}};
      return send({{"id", id}, {"result", {{"capabilities", server_capabilities()}, {"serverInfo", about}}}});
    }
    if (state_ == State::starting) throw Refusal{ErrorCode::not_initialized, "the first request must be initialize"};
    if (state_ == State::shut_down) throw Refusal{ErrorCode::invalid_request, "the server has shut down"};
    if (method == "initialize") throw Refusal{ErrorCode::invalid_request, "the server is initialized already"};
    if (method == "shutdown") {
      drop_waiting([](const Waiting&) { return true; }, {ErrorCode::cancelled, "the server is shutting down"});
      files_.clear();
      state_ = State::shut_down;
      return send({{"id", id}, {"result", nullptr}});
    }
    const Request* known = find_request(method);
    if (!known) throw Refusal{ErrorCode::method_not_found, "there is no method " + method};
    const File& file = file_of(parameters);
    const Clock::time_point deadline = known->need == Need::recent_definitions
                                           ? Clock::now() + (has_recent_definitions(file, parameters) ? 0s : 1s)
                                       : known->need == Need::results_if_soon ? Clock::now() + 500ms
                                                                              : Clock::time_point::max();
    waiting_.push_back({id, known, std::move(parameters), &file, deadline});
  }

  void notification(const std::string& method, const Json& parameters) {
    if (method == "exit") has_ended_ = true;
    if (state_ != State::running) return;
    if (method == "$/cancelRequest") {
      const Json& id = parameters.at("id");
      drop_waiting([&](const Waiting& waiting) { return waiting.id == id; },
                   {ErrorCode::cancelled, "the request was cancelled"});
    } else if (method == "textDocument/didOpen") {
      const Json& document = parameters.at("textDocument");
      const auto text =
          std::make_shared<Text>(document.at("uri"), document.value("version", int64_t{0}), document.at("text"));
      set_text(files_[text->uri], text);
    } else if (method == "textDocument/didChange") {
      File& file = file_of(parameters);
      set_text(file, changed(file.text, parameters));
    } else if (method == "textDocument/didClose") {
      close(file_of(parameters));
    } else if (method == "textDocument/didSave" || method == "workspace/didChangeWatchedFiles") {
      for (auto& [uri, file] : files_) {
        if (!file.latest_loaded.files.empty()) analyse(file);
      }
    }
  }

  File& file_of(const Json& parameters) {
    const auto uri = parameters.at("textDocument").at("uri").get<std::string>();
    const auto found = files_.find(uri);
    if (found == files_.end()) throw Refusal{ErrorCode::invalid_parameters, uri + " is not open"};
    return found->second;
  }

  static TextPtr changed(TextPtr text, const Json& parameters) {
    const int64_t version = parameters.at("textDocument").value("version", text->version);
    for (const Json& change : parameters.at("contentChanges")) {
      const bool is_whole = !change.contains("range") || change["range"].is_null();
      const size_t begin = is_whole ? 0 : offset_of(*text, change["range"].at("start"));
      const size_t end = is_whole ? text->content.size() : offset_of(*text, change["range"].at("end"));
      if (end < begin) throw Refusal{ErrorCode::invalid_parameters, "a range ends before it starts"};
      Rewriter rewriter(text->content);
      rewriter.replace(begin, end, change.at("text"));
      text = std::make_shared<Text>(text->uri, version, rewriter.result());
    }
    return text;
  }

  void set_text(File& file, TextPtr text) {
    drop_waiting([&](const Waiting& waiting) { return waiting.file == &file; },
                 {ErrorCode::content_modified, "the file has changed"});
    file.text = std::move(text);
    analyse(file);
    analyse_readers_of(*file.text);
  }

  void close(File& file) {
    drop_waiting([&](const Waiting& waiting) { return waiting.file == &file; },
                 {ErrorCode::cancelled, "the file was closed"});
    const TextPtr text = file.text;
    files_.erase(text->uri);
    publish(*text, {});
    analyse_readers_of(*text);
  }

  void analyse_readers_of(const Text& text) {
    for (auto& [uri, other] : files_) {
      const std::vector<std::string>& read = other.latest_loaded.files;
      const bool may_read = other.analysis.stage < Stage::defined || std::ranges::count(read, text.source.path) > 0;
      if (may_read && uri != text.uri) analyse(other);
    }
  }

  // A file that is open is read as the editor has it. The loader has decided by then whether it may be read at all.
  Loader loader() const {
    std::map<std::string, TextPtr> open;
    for (const auto& [uri, file] : files_) open[file.text->source.path] = file.text;
    return [open = std::move(open), from_disk = options_.read_file](const std::string& path) {
      const auto found = open.find(path);
      return found == open.end() ? from_disk(path) : found->second->content;
    };
  }

  void analyse(File& file) {
    file.analysis = {};
    LoadOptions options = options_;
    options.read_file = file.text->is_file ? loader() : nullptr;
    const uint64_t job = file.job = ++jobs_;
    file.analyst.start({file.text, std::move(options), limits_, [queue = queue_, job](Analysis analysis) {
                          queue->post(
                              [job, analysis = std::move(analysis)](Server& server) { server.take(job, analysis); });
                        }});
  }

  void take(uint64_t job, const Analysis& analysis) {
    const auto found = files_.find(analysis.text->uri);
    if (found == files_.end()) return;
    File& file = found->second;
    if (analysis.definitions)
      file.latest_loaded = {Stage::defined, analysis.text, analysis.definitions, analysis.files};
    if (job != file.job) return;
    const bool is_news =
        file.analysis.stage < Stage::checked || file.analysis.findings.size() != analysis.findings.size();
    file.analysis = analysis;
    if (analysis.stage >= Stage::checked && is_news) publish(*file.text, analysis.findings);
  }

  static void publish(const Text& text, std::span<const Finding> findings) {
    send({{"method", "textDocument/publishDiagnostics"}, {"params", diagnostics(text, findings)}});
  }

  static bool has_recent_definitions(const File& file, const Json& parameters) {
    const size_t cursor = offset_of(*file.text, parameters.at("position"));
    if (!file.latest_loaded.text) return false;
    const auto [before, now] = difference(file.latest_loaded.text->content, file.text->content);
    return before.find('\n') == std::string_view::npos && now.find('\n') == std::string_view::npos &&
           touches(now, file.text->content.data() + cursor);
  }

  bool answer_if_ready(const Waiting& waiting) {
    const File& file = *waiting.file;
    const Stage wanted = waiting.request->need >= Need::results_if_soon ? Stage::finished : Stage::defined;
    if (file.analysis.stage < wanted && Clock::now() < waiting.deadline) return false;
    const auto& definitions = file.latest_loaded.definitions;
    const Subject subject{*file.text, definitions ? *definitions : no_definitions_, file.analysis.results.get(),
                          capabilities_};
    const auto reply = [&] {
      send({{"id", waiting.id}, {"result", waiting.request->answer(subject, waiting.parameters)}});
    };
    if (const auto refusal = attempt(reply)) refuse(waiting.id, *refusal);
    return true;
  }

  void drop_waiting(const std::function<bool(const Waiting&)>& is_meant, const Refusal& refusal) {
    waiting_.remove_if([&](const Waiting& waiting) {
      if (is_meant(waiting)) refuse(waiting.id, refusal);
      return is_meant(waiting);
    });
  }

  const LoadOptions& options_;
  const WorkLimits& limits_;
  Workbook no_definitions_{standard_functions()};
  std::shared_ptr<TaskQueue> queue_ = std::make_shared<TaskQueue>();
  State state_ = State::starting;
  bool has_ended_ = false;
  Json capabilities_;
  std::map<std::string, File> files_;  // by URI
  std::list<Waiting> waiting_;
  uint64_t jobs_ = 0;
};

}  // namespace

bool serve(const LoadOptions& options, const WorkLimits& limits) { return Server(options, limits).run(); }

}  // namespace sheaf::lsp
