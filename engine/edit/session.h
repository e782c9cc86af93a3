// The one way in for every app: a workbook, the source that it loads from, and the edits that can be undone.
//
// An edit changes both the workbook and the source, so that saving keeps comments and order, and the saved file
// calculates as the session does. Most edits are applied to the workbook in place, with snapshots of what they replace.
// The few others load the source again and keep the old workbook, so taking back either kind loads nothing.
//
// The source of a file that is no .sheet file is an `include` line for it. Nothing but the load happens until the first
// edit, so a command that only reads pays nothing for the rest.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/edit/request.h"
#include "engine/edit/supervisor.h"
#include "engine/formats/load.h"

namespace sheaf {

class ChangeTracker;
class Draft;
struct Statement;

struct SessionOptions {
  LoadOptions load;  // its Control is replaced by the supervisor's
  std::shared_ptr<Supervisor> supervisor = std::make_shared<Supervisor>();
  // How many edits can be undone. With none, set() and type() leave the source to be written when it is asked for.
  size_t history = 0;
  // Whether each file is read only once, so that a change to it on disk cannot spoil an edit or an undo.
  bool keeps_files = true;
};

// All that a session loads from. Another process can make the same session of it, without reading a file.
struct Sources {
  using Bytes = std::shared_ptr<const std::string>;

  std::string path;  // of the file that was opened, or empty
  Bytes bytes = std::make_shared<std::string>();
  bool is_on_disk = true;              // or else the path only names the bytes
  std::optional<std::string> text;     // the .sheet source, if it has been edited
  std::map<std::string, Bytes> files;  // the others that have been read, by path
};

// What saving may replace. Each includes those before it.
enum class Overwrite {
  own_file,     // one that the session has read or written, unless it has changed since
  other_files,  // any that it has not
  anything,
};

// A member that throws, FileError as a rule, leaves the session as it was. Call the members under Supervisor::run,
// which is how a session learns that an allocation has failed and that it must make its workbook anew.
class Session {
 public:
  // An empty workbook. The built-ins must outlive the session.
  Session(const BuiltinRegistry& builtins, SessionOptions options);
  // The ending of `path` says what the bytes are, and relative paths start from its folder.
  Session(std::string bytes, const std::string& path, const BuiltinRegistry& builtins, SessionOptions options);
  Session(Sources sources, const BuiltinRegistry& builtins, SessionOptions options);
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();
  // The copy has no history, and calculates afresh.
  Session copy(std::shared_ptr<Supervisor> supervisor);

  // Any edit may replace these. To change the workbook through them is for trials, which are not saved or undone.
  Document& document() {
    if (is_stale_ || failed_allocations_ != options_.supervisor->failed_allocations()) recover();
    return *document_;
  }
  Workbook& workbook() { return document().workbook; }
  // What a reference without a sheet means to enter(). A header changes it.
  int sheet() { return workbook().find_sheet(sheet_).value_or(0); }
  const LoadOptions& load_options() const { return options_.load; }
  // What loading has dropped or assumed, and no earlier call has given. Every app must pass these on.
  std::vector<std::string> take_notices();
  // Calculates, and gives the cells whose values differ from the last call, or at first from an empty workbook.
  std::vector<Range> changed_cells();

  // Defines the functions of all bundled libraries from now on. A saved file gets the `use` lines that it needs.
  void lend_libraries();
  void set_builtins(const BuiltinRegistry& builtins);

  // Each of these is one edit.
  void set(const Range& cells, const Value& value);
  void set(const Range& cells, std::span<Value> rows);                        // moves from them
  void set(const Range& cells, std::span<const double> rows, Format format);  // NaN is blank
  void set(std::span<const std::pair<Cell, Value>> inputs);
  void type(const Range& cells, std::string_view input);  // as the statement `CELLS: input` does
  // Takes statements as if they were written into the source, in the place of those that they replace. Gives the
  // expectations among them.
  std::vector<Expectation> enter(std::string_view statements);
  // Takes statements as changes to the workbook, on its first sheet: that sheet stays even if it is empty, a table from
  // a file replaces the cells that it covers, and under a new locale the inputs keep their values.
  void apply(std::string_view statements);
  // Whole rows or columns, as "Data!5:6" or "C:C". References follow as in Sheets: see rewrite/shift.h.
  void insert(std::string_view rows_or_columns);
  void remove(std::string_view rows_or_columns);
  // A sheet, a named range or a named function: see rewrite/rename.h.
  void rename(std::string_view old_name, std::string_view new_name);
  // Takes a whole new source.
  void replace_text(std::string text);

