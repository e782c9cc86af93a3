// The text of the .sheet file that the REPL's workbook is, kept as one slot for each statement. A typed statement
// rewrites only the slots that it replaces, so saving keeps the file's comments and order, and indexes find those
// slots, so an edit takes no longer in a long draft.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/sheet/statement.h"
#include "engine/grid/rectangle_index.h"

namespace sheaf::cli {

class Draft {
 public:
  // `text` is empty or ends with a line break. `first_sheet` is what references before any header mean.
  Draft(std::string_view text, std::string first_sheet);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  std::string text() const;
  void set_first_sheet(std::string sheet) { first_sheet_ = std::move(sheet); }

  // Puts the statement into the section of that sheet, without what it replaces; a header starts a section. If applying
  // just its lines to the workbook, on that sheet, does what loading the whole draft would, gives those lines.
  std::optional<std::string> put(const Statement& statement, std::string_view sheet);
  // Takes out the statements for the cells within a fill.
  void clear_under(const Statement& fill, std::string_view sheet);

  // Grows with each change.
  size_t version() const { return overwritten_.size(); }
  void go_back_to(size_t version);

 private:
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
    std::string sheet;  // that it is about, folded
    std::string key;    // equal for statements that replace each other
    std::optional<Range> cells;
  };

  struct Section {
    std::string sheet;  // empty unless it has a header, which is its first slot
    std::vector<Slot> slots;
  };

  static Slot slot_for(const Statement& statement, std::string_view section_sheet);
  const Slot& at(Place place) const { return sections_[place.section].slots[place.slot]; }
  std::string_view sheet_of(size_t section, const Statement& statement) const;
  std::optional<Place> last_with(const std::string& key) const;
  std::vector<Place> overlapping(const Slot& slot) const;
  std::vector<Place> replaced_by(const Slot& added) const;
  bool can_stand_in(size_t section, const Statement& statement, std::string_view sheet) const;
  bool applies_alone(Place place, std::string_view sheet) const;
  bool leans_on_empty_sheet() const;

  Place new_place(size_t section);
  Place place_for(const Statement& statement, std::string_view sheet);
  size_t add_section(std::string_view sheet, std::string comment = "");
  void take_out(Place place, bool with_comment);
  void write(Place place, Slot slot);
  Slot exchange(Place place, Slot slot);

  std::string first_sheet_;
  std::vector<Section> sections_;
  size_t headers_ = 0;
  std::set<std::pair<std::string, Place>> keys_;
  std::map<std::string, RectangleIndex<Place>> cells_;  // by folded sheet
  std::map<Place, RectangleIndex<Place>::Entry> cell_entries_;
  std::vector<std::pair<Place, Slot>> overwritten_;
};

}  // namespace sheaf::cli
