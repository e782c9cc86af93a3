#include "apps/web/workbench.h"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "engine/tools/grid/navigation.h"
#include "engine/tools/source/symbols.h"

namespace sheaf::web {
namespace {

using Json = nlohmann::json;

// For so long the page waits for an edit's results. After that it shows the cells that are still pending as such.
constexpr double kMoment = 0.4;

}  // namespace

Workbench::Workbench(Session session, std::shared_ptr<Supervisor> supervisor, std::optional<double> timeout)
    : session_(std::move(session)), supervisor_(std::move(supervisor)), timeout_(timeout) {
  publish();
}

Workbench::Summary Workbench::summary() const {
  const std::lock_guard lock(mutex_);
  return summary_;
}

std::string Workbench::progress() const {
  const std::lock_guard lock(mutex_);
  if (!progress_.empty()) return progress_;
  const Control& control = *supervisor_->control();
  const int64_t total = control.cells_to_do;
  return total > 1 && control.cells_done < total ? fmt::format("{} of {} cells", control.cells_done.load(), total) : "";
}

void Workbench::set_progress(std::string text) {
  const std::lock_guard lock(mutex_);
  progress_ = std::move(text);
}

std::string Workbench::path() const {
  return session_.saved_path().empty() ? session_.opened_path() : session_.saved_path();
}

bool Workbench::has_changed(Cell cell) const {
  if (!changed_) return false;
  const auto range = std::ranges::partition_point(*changed_, [&](const Range& stretch) {
    return std::tie(stretch.sheet, stretch.left, stretch.bottom) < std::tie(cell.sheet, cell.column, cell.row);
  });
  return range != changed_->end() && range->contains(cell);
}

void Workbench::start_calculating() {
  calculation_ = Calculation::running;
  if (changed_) changed_->clear();
  try {
    calculate({kMoment});
  } catch (const Stopped&) {
    publish();
  }
}

void Workbench::keep_up() {
  // Following may have used up a cancellation, so a long calculation waits for the next call.
  if (follow_files() || calculation_ != Calculation::running) return;
  try {
    const auto stop_for_files = [&](double /*seconds*/) {
      if (std::ranges::any_of(stamps_, [](const auto& file) { return stamp_of(file.first) != file.second; }))
        supervisor_->cancel();
    };
    calculate({.seconds = timeout_, .on_tick = stop_for_files});
  } catch (const Stopped& stopped) {
    if (stopped.cause == StopCause::cancelled) throw;
    stop_calculating(fmt::format("Time ran out after {} s.", *timeout_));
  }
}

void Workbench::calculate(const WorkLimits& limits) {
  try {
    std::vector<Range> changed = supervisor_->run([&] { return session_.changed_cells(); }, limits);
    changed_ = changed_ ? std::move(changed) : std::vector<Range>();
    calculation_ = Calculation::done;
    publish();
  } catch (const Stopped&) {
    throw;
  } catch (const std::bad_alloc&) {
    stop_calculating("The calculation ran out of memory.");
  } catch (const std::exception& error) {
    stop_calculating(error.what());
  }
}

void Workbench::stop_calculating(std::string why) {
  if (calculation_ != Calculation::running) return;
  calculation_ = Calculation::stopped;
  why_stopped_ = std::move(why);
  publish();
}

void Workbench::note_saved() {
  saved_revision_ = session_.revision();
  disk_conflict_.clear();
  stamps_.clear();
  publish();
}

// False if no file has been touched.
bool Workbench::follow_files() {
  std::map<std::string, FileStamp> stamps;
  for (const std::string& file : session_.files()) stamps[file] = stamp_of(file);
  const bool has_edits = session_.revision() != saved_revision_;
  if (stamps == stamps_) return false;
  std::string conflict;
  try {
    const bool have_changed = session_.have_files_changed();
    if (have_changed && has_edits) conflict = "The file has changed on disk, and there are unsaved changes here.";
    if (have_changed && !has_edits) {
      supervisor_->run([&] { session_.reopen(); });
      saved_revision_ = session_.revision();
      disk_conflict_.clear();
      start_calculating();
    }
  } catch (const Stopped&) {
    throw;
  } catch (const std::exception& error) {
    conflict = fmt::format("The file has changed on disk, and does not load:\n{}", error.what());
  }
  stamps_ = std::move(stamps);
  if (std::exchange(disk_conflict_, conflict) != conflict) publish();
  return true;
}

// After an undo far back or a failed allocation the session loads again, which must not be cut short here.
const Workbook& Workbench::loaded_workbook() {
  while (true) {
    try {
      return workbook();
    } catch (const Interrupted&) {
      supervisor_->resume();
    }
  }
}

void Workbench::publish() {
  constexpr const char* kCalculationNames[] = {"running", "stopped", "done"};
  const Workbook& book = loaded_workbook();
  Json sheets = Json::array();
  for (int sheet = 0; sheet < book.sheet_count(); ++sheet) {
    const Size size = shown_size(book, sheet);
    sheets.push_back({{"name", book.sheet_name(sheet)},
                      {"prefix", quote_sheet(book.sheet_name(sheet)) + '!'},
                      {"rows", size.rows},
                      {"columns", size.columns},
                      {"changed", changed_ && std::ranges::binary_search(*changed_, sheet, {}, &Range::sheet)}});
  }
  const bool has_edits = session_.revision() != saved_revision_;
  const Json state = {{"version", ++version_},
                      {"file", std::filesystem::path(path()).filename().string()},
                      {"unsaved", has_edits},
                      {"calculation", kCalculationNames[int(calculation_)]},
                      {"whyStopped", why_stopped_},
                      {"diskConflict", disk_conflict_},
                      {"notices", session_.document().notices},
                      {"sheets", sheets}};
  Summary summary{std::make_shared<Json>(state), std::make_shared<Workbook>(definitions_of(book)), has_edits};
  const std::lock_guard lock(mutex_);
  summary_ = std::move(summary);
}

}  // namespace sheaf::web
