#include "engine/formats/comparison.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/builtin/builtin.h"
#include "engine/builtin/registry.h"
#include "engine/formats/literal.h"
#include "engine/grid/reach.h"
#include "engine/value/dates.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {
namespace {

constexpr size_t kLongestShown = 300;
constexpr size_t kLongestSavedText = 32'767;
constexpr double kClockError = 2.0 / kSecondsPerDay;  // ten digits of a serial number leave about a second
constexpr double kEarliestClock = 36'526;             // the year 2000
constexpr double kLatestClock = 73'051;               // the year 2100
constexpr size_t kMostClockCells = 200;

bool is_error_or_code(const Value& saved) {
  return saved.is_error() || (saved.is_text() && parse_error_code(saved.text()));
}

bool reads_time_of_day(const Builtin& builtin) { return builtin.name() == "NOW"; }

// An export may drop control characters, and cuts a text that is too long for Excel.
bool is_saved_as(std::string_view actual, std::string_view saved) {
  if (actual == saved || (saved.size() >= kLongestSavedText && actual.starts_with(saved))) return true;
  std::string visible(actual);
  std::erase_if(visible, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; });
  return visible == saved;
}

// What stands in for a formula may have been rounded to ten digits, and that error is passed on.
double rounding_of_stored(const Workbook& workbook) {
  double largest = 0;
  const auto note = [&](const Value& value) {
    if (value.is_number() && value.number() != std::floor(value.number()))
      largest = std::max(largest, std::abs(value.number()));
  };
  for (const auto& [cell, value] : workbook.stored_values()) {
    note(value);
    for (size_t i = 0; value.is_array() && i < value.array().count(); ++i) note(value.array().borrow(i));
  }
  return largest * 1e-9;
}

// As ISERROR(UNKNOWN()) does, which gives its stored result offline too.
bool hides_its_failure(Workbook& workbook, Cell cell) {
  const Value result =
      workbook.evaluate(workbook.formula(cell), {.sheet = cell.sheet, .cell = Position{cell.row, cell.column}});
  return !result.is_error() && !is_blank_or_empty(result) && identical(result, workbook.value(cell));
}

}  // namespace

bool is_blank_or_empty(const Value& value) { return value.is_blank() || (value.is_text() && value.text().empty()); }

bool is_circular_error(const Value& value, Cell cell) {
  return value.is_error() && value.error().kind == ErrorKind::ref && value.error().origin == cell &&
         value.error().message().starts_with("circular dependency");
}

// An export keeps 10 digits, only 6 from 1e15 up, and none of a tiny number. It writes an error as text, and a blank
// as empty text. Excel writes a blank as 0.
bool agrees(const Value& actual, const Value& saved, double slack) {
  if (saved.is_number() && (actual.is_number() || actual.is_blank())) {
    const double size = std::abs(saved.number());
    const double difference = std::abs((actual.is_number() ? actual.number() : 0) - saved.number());
    return difference <= std::max(1e-10, size * (size >= 1e15 ? 1e-5 : 1e-9)) + slack;
  }
  if (actual.is_error() && saved.is_text()) return saved.text() == error_code(actual.error().kind);
  // An error that Sheets lacks, such as #SPILL!, is read as #ERROR!.
  if (actual.is_error() && saved.is_error() && saved.error().kind == ErrorKind::error) return true;
  if (actual.is_text() && saved.is_text()) return is_saved_as(actual.text(), saved.text());
  return identical(actual, saved) || (is_blank_or_empty(actual) && is_blank_or_empty(saved));
}

Comparer::Comparer(Document& document, bool counts_all)
    : workbook_(document.workbook),
      saved_(document.saved_results),
      counts_all_(counts_all),
      own_now_(workbook_.options().now) {
  sort();
  read_clock_from_bare_call();
}

Comparer::~Comparer() {
  if (workbook_.options().now != own_now_) workbook_.set_clock(own_now_);
}

