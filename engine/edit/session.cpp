// Loading, and the history of edits.
#include "engine/edit/session.h"

#include <fmt/format.h>

#include <filesystem>

#include "engine/edit/changes.h"
#include "engine/edit/edit.h"
#include "engine/edit/file_text.h"
#include "engine/edit/libraries.h"
#include "engine/formats/json.h"
#include "engine/formats/loading.h"

namespace sheaf {
namespace {

namespace fs = std::filesystem;

// Each is as large as the workbook. Going back past them loads the source again.
constexpr int kOldDocumentsKept = 4;

std::string quoted_name(const std::string& path) { return json_string(fs::path(path).filename().string()); }

}  // namespace

Session::Session(const BuiltinRegistry& builtins, SessionOptions options)
    : Session(Sources(), builtins, std::move(options)) {}

Session::Session(std::string bytes, const std::string& path, const BuiltinRegistry& builtins, SessionOptions options)
    : Session(Sources{path, std::make_shared<std::string>(std::move(bytes))}, builtins, std::move(options)) {}

Session::Session(Sources sources, const BuiltinRegistry& builtins, SessionOptions options)
    : builtins_(&builtins), options_(std::move(options)), sources_(std::move(sources)) {
  options_.load.calculation.control = options_.supervisor->control();
  if (sources_.is_on_disk && file_type(sources_.path) == FileType::sheet) {
    saved_path_ = sources_.path;
    saved_bytes_ = sources_.bytes;
  }
  for (const auto& [path, bytes] : sources_.files) given_files_.push_back(path);
  std::unique_ptr<Document> loaded = load(sources_.text);
  swap_document(loaded);
  sheet_ = workbook().sheet_name(0);
}

Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

Session Session::copy(std::shared_ptr<Supervisor> supervisor) {
  SessionOptions options = options_;
  options.supervisor = std::move(supervisor);
  Session other(*builtins_, std::move(options));
  auto copied = std::make_unique<Document>(document());
  copied->workbook.set_options(other.options_.load.calculation);
  other.swap_document(copied);
  other.sources_ = sources_;
  if (draft_) other.sources_.text = draft_->text();
  other.given_files_ = given_files_;
  other.lends_libraries_ = lends_libraries_;
  other.sheet_ = sheet_;
  other.notices_given_ = notices_given_;
  other.why_read_only_ = why_read_only_;
  other.unwritten_ = unwritten_;
  other.cells_changed_ = cells_changed_;
  other.saved_path_ = saved_path_;
  other.saved_bytes_ = saved_bytes_;
  return other;
}

bool Session::has_own_source() const { return sources_.path.empty() || file_type(sources_.path) == FileType::sheet; }

std::string Session::source_path() const {
  const fs::path folder = fs::path(sources_.path).parent_path();
  if (!saved_path_.empty() && fs::path(saved_path_).parent_path() == folder) return saved_path_;
  return file_type(sources_.path) == FileType::sheet ? sources_.path : (folder / "untitled.sheet").string();
}

// They are good until the session moves.
LoadOptions Session::reading_options() {
  LoadOptions options = options_.load;
  const bool includes_opened = !has_own_source() && (draft_ || sources_.text);
  const std::string opened = includes_opened ? resolve_path(quoted_name(sources_.path), source_path()) : "";
  if (includes_opened) options.allow_read.push_back(opened);
  // Files that came with the sources were allowed where those were made.
  options.allow_read.insert(options.allow_read.end(), given_files_.begin(), given_files_.end());
  options.read_file = [this, opened](const std::string& path) {
    if (const auto known = sources_.files.find(path); known != sources_.files.end()) return *known->second;
    if (!opened.empty() && path == opened) return *sources_.bytes;
    if (!options_.load.read_file) throw FileError(path, "this workbook may not read other files");
    std::string bytes = options_.load.read_file(path);
    if (options_.keeps_files) sources_.files[path] = std::make_shared<std::string>(bytes);
    return bytes;
  };
  return options;
}

// Without a text, it loads the file that was opened.
std::unique_ptr<Document> Session::load(const std::optional<std::string>& text) {
  const std::string path = text || sources_.path.empty() ? source_path() : sources_.path;
  auto loaded =
      std::make_unique<Document>(load_bytes(text ? *text : *sources_.bytes, path, *builtins_, reading_options()));
  if (lends_libraries_) sheaf::lend_libraries(loaded->workbook);
  return loaded;
}

Document Session::load_text() { return std::move(*load(text())); }

void Session::swap_document(std::unique_ptr<Document>& other) {
  if (&other->workbook.builtins() != builtins_) other->workbook.set_builtins(*builtins_);
  if (lends_libraries_) sheaf::lend_libraries(other->workbook);
  document_.swap(other);
  is_stale_ = false;
  failed_allocations_ = options_.supervisor->failed_allocations();
  if (changes_) changes_->forget_stamps();
}

// Loading needs the least room, as the old workbook can go first. But values that the source lacks must be copied.
void Session::recover() {
  ++epoch_;
  for (std::list<Edit>* edits : {&undoable_, &redoable_}) {
    for (Edit& edit : *edits) edit.document.reset();
  }
  std::unique_ptr<Document> fresh;
  if (document_ && (!unwritten_.empty() || !why_read_only_.empty())) {
    fresh = std::make_unique<Document>(*document_);
  } else {
    is_stale_ = true;
    document_.reset();
    fresh = load(draft_ ? draft_->text() : sources_.text);
  }
  swap_document(fresh);
}

std::vector<std::string> Session::take_notices() {
  std::vector<std::string> notices;
  if (is_stale_) return notices;
  for (const std::string& notice : document_->notices) {
    if (notices_given_.insert(notice).second) notices.push_back(notice);
  }
  return notices;
}

std::vector<Range> Session::changed_cells() {
  if (!changes_) changes_ = std::make_unique<ChangeTracker>();
  return changes_->update(workbook());
}

void Session::lend_libraries() {
  if (lends_libraries_) return;
  sheaf::lend_libraries(workbook());
  lends_libraries_ = true;
}

void Session::set_builtins(const BuiltinRegistry& builtins) {
  workbook().set_builtins(builtins);
  builtins_ = &builtins;
}

// Ready for an edit.
Draft& Session::draft() {
  open_draft();
  draft_->prepare(document());
  return *draft_;
}

void Session::open_draft() {
  if (draft_) return;
  std::string storage;
  std::string text = sources_.text ? *sources_.text
                     : has_own_source()
                         ? std::string(sheet_text(*sources_.bytes, source_path(), options_.load, storage))
                         : fmt::format("include {}\n", quoted_name(sources_.path));
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  auto opened = std::make_unique<Draft>(text);

  // What is typed from now on is read in the locale of the option, so a saved file must say so. That would change the
  // meaning of formulas that the file spells with the other decimal mark.
  if (options_.load.locale) {
    const Locale& locale = workbook().conventions().locale();
    const std::optional<Locale> own = stated_locale({source_path(), text});
    if (own && own->decimal_mark != locale.decimal_mark) {
      why_read_only_ = fmt::format("{} is spelt for {}; open it without --locale to edit it", sources_.path, own->name);
    } else if (!own || own->name != locale.name) {
      opened->prepare(document());
      opened->put(parse_statements({"", "set locale " + *options_.load.locale})[0], sheet_);
      opened->take_log();
      text = opened->text();
    }
  }
  saved_text_ = std::move(text);
  draft_ = std::move(opened);
  sources_.text.reset();
}

std::string Session::text() {
  open_draft();
  write_unwritten();
  if (edits_made_ + cells_changed_ == 0) return draft_->text();
  // The lines stay in the draft, as their results hold again once the inputs are as before.
  lapse_stored(workbook().cells_with_outdated_values());
  Draft::Log dropped = draft_->take_log();
  std::string text = draft_->text();
  draft_->revert(std::move(dropped));
  return text;
}

// A file that is loaded trusts its stored results, so one that an edit has outdated becomes an error there. With no
// line at all, an IFERROR around the offline call would give its fallback as if it were the result.
void Session::lapse_stored(std::span<const Cell> cells) {
  for (const Cell cell : cells) {
    const std::string& sheet = workbook().sheet_name(cell.sheet);
    draft().lapse_stored({cell.row, cell.column}, sheet);
    for (const Position spilt : {Position{cell.row + 1, cell.column}, Position{cell.row, cell.column + 1}}) {
      if (!workbook().formula({cell.sheet, spilt.row, spilt.column})) draft().drop_stored(spilt, sheet);
    }
  }
}

Sources Session::sources() {
  Sources sources = sources_;
  if (draft_ || !unwritten_.empty()) sources.text = text();
  if (!why_read_only_.empty() && cells_changed_ > 0) throw FileError("", why_read_only_);
  return sources;
}

void Session::make_edit(const std::function<void(Edit&)>& work) {
  document();
  open_draft();
  Edit edit{.sheet = sheet_, .epoch = epoch_};
  try {
    work(edit);
  } catch (const std::bad_alloc&) {
    // The workbook may be too torn for its snapshots, and freeing it makes room to take the rest back.
    if (unwritten_.empty()) {
      document_.reset();
      is_stale_ = true;
    }
    edit.epoch = epoch_ - 1;
    edit.log = draft_->take_log();
    take_back(edit);
    throw;
  } catch (...) {
    edit.log = draft_->take_log();
    take_back(edit);
    throw;
  }
  edit.log = draft_->take_log();
  if (!edit.changes_source()) {
    edit.sheet = sheet_;
    return take_back(edit);
  }
  redoable_.clear();
  edit.number = ++edits_made_;
  undoable_.push_back(std::move(edit));
  if (undoable_.size() > options_.history) undoable_.pop_front();
  if (undoable_.empty() || !undoable_.back().reloads) return;
  int kept = 0;
  for (auto older = undoable_.rbegin(); older != undoable_.rend(); ++older) {
    if (older->document && ++kept > kOldDocumentsKept) older->document.reset();
  }
}

void Session::reload(Edit& edit) {
  edit.document = load(draft_->text());
  edit.reloads = true;
  swap_document(edit.document);
  // An empty Sheet1 gives way to the sheets of an included file.
  if (!workbook().find_sheet(sheet_)) sheet_ = workbook().sheet_name(0);
}

void Session::replace_text(std::string text) {
  open_draft();
  if (!why_read_only_.empty()) throw FileError("", why_read_only_);
  write_unwritten();
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  if (text == draft_->text()) return;
  make_edit([&](Edit& edit) {
    edit.draft = std::exchange(draft_, std::make_unique<Draft>(std::move(text)));
    reload(edit);
  });
}

void Session::take_back(Edit& edit) {
  if (edit.draft) {
    draft_.swap(edit.draft);
    edit.log.clear();  // it is of the draft that has just gone
  }
  edit.log = draft_->revert(std::move(edit.log));
  sheet_.swap(edit.sheet);
  for (auto& [path, bytes] : edit.files) {
    bytes.swap(sources_.files[path]);
    if (!sources_.files[path]) sources_.files.erase(path);
  }
  if (edit.epoch != epoch_ || is_stale_ || (edit.reloads && !edit.document)) {
    is_stale_ = true;
    edit.snapshots.clear();
  } else if (edit.reloads) {
    swap_document(edit.document);
  } else {
    const int sheets = document_->workbook.sheet_count();
    is_stale_ = true;  // in case this throws
    edit.snapshots = restore_all(std::move(edit.snapshots), *document_);
    is_stale_ = false;
    if (changes_ && document_->workbook.sheet_count() != sheets) changes_->forget_stamps();
  }
}

bool Session::move_edit(std::list<Edit>& from, std::list<Edit>& to) {
  if (from.empty()) return false;
  is_stale_ |= failed_allocations_ != options_.supervisor->failed_allocations();
  for (const uint64_t number = from.back().number; !from.empty() && from.back().number == number;) {
    to.splice(to.end(), from, std::prev(from.end()));
    take_back(to.back());
  }
  return true;
}

void Session::as_one_edit(const std::function<void()>& work) {
  const uint64_t first = edits_made_ + 1;
  const auto join = [&] {
    for (auto edit = undoable_.rbegin(); edit != undoable_.rend() && edit->number >= first; ++edit)
      edit->number = first;
  };
  try {
    work();
  } catch (...) {
    join();
    if (edits_made_ >= first && undo()) redoable_.clear();
    throw;
  }
  join();
}

uint64_t Session::revision() const { return undoable_.empty() ? 0 : undoable_.back().number; }

void Session::reopen() {
  const std::string& path = saved_path_.empty() ? sources_.path : saved_path_;
  Session fresh(options_.load.read_file(path), path, *builtins_, options_);
  fresh.changes_ = std::move(changes_);
  if (fresh.changes_) fresh.changes_->forget_stamps();
  *this = std::move(fresh);
}

bool Session::undo() { return move_edit(undoable_, redoable_); }
bool Session::redo() { return move_edit(redoable_, undoable_); }

}  // namespace sheaf