  // Makes one edit of all those that the work makes. If it throws they are taken back, as far as the history goes.
  void as_one_edit(const std::function<void()>& work);

  // These give false if there is no such edit. A new edit ends what can be redone.
  bool undo();
  bool redo();
  // Names the latest edit in the history that is not undone, so equal revisions have equal sources. 0 if there is none.
  uint64_t revision() const;

  // The source. Its paths start from the folder of the file that was opened.
  std::string text();
  Sources sources();
  // What text() loads as, so that each statement knows its line.
  Document load_text();
  std::string source_path() const;                                  // as messages name it
  const std::string& opened_path() const { return sources_.path; }  // empty if there is none
  const std::string& saved_path() const { return saved_path_; }     // where the source was last saved or opened
  bool has_unsaved_changes();

  // Whether saving would replace bytes that this session has neither read nor written.
  bool would_overwrite(const std::string& path) const;
  // Writes the source to a .sheet file, which then includes an opened file of another format. Gives notices.
  std::vector<std::string> save_source(const std::string& path, Overwrite overwrite);
  // Writes the workbook in the format that the path names, and gives what that could not hold. A .sheet file that was
  // opened keeps its comments, and an xlsx file all that sheaf does not know of.
  // `approve` sees those notices before anything is written, and may throw.
  std::vector<std::string> save(const std::string& path, Overwrite overwrite,
                                const std::function<void(const std::vector<std::string>&)>& approve = nullptr);

  // Those that the session has read or written.
  std::vector<std::string> files() const;
  bool have_files_changed() const;
  // Starts again from the file that was last saved or opened, with no history. changed_cells() then shows the change.
  void reopen();

 private:
  struct Edit;
  enum class Manner { entered, applied };

  // What set() or type() has put into some cells. With neither a value nor an input, the workbook has their values.
  struct Unwritten {
    using Contents = std::variant<std::monostate, Value, std::string>;

    uint64_t order = 0;
    Contents contents;
  };

  // session.cpp
  bool has_own_source() const;
  LoadOptions reading_options();
  std::unique_ptr<Document> load(const std::optional<std::string>& text);
  void swap_document(std::unique_ptr<Document>& other);
  void recover();
  Draft& draft();
  void open_draft();
  void make_edit(const std::function<void(Edit&)>& work);
  void lapse_stored(std::span<const Cell> cells);
  void reload(Edit& edit);
  void take_back(Edit& edit);
  bool move_edit(std::list<Edit>& from, std::list<Edit>& to);

  // session_cells.cpp
  template <class Change>
  void change_cells(std::span<const Range> ranges, const Change& change);
  void leave_unwritten(const Range& cells, Unwritten::Contents contents);
  void write_unwritten();
  void write_values(const Range& cells, const Value* value);

  // session_statements.cpp
  std::vector<Expectation> take(std::string_view text, Manner manner);
  bool can_apply_in_place(const Statement& statement, std::optional<int> sheet);
  bool apply_in_place(std::string_view text, std::span<const Statement> statements, Manner manner, Edit& edit);
  std::optional<std::string> put_all(std::span<const Statement> statements, Manner manner, Edit& edit);

  // session_structure.cpp
  void shift(std::string_view rows_or_columns, bool inserts);
  std::string editable_text();
  std::string included_text(const std::string& text);

  // session_saving.cpp
  const Sources::Bytes* known_bytes(const std::string& path) const;
  void write(const std::string& path, std::string_view bytes, Overwrite overwrite) const;

  const BuiltinRegistry* builtins_;
  SessionOptions options_;
  Sources sources_;  // its text only until there is a draft
  std::vector<std::string> given_files_;
  bool lends_libraries_ = false;

  std::unique_ptr<Document> document_;  // null only while it is stale
  bool is_stale_ = false;               // whether the document is no longer what the source loads as
  uint64_t failed_allocations_ = 0;     // of the supervisor, when the document was made
  std::string sheet_;
  std::set<std::string> notices_given_;
  std::unique_ptr<ChangeTracker> changes_;

  std::unique_ptr<Draft> draft_;
  std::string why_read_only_;  // if the source cannot take edits
  std::map<Range, Unwritten> unwritten_;
  uint64_t cells_changed_ = 0;  // how often

  std::list<Edit> undoable_;
  std::list<Edit> redoable_;
  uint64_t edits_made_ = 0;
  uint64_t epoch_ = 0;  // ends when the document is made anew, which is the end of all snapshots

  std::string saved_path_;
  Sources::Bytes saved_bytes_;
  std::string saved_text_;  // set with the draft
};

}  // namespace sheaf
