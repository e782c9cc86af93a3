// Loads, checks and calculates one open file on a thread of its own, and reports after each of the three. So findings
// never wait for a calculation, and nothing waits for another file. Newer text cancels the work on older.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "apps/lsp/text.h"
#include "engine/edit/session.h"
#include "engine/tools/source/results.h"

namespace sheaf::lsp {

// What is known so far about one version of a file. The analyst no longer touches anything that it has reported.
struct Analysis {
  enum class Stage : uint8_t { begun, checked, defined, finished };

  Stage stage = Stage::begun;
  TextPtr text;
  std::shared_ptr<const Workbook> definitions;  // null if nothing could be loaded
  std::vector<std::string> files;               // that it reads
  std::vector<Finding> findings;
  std::shared_ptr<const SourceResults> results;  // null unless a calculation has finished
};

class Analyst {
 public:
  struct Job {
    TextPtr text;
    LoadOptions options;
    WorkLimits limits;                     // of each calculation
    std::function<void(Analysis)> report;  // is called on the analyst's thread
  };

  Analyst() = default;
  ~Analyst();

  void start(Job job);

 private:
  void work();

  std::shared_ptr<Supervisor> supervisor_;  // of the latest job that has begun
  std::mutex mutex_;
  std::condition_variable wake_;
  std::optional<Job> next_;
  bool is_closing_ = false;
  std::thread thread_{[this] { work(); }};
};

}  // namespace sheaf::lsp
