#include "engine/formats/xlsx/witness/witness.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/builtin/cell_source.h"
#include "engine/formats/literal.h"
#include "engine/formats/xlsx/excel/excel.h"
#include "engine/formats/xlsx/results.h"
#include "engine/formats/xlsx/witness/open_ranges.h"
#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"

namespace sheaf::xlsx {
namespace {

constexpr int kMostRounds = 16;
constexpr int64_t kResultsToCalculate = 20'000'000;  // in all attempts together
constexpr int64_t kFewestAttempts = 10;
constexpr int64_t kMostAttempts = 200;
constexpr size_t kMostFormulasInRound = 20'000;
constexpr int kMostMisses = 200;  // causes in a row for which no other formula helps
constexpr int kCellsOfFillChecked = 16;

// The file does not say whether a hidden row was hidden by hand or by a filter.
void recover_filters(Search& search) {
  Workbook& workbook = search.workbook;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    for (const bool is_filtered : {true, false}) {
      const std::vector old(workbook.hidden_rows(sheet).begin(), workbook.hidden_rows(sheet).end());
      std::vector<HiddenRows> other = old;
      for (HiddenRows& rows : other) rows.is_filtered = is_filtered;
      if (other == old || !search.is_new(fmt::format("hidden {} {}", sheet, is_filtered))) continue;
      if (search.attempt([&] { workbook.set_hidden_rows(sheet, other); },
                         [&] { workbook.set_hidden_rows(sheet, old); }))
        search.note(fmt::format("which rows of {} a filter hides", workbook.sheet_name(sheet)));
    }
  }
}

// The cells of a wrapped spill do not say whose they are. Once the live formulas have spilled, fewer are in doubt.
void recover_offline_spills(Search& search) {
  const auto is_lost = [&](const Difference& difference) {
    return std::ranges::binary_search(search.book.wrapped_spill_cells, difference.cell) ||
           (difference.calculated.is_error() &&
            std::ranges::binary_search(search.book.anchors, difference.cell, {}, &Anchor::cell));
  };
  if (std::ranges::none_of(search.differences(), is_lost) || !search.is_new("offline spills")) return;
  const auto before = offline_results(search.book, false), after = offline_results(search.book, true);
  const auto store = [&](const std::vector<SavedResult>& results) {
    for (const auto& [cell, value] : results) search.workbook.set_stored(cell, value);
  };
  if (!after.empty()) search.attempt([&] { store(after); }, [&] { store(before); });
}

// Dates are moved to Sheets' system by their format, so a number without one that is used as a date stays behind.
void refuse_dates_from_1904(Search& search) {
  constexpr std::string_view kCause =
      "the workbook uses the 1904 date system, which Sheets lacks, and this formula would give another result";
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<Cell> cells;
    for (const Difference& difference : search.differences())
      if (!difference.calculated.is_error() && search.workbook.formula(difference.anchor))
        cells.push_back(difference.anchor);
    if (cells.empty()) return;
    for (const Cell cell : cells) {
      const Position at{cell.row, cell.column};
      search.workbook.set_formula(Range::of(cell), refusal(source_at(*search.workbook.formula(cell), at), at, kCause));
    }
    search.compare_again();
  }
}

std::string shown(const Value& value) {
  if (value.is_text() && parse_error_code(value.text())) return std::string(value.text());
  return as_literal(value, {.abridged = true});
}

void report(const Search& search) {
  std::string list;
  for (const std::string& what : search.recovered()) list += (list.empty() ? "" : "; ") + what;
  if (!list.empty()) search.book.notice("recovered from the stored results: " + list);
  const size_t count = search.differences().size();
  if (count == 0) return;
  const Difference first = search.causes(1).at(0);
  const std::string why = first.calculated.is_error() ? fmt::format(" ({})", first.calculated.error().message()) : "";
  search.book.notice(fmt::format(
      "{} from {} stored result{}, first {}, which is stored as {} but gives {}{}; `sheaf test` lists the causes",
      count == 1 ? "1 cell differs" : fmt::format("{} cells differ", count), count == 1 ? "its" : "their",
      count == 1 ? "" : "s", place_of(search.workbook, first), shown(first.saved), shown(first.calculated), why));
}

}  // namespace

Search::Search(Book& book)
    : book(book),
      workbook(book.workbook()),
      comparer_(book.loading.document, false),
      attempts_left_(std::clamp(kResultsToCalculate / std::ssize(book.loading.document.saved_results), kFewestAttempts,
                                kMostAttempts)) {
  compare_again();
}

Comparison Search::compare() {
  comparer_.sort();
  workbook.accept_stored_values();
  return comparer_.compare();
}

void Search::compare_again() { best_ = compare(); }

std::vector<Difference> Search::causes(size_t most) const {
  std::vector<Difference> causes;
  std::set<Cell> seen;
  for (Difference difference : best_.differences) {
    if (!difference.is_cause) continue;
    // A cell that a spill falls short of is blamed on the array formula whose area holds it.
    if (!workbook.formula(difference.anchor))
      difference.anchor = book.array_holding(difference.cell).value_or(Range::of(difference.cell)).corner();
    if (seen.insert(difference.anchor).second) causes.push_back(std::move(difference));
    if (causes.size() == most) break;
  }
  return causes;
}

Range Search::area_of(Cell anchor) const { return book.array_holding(anchor).value_or(Range::of(anchor)); }