void Comparer::finish() {
  if (!std::exchange(has_files_year_, false)) return;
  CalculationOptions options = workbook_.options();
  options.now = own_now_;
  workbook_.set_options(std::move(options));
}

// VALUE("3/7") is in the year of the calculation. Without a clock, a date that is off by whole years tells which.
// The change calculates everything again, so it waits until a cell differs.
bool Comparer::take_files_year(const std::vector<Difference>& differences) {
  if (has_files_year_ || differences.empty()) return false;
  const int year = workbook_.conventions().current_year();
  const auto date_of = [](const Value& value) {
    const bool is_date = value.is_number() && value.number() >= kEarliestClock && value.number() <= kLatestClock;
    return civil_date(is_date ? int64_t(value.number()) : 0);
  };
  const auto is_years_off = [&](const Difference& one) {
    const auto calculated = date_of(one.calculated), saved = date_of(one.saved);
    return calculated.year == year && saved.year >= 2000 && saved.year < year && saved.month == calculated.month &&
           saved.day == calculated.day;
  };
  const auto telling = std::ranges::find_if(differences, is_years_off);
  if (clock_ ? date_of(clock_->now).year == year : telling == differences.end()) return false;
  CalculationOptions options = workbook_.options();
  options.now = clock_ ? clock_->now : telling->saved.number();
  workbook_.set_options(std::move(options));
  return has_files_year_ = true;
}

void Comparer::sort() {
  if (!std::ranges::is_sorted(saved_, {}, &SavedResult::cell)) std::ranges::stable_sort(saved_, {}, &SavedResult::cell);
}

const Value* Comparer::saved_at(Cell cell) const {
  const auto found = std::ranges::lower_bound(saved_, cell, {}, &SavedResult::cell);
  return found != saved_.end() && found->cell == cell ? &found->value : nullptr;
}

void Comparer::set_clock(double serial, bool has_time) {
  clock_ = has_time ? Clock{serial - kClockError, serial, serial + kClockError}
                    : Clock{serial, serial + 0.5, serial + 1 - kClockError / 2};
  workbook_.set_clock(clock_->now);
}

// This needs no calculation, so the first one is already made on the right clock.
void Comparer::read_clock_from_bare_call() {
  for (int sheet = 0; sheet < workbook_.sheet_count(); ++sheet) {
    for (const auto& [cells, formula] : workbook_.formula_runs(sheet)) {
      const SyntaxNode& root = formula->root();
      if (root.kind != SyntaxKind::call || root.child_count > 0) continue;
      const Builtin* builtin = BoundFormula(workbook_.scope(), *formula, sheet).meaning(root).builtin;
      const Value* saved = builtin && builtin->has(Trait::reads_clock) ? saved_at(cells.corner()) : nullptr;
      if (!saved || !saved->is_number() || saved->number() < 1 || saved->number() > kLatestClock) continue;
      if (reads_time_of_day(*builtin)) return set_clock(saved->number(), true);
      if (!clock_) set_clock(std::floor(saved->number()), false);
    }
  }
}

// A cell such as =TODAY() - B2 moves by a day with each day, and so tells the date too. All such cells must agree.
void Comparer::solve_for_clock() {
  std::vector<Cell> cells;
  for (const Range& run : volatility().dated)
    if (const Value* saved = saved_at(run.corner()); saved && saved->is_number() && cells.size() < kMostClockCells)
      cells.push_back(run.corner());
  if (cells.empty()) return;
  const auto values_on = [&](double day) {
    workbook_.set_clock(day + 0.5);
    std::vector<double> values;
    for (const Cell cell : cells) {
      const Value value = workbook_.value(cell);
      values.push_back(value.is_number() ? value.number() : NAN);
    }
    return values;
  };
  // Any two days will do that are far apart, so that a cell which stops moving at some date is not trusted.
  const std::vector<double> early = values_on(kEarliestClock), late = values_on(kLatestClock);
  std::optional<double> day;
  bool is_unanimous = true;
  for (size_t i = 0; i < cells.size(); ++i) {
    const double slope = (late[i] - early[i]) / (kLatestClock - kEarliestClock);
    if (!(std::abs(std::abs(slope) - 1) < 1e-9)) continue;
    const double own = std::round(kEarliestClock + (saved_at(cells[i])->number() - early[i]) / slope);
    is_unanimous = is_unanimous && own == day.value_or(own) && own >= kEarliestClock && own <= kLatestClock;
    day = own;
  }
  day&& is_unanimous ? set_clock(*day, false) : workbook_.set_clock(own_now_);
}

