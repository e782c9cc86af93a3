// The open workbook, and what the page knows of it: how far it is calculated, what the last edit changed, and whether
// its files are still as they were read. The session lives here and not in the page, so a reload loses nothing.
#pragma once

#include <map>
#include <mutex>
#include <nlohmann/json_fwd.hpp>

#include "engine/edit/session.h"
#include "engine/formats/disk.h"
#include "engine/tools/grid/clip.h"

namespace sheaf::web {

class Workbench {
 public:
  // What other threads may know. It never changes, and each change to the workbench makes a new one.
  struct Summary {
    std::shared_ptr<const nlohmann::json> state;  // State in page/protocol.ts
    std::shared_ptr<const Workbook> definitions;
    bool has_unsaved_changes = false;
  };

  // The session needs a history. A calculation is stopped after `timeout` seconds.
  Workbench(Session session, std::shared_ptr<Supervisor> supervisor, std::optional<double> timeout);

  // Any thread may call these three.
  Summary summary() const;
  std::string progress() const;
  void set_progress(std::string text);

  Session& session() { return session_; }
  Workbook& workbook() { return session_.workbook(); }
  Supervisor& supervisor() { return *supervisor_; }
  std::string path() const;  // that saving writes to
  bool is_calculated() const { return calculation_ == Calculation::done; }
  bool has_changed(Cell cell) const;

  // These run the supervisor themselves.
  // Call it after an edit. It calculates for a moment, and leaves the rest to keep_up().
  void start_calculating();
  // Goes on calculating, and follows a change on disk unless that would lose edits. Throws Stopped if cancelled.
  void keep_up();

  void stop_calculating(std::string why);
  // Call it when the session and its files have been made to agree.
  void note_saved();

  // The last cells that were copied, and the text that the clipboard was given for them.
  std::optional<std::pair<Clip, std::string>> copied;

 private:
  enum class Calculation : uint8_t { running, stopped, done };

  void calculate(const WorkLimits& limits);
  bool follow_files();
  const Workbook& loaded_workbook();
  void publish();

  Session session_;
  std::shared_ptr<Supervisor> supervisor_;
  std::optional<double> timeout_;
  Calculation calculation_ = Calculation::running;
  std::string why_stopped_;
  std::optional<std::vector<Range>> changed_;  // unset until the first calculation, in which no cell counts as changed
  uint64_t saved_revision_ = 0;
  std::map<std::string, FileStamp> stamps_;  // when the files were last looked at
  std::string disk_conflict_;                // why a change on disk has not been followed
  uint64_t version_ = 0;

  mutable std::mutex mutex_;  // for these two
  Summary summary_;
  std::string progress_;
};

}  // namespace sheaf::web