bool Search::reproduces(Workbook& in, const FormulaPtr& formula, Cell cell) const {
  const Value result = in.evaluate(formula, {.sheet = cell.sheet, .cell = Position{cell.row, cell.column}});
  const Range given = Range::of(cell, result.is_array() ? result.array().size() : Size{1, 1}), area = area_of(cell);
  const auto holds_in = [&](const Range& range) {
    for (int row = 0; row < range.rows(); ++row) {
      for (int column = 0; column < range.columns(); ++column) {
        const Value actual = !given.contains(range.at(row, column)) ? Value()
                             : result.is_array() ? result.array().borrow(size_t(row) * given.columns() + column)
                                                 : result.borrow();
        const Value* saved = saved_at(range.at(row, column));
        if (!agrees(actual, saved ? *saved : Value())) return false;
      }
    }
    return true;
  };
  const int last_filled = book.extents.contains(cell.sheet) ? book.extents.at(cell.sheet).last_filled_row : 0;
  const Range filled{area.sheet, area.top, area.left, std::min(area.bottom, last_filled), area.right};
  return holds_in(given) && (given.contains(area) || (filled.size().count() <= kMaxArraySize && holds_in(filled)));
}

bool Search::attempt(const Change& apply, const Change& undo) {
  if (!may_go_on()) return false;
  --attempts_left_;
  apply();
  last_ = compare();
  if (last_.differences.size() < best_.differences.size()) {
    best_ = last_;
    return true;
  }
  undo();
  workbook.accept_stored_values();
  return false;
}

bool Search::attempt(const std::vector<FormulaRun>& runs) {
  std::vector<FormulaRun> old;
  for (const FormulaRun& run : runs)
    for (FormulaRun& part : workbook.formula_runs(run.cells)) old.push_back(std::move(part));
  const auto enter = [&](const std::vector<FormulaRun>& all) {
    for (const auto& [cells, formula] : all) workbook.set_formula(cells, formula);
  };
  return !runs.empty() && attempt([&] { enter(runs); }, [&] { enter(old); });
}

std::vector<Cell> Search::attempt_formulas(const std::function<std::vector<FormulaRun>(const Difference&)>& offers) {
  // What was right in the rest of a fill must stay so.
  const auto harms_none = [&](const FormulaRun& run) {
    for (int row = 0; row < run.cells.rows(); row += 1 + run.cells.rows() / kCellsOfFillChecked) {
      const Cell cell = run.cells.at(row, 0);
      if (!reproduces(workbook, run.formula, cell) && reproduces(workbook, workbook.formula(cell), cell)) return false;
    }
    return true;
  };
  std::vector<FormulaRun> chosen;
  std::vector<Cell> cells;
  CellSet covered;
  int misses = 0;
  for (const Difference& cause : causes(may_go_on() ? kMostFormulasInRound : 1)) {
    if (!may_go_on() || misses == kMostMisses) break;
    if (!workbook.formula(cause.anchor) || covered.contains(cause.anchor)) continue;
    const std::vector<FormulaRun> offered = offers(cause);
    const auto found = std::ranges::find_if(offered, [&](const FormulaRun& run) {
      return run.formula->fault.empty() && reproduces(workbook, run.formula, cause.anchor) && harms_none(run);
    });
    misses = found == offered.end() ? misses + int{!offered.empty()} : 0;
    if (found == offered.end()) continue;
    covered.add(found->cells);
    chosen.push_back(*found);
    cells.push_back(cause.anchor);
  }
  return attempt(chosen) ? cells : std::vector<Cell>();
}

void Search::note(std::string what) {
  if (std::ranges::find(recovered_, what) == recovered_.end()) recovered_.push_back(std::move(what));
}

void Search::note(std::string_view what, const std::vector<Cell>& cells) {
  if (!cells.empty()) note(fmt::format("{} {}", what, book.list(cells)));
}

void consult_stored_results(Book& book, const std::function<void()>& choose_others) {
  Workbook& workbook = book.workbook();
  // A file may list its rows in any order.
  const auto put_in_order = [](auto& items, auto cell_of) {
    if (!std::ranges::is_sorted(items, {}, cell_of)) std::ranges::stable_sort(items, {}, cell_of);
  };
  put_in_order(book.loading.document.saved_results, &SavedResult::cell);
  put_in_order(book.anchors, &Anchor::cell);
  put_in_order(book.wrapped_spill_cells, std::identity());
  OpenRanges open_ranges(book);
  for (const auto& [cell, value] : offline_results(book, false)) workbook.set_stored(cell, value);
  choose_others();
  if (book.loading.document.saved_results.empty()) return;

  const std::string locale = workbook.conventions().locale().name;
  Search search(book);
  // Mending one cause may bring the next to light.
  for (size_t round = 0, before = SIZE_MAX; round < kMostRounds && search.may_go_on(); ++round) {
    if (search.differences().size() >= std::exchange(before, search.differences().size())) break;
    recover_offline_spills(search);
    recover_spills(search);
    open_ranges.recover(search);
    for (const auto recover :
         {recover_formulas, recover_iteration, recover_filters, recover_sizes, recover_blanks, recover_locale})
      if (search.may_go_on()) recover(search);
  }
  if (const std::string& found = workbook.conventions().locale().name; found != locale)
    search.note("the locale " + found);
  if (book.counts_from_1904) refuse_dates_from_1904(search);
  report(search);
  for (const Difference& difference : search.differences())
    if (difference.calculated.is_error()) book.failures.push_back(difference.cell);
  search.finish();
  // The user's first calculation draws the numbers that it would have drawn without this one.
  if (const auto seed = workbook.options().seed) workbook.reseed(*seed);
}

}  // namespace sheaf::xlsx
