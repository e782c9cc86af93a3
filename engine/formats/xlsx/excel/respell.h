// The first step from Excel's formulas to Sheets': the tokens that Sheets' grammar lacks, or reads in another way.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/grid/workbook.h"

namespace sheaf::xlsx {

struct Untranslatable {
  std::string construct;
};

// Throws Untranslatable for a text far longer than Excel allows, as names within names could grow without end.
void check_length(std::string_view text);

// These calls stand for Excel's reference operators until the second step.
inline constexpr std::string_view kUnion = "_xlfn.UNION";                // (A1, B2), and Jan:Mar!A1
inline constexpr std::string_view kIntersection = "_xlfn.INTERSECTION";  // `a b` becomes a:_xlfn.INTERSECTION(b)

class Respeller {
 public:
  explicit Respeller(const Workbook& workbook) : workbook_(workbook) {}

  // All names are declared, and then settled, before any formula is respelt. A name may be relative only in a file
  // that a spreadsheet has saved: other programs leave out the $ by mistake.
  void declare(std::string_view name, std::string_view text, int scope, bool may_be_relative);
  void settle();
  void declare_table(std::string_view name, const Range& cells);

  // Excel allows \a and YTD2024, which Sheets would not take for names.
  std::string spelling_of(std::string_view name) const;
  // Whether a name's text is copied to where it is used, as it moves with the cell or has several areas.
  bool is_copied(std::string_view name, int scope) const;

  // Clears `can_be_filled` if the result is good for this cell alone.
  std::string respell(std::string_view text, Position written_for, Cell cell, bool& can_be_filled) const;

 private:
  class Pass;
  struct Name {
    std::string text;
    bool is_copied = false;
  };
  const Name* find(std::string_view name, int sheet) const;

  const Workbook& workbook_;
  std::map<std::pair<std::string, int>, Name> names_;  // case-folded, with their scopes
  std::map<std::string, std::string> renamed_;
  std::multimap<int, std::pair<Range, std::string>> tables_;  // by sheet
};

}  // namespace sheaf::xlsx
