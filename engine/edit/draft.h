// The text of the .sheet file that a session's workbook is, kept as one slot for each statement. A new statement
// rewrites only the slots that it replaces, so saving keeps the file's comments and order, and indexes find those
// slots, so an edit takes no longer in a long draft.
//
// Only a statement for one cell may overlap another in a file. So a fill that is partly covered is split around the
// new cells, an inline table takes them as its fields, and over a table from a file they are written one by one.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/sheet/statement.h"
#include "engine/grid/rectangle_index.h"

namespace sheaf {

class CellText;

class Draft {
  struct Place {
    size_t section = 0;
    size_t slot = 0;
    auto operator<=>(const Place&) const = default;
  };

  // Its texts are whole lines. A statement that is taken out leaves its slot, so that places never change.
  struct Slot {
    std::string gap;  // blank lines and comments of no statement
    std::string comment;
    std::string lines;  // empty if it holds no statement
    bool wants_blank_line = false;
    StatementKind kind = StatementKind::input;
    bool names_sheet = false;
    bool is_pasted = false;  // a table whose rows go on over any line with a tab
    bool is_field = false;   // text() writes this one cell into the inline table that covers it
    std::string sheet;       // that it is about, folded
    std::string key;         // equal for statements that replace each other
    std::optional<Range> cells;
  };

 public:
  // What some edits have overwritten.
  using Log = std::vector<std::pair<Place, Slot>>;

  // `text` is empty or ends with a line break. It is not read until the first edit.
  explicit Draft(std::string text) : unread_(std::move(text)) {}
  Draft(const Draft&) = delete;

  std::string text() const;

  // Must come before the edits below. The document is what the draft loads as, and must outlive those edits.
  void prepare(const Document& document);

  // Puts the statement into the section of that sheet, without what it replaces; a header starts a section. Gives
  // nothing if only loading the whole draft shows what it now means. Otherwise it means what applying the statement to
  // the workbook does, and then the lines given, which are mostly none.
  std::optional<std::string> put(const Statement& statement, std::string_view sheet);
  // Puts in a fill or an inline table. No cell outside it changes, and each of its empty fields is blank.
  void write_cells(std::string_view lines, std::string_view sheet);
  // Takes what is said of some cells out of the fills, and takes out the tables that lie within them.
  void clear(Range cells, std::string_view sheet);
  void drop_stored(Position cell, std::string_view sheet);
  // Makes the cell's stored result an error, if it has one.
  void lapse_stored(Position cell, std::string_view sheet);
  // Gives Sheet1 a header if it would otherwise give way to the first sheet that has one.
  void keep_first_sheet();

  bool has_any(StatementKind kind) const;  // of the kinds that fill no cells
  Log take_log() { return std::exchange(log_, {}); }
  // Gives the log that takes this back.
  Log revert(Log log);

 private:
  // The first two sections have no header. Each keeps its first slot free: for the version, and for a late [Sheet1].
  static constexpr size_t kPreamble = 0;
  static constexpr size_t kUnheaded = 1;

  struct Section {
    std::string sheet;  // empty unless it has a header, which is its first slot
    std::vector<Slot> slots;
    std::vector<RectangleIndex<Place>::Entry> entries;  // in cells_, for each slot
  };

  // draft.cpp: statements of any kind.
  void read(std::string_view text);
  static Slot slot_for(const Statement& statement, std::string_view section_sheet);
  const Slot& at(Place place) const { return sections_[place.section].slots[place.slot]; }
  std::string_view sheet_of(size_t section, const Statement& statement) const;
  std::optional<Place> last_with(const std::string& key) const;
  std::vector<Place> overlapping(const Range& cells, const std::string& folded_sheet) const;
  std::vector<Place> replaced_by(const Slot& added) const;
  bool can_stand_in(Place place, const Slot& added, const Statement& statement, std::string_view sheet) const;
  bool holds_first_sheet_open() const;
  std::optional<std::string> put_header(const Statement& header);
  Place place(const Statement& statement, std::string_view sheet);
  Place new_place(size_t section);
  Place place_for(const Statement& statement, const Slot& added, std::string_view sheet);
  size_t add_section(std::string_view sheet, std::string comment = "");
  void take_out(Place place, bool with_comment);
  void write(Place place, Slot slot);
  Slot exchange(Place place, Slot slot);

  // draft_cells.cpp: fills and tables that overlap.
  bool put_cells(const Statement& statement, std::string_view sheet);
  void place_cells(const Statement& statement, std::string_view sheet);
  void place_single(const Statement& statement, std::string_view sheet);
  void place_singles(const CellText& written, const Range& cells, std::string_view sheet);
  void write_fields(Place table, const CellText& written, const Range& cells, std::string_view sheet);
  void split_fill(Place fill, const Range& hole);
  std::vector<Range> file_tables(std::string_view sheet) const;
  std::optional<Place> file_table_at(const Range& cells, const std::string& folded_sheet) const;
  std::map<Place, std::string> tables_with_new_fields() const;

  std::optional<std::string> unread_;
  const Document* document_ = nullptr;
  std::string first_sheet_;  // what references above all headers mean
  size_t headers_ = 0;
  std::set<std::pair<std::string, Place>> keys_;
  std::map<std::string, RectangleIndex<Place>> cells_;  // by folded sheet; before the sections, whose entries are in it
  std::vector<Section> sections_;
  Log log_;
};

}  // namespace sheaf
