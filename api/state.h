// What stands behind a host's Workbook: a session, and the formulas that the host has asked about.
#pragma once

#include <sheaf/sheaf.h>

#include <unordered_map>

#include "api/natives.h"
#include "api/values.h"
#include "engine/edit/session.h"

namespace sheaf::api {

// Throws the engine's exception that is being handled as the public header's.
[[noreturn]] void rethrow_for_host(const WorkLimits& limits = {});

template <class Work>
decltype(auto) translating(const Work& work) {
  try {
    return work();
  } catch (...) {
    rethrow_for_host();
  }
}

// A text as one workbook reads it, until an edit changes the meaning of a name or the locale.
struct Formula::Compiled {
  std::string text;
  uint64_t owner = 0;
  uint64_t revision = 0;
  FormulaPtr formula;
  std::optional<Range> cells;  // if it is no more than a reference to them, or a name of one
};

struct Workbook::State {
  State(const Options& host_options, const std::function<Session(const BuiltinRegistry&, SessionOptions)>& open);

  // Calls work(session) under the supervisor.
  template <class Work>
  decltype(auto) run(const Work& work) {
    try {
      return supervisor->run([&]() -> decltype(auto) { return work(*session); }, limits);
    } catch (...) {
      rethrow_for_host(limits);
    }
  }
  // The same for work that calculates, which a cancel() stops even if nothing is pending.
  template <class Work>
  decltype(auto) read(const Work& work) {
    return run([&](Session& open) -> decltype(auto) {
      if (supervisor->control()->stop.load(std::memory_order_relaxed)) throw Interrupted{};
      return work(open.workbook());
    });
  }
  // The same for an edit after which a text may mean something else.
  template <class Work>
  decltype(auto) redefine(const Work& work) {
    return run([&](Session& open) -> decltype(auto) {
      ++revision;
      return work(open);
    });
  }

  // These are for such work. What they give is good until the next of them.
  const Formula::Compiled& compiled(Expression expression);
  Range cells(Expression expression);
  std::optional<Range> plain_range(Expression expression);
  sheaf::Value evaluate(Expression expression);  // a single value or an array
  sheaf::Value first_value(Expression expression);

  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  Options options;
  WorkLimits limits;
  std::shared_ptr<Supervisor> supervisor = std::make_shared<Supervisor>();
  // The last is in use. The workbooks that the history keeps may still point at the others.
  std::vector<std::unique_ptr<Natives>> natives;
  std::optional<Session> session;
  std::vector<std::string> notices;

  uint64_t id;
  uint64_t revision = 1;
  std::unordered_map<std::string, Formula::Compiled, TextHash, std::equal_to<>> by_text;
};

}  // namespace sheaf::api