Comparer::Volatility Comparer::volatility() {
  Volatility found;
  for (const auto& [cells, formula] : volatile_runs(workbook_)) {
    bool is_random = false, is_timed = false;
    for_each_reached(workbook_, {{workbook_.scope(), *formula, cells.sheet}}, [&](const BoundFormula& bound) {
      for (const SyntaxNode& node : bound.formula().nodes) {
        const Builtin* builtin = bound.meaning(node).builtin;
        if (!builtin || !builtin->has(Trait::volatile_result)) continue;
        is_random = is_random || !builtin->has(Trait::reads_clock);
        is_timed = is_timed || reads_time_of_day(*builtin);
      }
    });
    (is_random ? found.unknown : is_timed ? found.timed : found.dated).push_back(cells);
  }
  return found;
}

std::vector<Difference> Comparer::raw_differences() {
  const CellSource& cells = workbook_.cells();
  std::vector<Difference> differences;
  const auto differ = [&](Cell cell, const Value& saved) {
    const Value actual = cells.peek(cell);
    differences.push_back({cell, saved, actual, cells.spill_at(cell).value_or(Range::of(cell)).corner()});
  };
  // How many values of each spill the file has, which is cheaper to count than to look each one up.
  std::map<Range, int64_t> spills;
  for (const auto& [cell, saved] : saved_) {
    const Value actual = cells.peek(cell);
    if (!agrees(actual, saved)) differ(cell, saved);
    if (const auto spill = cells.spill_at(cell)) spills[*spill] += int{!is_blank_or_empty(actual)};
  }
  for (const auto& [spill, saved_count] : spills) {
    if (!saved_at(spill.corner())) continue;
    const auto first_that = [&, area = spill](auto is_wanted) -> std::optional<Cell> {
      for (int row = 0; row < area.rows(); ++row)
        for (int column = 0; column < area.columns(); ++column)
          if (const Cell cell = area.at(row, column); !is_blank_or_empty(cells.peek(cell)) && is_wanted(cell))
            return cell;
      return {};
    };
    if (!first_that([left = saved_count](Cell) mutable { return --left < 0; })) continue;
    if (const auto cell = first_that([&](Cell one) { return !saved_at(one); })) differ(*cell, {});
  }
  std::ranges::stable_sort(differences, {}, &Difference::cell);
  return differences;
}

// A result that moves with the time of day may be any that the clock's range gives.
void Comparer::forgive_timing(std::vector<Difference>& differences, const CellSet& timed, CellSet& unchecked) {
  if (std::ranges::none_of(differences, [&](const Difference& one) { return timed.contains(one.cell); })) return;
  std::map<Cell, Value> at_earliest;
  workbook_.set_clock(clock_->earliest);
  for (const Difference& one : differences)
    if (timed.contains(one.cell)) at_earliest[one.cell] = workbook_.value(one.cell);
  workbook_.set_clock(clock_->latest);
  std::erase_if(differences, [&](const Difference& one) {
    if (!timed.contains(one.cell)) return false;
    const Value &early = at_earliest[one.cell], late = workbook_.value(one.cell);
    if (identical(early, one.calculated) && identical(late, one.calculated)) return false;
    if (early.is_number() && late.is_number() && one.calculated.is_number() && one.saved.is_number()) {
      const auto [low, high] = std::minmax({early.number(), one.calculated.number(), late.number()});
      if (one.saved.number() >= low && one.saved.number() <= high) return true;
      // Over a few seconds, a result runs steadily from one end to the other.
      if (clock_->latest - clock_->earliest < 0.5 && std::abs(one.saved.number() - low) > 60 * (high - low))
        return false;
    }
    unchecked.add(Range::of(one.cell));
    return true;
  });
  workbook_.set_clock(clock_->now);
}

