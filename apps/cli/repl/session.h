// What the REPL works on: a draft, the workbook that it loads as, and the edits that can be undone.
// Most statements are applied to the workbook in place. For the others, the whole draft is loaded again.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/cli/repl/draft.h"
#include "engine/formats/load.h"

namespace sheaf::cli {

// A member that throws, FileError as a rule, leaves the session as it was.
class Session {
 public:
  // With no file, the bundled libraries are in use. A file that is no .sheet file is included by the draft.
  Session(const std::optional<std::string>& path, LoadOptions options);

  // Loads the draft first, if :undo has left that to be done.
  Document& document();
  Workbook& workbook() { return document().workbook; }
  int sheet() { return workbook().find_sheet(sheet_).value_or(0); }
  std::string text() const { return draft_->text(); }
  std::string draft_path() const;                                  // as messages name it
  const std::string& opened_path() const { return opened_path_; }  // empty if there is none
  const std::string& own_path() const { return own_path_; }        // of its .sheet file, if it has one
  bool has_unsaved_changes() const { return text() != saved_text_; }

  // The last result. It is kept here because its formats are ids that only one workbook knows.
  const std::optional<Value>& answer();
  void set_answer(Value answer) { answer_ = std::move(answer); }
  void take_answer_from(Session& other);

  // One or more statements, as one edit. Gives the expectations among them.
  std::vector<Expectation> enter(std::string_view statements);
  // Loads the draft again, so that each statement knows its line.
  void refresh() { reload(); }
  // After std::bad_alloc, which may have left the workbook's indexes half made. Frees it, and then loads the draft.
  void recover();
  // False if there is no edit left to take back.
  bool undo();

  // Whether saving would replace bytes that this session has neither read nor written.
  bool would_overwrite(const std::string& path) const;
  void save(const std::string& path);

 private:
  using Files = std::map<std::string, std::string>;  // bytes by path

  // The session as it was before an edit.
  struct Checkpoint {
    size_t version = 0;
    std::string sheet;
    Files files;  // those that the edit read again
  };

  void adopt_locale();
  void load(const std::string& text);
  void reload();
  void restore(Checkpoint checkpoint);
  std::optional<std::string> put(const Statement& statement, Checkpoint& before);
  std::vector<Expectation> apply(const std::string& lines, bool may_fail_midway);
  std::vector<Expectation> reload_for(const std::vector<Statement>& statements, const Checkpoint& before);
  void spell_out(const Statement& fill);
  void use_libraries_that_it_needs();

  LoadOptions options_;
  // Each file is read once, so that a change to it on disk cannot spoil an edit or an undo.
  std::shared_ptr<Files> files_ = std::make_shared<Files>();
  std::string opened_path_;
  std::string own_path_;
  std::string bytes_on_disk_;
  std::string saved_text_;
  std::string why_read_only_;
  std::unique_ptr<Draft> draft_;
  std::string sheet_;
  std::vector<Checkpoint> checkpoints_;
  std::unique_ptr<Document> document_;  // null only if recover() has failed
  bool is_stale_ = false;               // whether the document is no longer what the draft loads as
  std::optional<Value> answer_;
};

}  // namespace sheaf::cli
