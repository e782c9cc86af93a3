// Stored results as witnesses.
//
// Google's export loses the locale, iterative calculation, the sizes of sheets, open ranges and the extent of some
// spills, but it keeps every result. So the workbook is calculated under the likeliest reading. Where results differ,
// the few other readings of what those cells depend on are tried, and one is kept if fewer cells differ under it.
// A stored result only chooses between readings: it never stands in for a calculation.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/formats/comparison.h"
#include "engine/formats/xlsx/book.h"

namespace sheaf::xlsx {

// Settles the readings of a book that has just been read, and adds notices of what was recovered and what still
// differs. `choose_others` is called once the likeliest reading can be calculated.
void consult_stored_results(Book& book, const std::function<void()>& choose_others);

// The search for the reading with the fewest differences.
class Search {
 public:
  explicit Search(Book& book);

  const std::vector<Difference>& differences() const { return best_.differences; }
  // The first difference of each formula whose result differs although all that it reads is right.
  std::vector<Difference> causes(size_t most) const;
  const Value* saved_at(Cell cell) const { return comparer_.saved_at(cell); }
  // The cells that the file gives to an array formula, or else just the formula's own.
  Range area_of(Cell anchor) const;
  // Whether the formula, were it in that cell of that workbook, would give what the file stores there and in its spill.
  bool reproduces(Workbook& in, const FormulaPtr& formula, Cell cell) const;

  // Makes a change, and takes it back unless fewer cells differ. Each attempt costs a calculation, so they are limited.
  using Change = std::function<void()>;
  bool attempt(const Change& apply, const Change& undo);
  // The same for new formulas.
  bool attempt(const std::vector<FormulaRun>& runs);
  // Offers each cause other formulas for the cells around it, and attempts the first ones that reproduce its result.
  // Gives the cells that changed.
  std::vector<Cell> attempt_formulas(const std::function<std::vector<FormulaRun>(const Difference&)>& offers);
  // For a change that stays in any case.
  void compare_again();
  void finish() { comparer_.finish(); }
  const std::vector<Difference>& last_attempt() const { return last_.differences; }

  // False if this was asked before, for a reading that is not worth a second attempt.
  bool is_new(std::string reading) { return tried_.insert(std::move(reading)).second; }
  bool may_go_on() const { return attempts_left_ > 0 && !best_.differences.empty(); }
  // These add to the notice of what was recovered.
  void note(std::string what);
  void note(std::string_view what, const std::vector<Cell>& cells);
  const std::vector<std::string>& recovered() const { return recovered_; }

  Book& book;
  Workbook& workbook;

 private:
  Comparison compare();

  Comparer comparer_;
  Comparison best_;
  Comparison last_;
  int64_t attempts_left_;
  std::set<std::string> tried_;
  std::vector<std::string> recovered_;
};

// The kinds of reading. Each tries what it can for the present differences.
void recover_spills(Search& search);     // formulas.cpp
void recover_formulas(Search& search);   // formulas.cpp
void recover_blanks(Search& search);     // formulas.cpp
void recover_sizes(Search& search);      // sizes.cpp
void recover_locale(Search& search);     // locale.cpp
void recover_iteration(Search& search);  // iteration.cpp

}  // namespace sheaf::xlsx