void Comparer::mark_causes(std::vector<Difference>& differences) {
  std::vector<Range> cells;
  cells.reserve(differences.size());
  for (const Difference& difference : differences) cells.push_back(Range::of(difference.cell));
  const CellSet effects = downstream(workbook_, std::move(cells), false);
  // In a cycle every cell follows from another, so its first stands for all. They share their message.
  std::set<std::string> cycles;
  for (Difference& one : differences) {
    one.is_cause = is_circular_error(one.calculated, one.cell) ? cycles.insert(one.calculated.error().message()).second
                                                               : !effects.contains(one.cell);
  }
  if (!differences.empty() && std::ranges::none_of(differences, &Difference::is_cause)) differences[0].is_cause = true;
}

Comparison Comparer::compare() {
  if (counts_all_ && !clock_) solve_for_clock();
  Comparison comparison{raw_differences()};
  if (take_files_year(comparison.differences)) comparison.differences = raw_differences();
  std::vector<Difference>& differences = comparison.differences;
  if (differences.empty() && !counts_all_) return comparison;

  Volatility sources = volatility();
  if (!clock_) {
    for (std::vector<Range>* cells : {&sources.timed, &sources.dated})
      for (const Range& range : std::exchange(*cells, {})) sources.unknown.push_back(range);
  }
  CellSet unchecked = downstream(workbook_, sources.unknown, true), offline;
  std::vector<Range> stored;
  for (const auto& [cell, value] : workbook_.stored_values()) stored.push_back(Range::of(cell));
  const CellSet rounded = downstream(workbook_, std::move(stored), true);
  const double slack = rounding_of_stored(workbook_);
  std::erase_if(differences, [&](const Difference& one) {
    if (one.calculated.is_error() && !one.saved.is_blank() && !is_error_or_code(one.saved)) return false;
    if (unchecked.contains(one.cell)) return true;
    return slack > 0 && rounded.contains(one.cell) && one.saved.is_number() &&
           agrees(one.calculated, one.saved, slack + std::abs(one.saved.number()) * 1e-8);
  });
  forgive_timing(differences, downstream(workbook_, sources.timed, true), unchecked);
  mark_causes(differences);
  if (!counts_all_) return comparison;

  comparison.volatile_cells.causes = sources.unknown.empty() ? sources.timed : sources.unknown;
  for (const Cell cell : workbook_.cells_using_stored_values()) {
    if (hides_its_failure(workbook_, cell)) continue;
    comparison.offline_cells.causes.push_back(Range::of(cell));
    offline.add(workbook_.spill_at(cell).value_or(Range::of(cell)));
  }
  CellSet failed;  // a spill that runs on too far fails in place of its formula
  for (const Difference& one : differences) failed.add(Range::of(saved_at(one.cell) ? one.cell : one.anchor));
  for (const auto& [cell, saved] : saved_) {
    if (failed.contains(cell)) continue;
    ++(unchecked.contains(cell) ? comparison.volatile_cells.count
       : offline.contains(cell) ? comparison.offline_cells.count
                                : comparison.matching);
  }
  return comparison;
}

std::string place_of(const Workbook& workbook, const Difference& difference) {
  const Cell anchor = difference.anchor;
  std::string place = workbook.address(Range::of(difference.cell));
  if (anchor != difference.cell) place += ", spilled from " + cell_name(anchor.row, anchor.column);
  if (const FormulaPtr formula = workbook.formula(anchor))
    place += " = " + shortened(source_at(*formula, {anchor.row, anchor.column}), kLongestShown);
  return place;
}

}  // namespace sheaf
