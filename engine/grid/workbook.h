// A workbook: sheets of inputs and formulas, names, and their values. An edit only marks what depends on it, and
// reading a value calculates as much of what is marked as it depends on.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/run/definitions.h"

namespace sheaf {

class CellSource;
class Conventions;
class Counters;
class BuiltinRegistry;
class Observer;
struct HiddenRows;
class Scope;

inline constexpr Size kDefaultSheetSize{1000, 26};
inline constexpr int kMaxSheets = 10'000;

// Thrown by an edit that would pass a limit. The workbook is as it was.
struct LimitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// How other threads and signal handlers reach a calculation.
struct Control {
  // While set, calculating throws Interrupted (context.h). What was finished is kept, and the rest stays pending.
  std::atomic<bool> stop{false};
  std::atomic<int64_t> cells_done{0};
  std::atomic<int64_t> cells_to_do{0};
};

struct CalculationOptions {
  bool optimize = true;
  bool sheets_limits = false;  // Sheets' limits on steps and depth
  int threads = 0;             // 0 is one for each core
  std::optional<double> now;   // a serial number; the clock if unset
  std::optional<uint64_t> seed;
  int max_depth = 100'000;         // of lambda calls
  int64_t max_cells = 50'000'000;  // that hold an input, a formula or a spilled value
  // For a host that will look at every formula. Otherwise most of a large workbook's are kept as text alone.
  bool keeps_trees = false;
  Observer* observer = nullptr;
  std::shared_ptr<Control> control = std::make_shared<Control>();
  // Added to the message about an unknown name, if not empty: the `use` line that would define it.
  std::function<std::string(std::string_view name)> hint_for_unknown_name;
};

// Cycles are errors unless `count` is above 0.
struct Iteration {
  int count = 0;
  double threshold = 0.05;
};

// Where and how a formula outside the grid is evaluated.
struct Placement {
  int sheet = 0;
  bool array_mode = false;
  std::optional<Position> cell;  // as if it stood there, with the clock and random numbers that it had
  Observer* observer = nullptr;  // of this evaluation alone
};

// Cells of one column that share a formula.
struct FormulaRun {
  Range cells;
  FormulaPtr formula;
};

struct FormattedRange {
  Range cells;
  Format format;
};

class Workbook {
 public:
  // Starts with no sheet. The table must outlive the workbook.
  explicit Workbook(const BuiltinRegistry& functions);
  // A copy shares nothing that changes but the Control, and calculates afresh.
  Workbook(const Workbook& other);
  Workbook(Workbook&& other) noexcept;
  Workbook& operator=(Workbook&& other) noexcept;
  ~Workbook();

  const BuiltinRegistry& builtins() const;
  void set_builtins(const BuiltinRegistry& functions);  // makes every formula pending
  const CalculationOptions& options() const;
  void set_options(CalculationOptions options);  // makes every formula pending
  void set_clock(std::optional<double> now);     // changes that option alone, so only volatile formulas are pending
  // Random numbers start again as in a fresh workbook with that seed.
  void reseed(uint64_t seed);
  const Conventions& conventions() const;
  // Both give false for an unknown name. Inputs already set keep their values.
  bool set_locale(std::string_view name);
  bool set_timezone(std::string_view name);
  Iteration iteration() const;
  void set_iteration(Iteration iteration);

  int add_sheet(std::string_view name);  // or finds the one of that name, ignoring case
  void remove_last_sheet();              // which must hold no inputs, formulas or formats
  std::optional<int> find_sheet(std::string_view name) const;
  int sheet_count() const;
  const std::string& sheet_name(int sheet) const;
  Size declared_size(int sheet) const;
  void declare_size(int sheet, Size size);
  Size sheet_size(int sheet) const;  // grown to hold its contents, and its spills as last calculated
  // How far inputs and formulas have ever reached. Only taking back an edit makes that less.
  Size entered_size(int sheet) const;
  void set_entered_size(int sheet, Size size);
  // The rows that SUBTOTAL leaves out. Where those given overlap, a filter wins.
  void set_hidden_rows(int sheet, std::vector<HiddenRows> rows);
  std::span<const HiddenRows> hidden_rows(int sheet) const;  // in order, and joined where they can be

  // Each of these replaces what the cells held. A blank clears its cell.
  void set_value(Cell cell, const Value& value);
  void set_values(Cell top, std::span<Value> column);                         // moves from them
  void set_numbers(Cell top, std::span<const double> column, Format format);  // the fastest way in; NaN is blank
  void fill(const Range& range, const Value& value);
  // References shift from the formula's origin. Joins the runs above and below if they have the same formula.
  void set_formula(const Range& range, const FormulaPtr& formula);

  // Overrides the format of the numbers in the range, now and later. The range does not grow the sheet.
  // With no format the override ends, and inputs keep the format that they have.
  void set_format(const Range& range, std::optional<Format> format);
  // The result to use if the cell's formula needs the network or an unknown function. It is an array, or else the
  // stored values next to it, in cells without a formula, are its spill. It holds until an edit changes the formula or
  // what that reads; to know, the next edit calculates first. In a cycle, it is where iteration starts.
  void set_stored(Cell cell, const Value& value);
  // Makes the stored results hold for the workbook as it is now.
  void accept_stored_values();

  // Replaces one of the same name (and scope), ignoring case.
  void define(NamedFunction function);
  void define(NamedRange range);
  void remove_function(std::string_view name);
  void remove_name(std::string_view name, int scope);
  const NamedFunction* find_function(std::string_view name) const;
  const NamedRange* find_name(std::string_view name, int from_sheet) const;
  std::vector<const NamedFunction*> functions() const;  // in the order of their first definition
  std::vector<const NamedRange*> names() const;
  const Scope& scope() const;  // in which to bind a formula (compile/binder.h)

  // Calculates what is pending. After an edit, that includes every volatile formula.
  void calculate();
  // Makes every formula pending, for a profile.
  void invalidate();
  // How often each fast path has run in this workbook so far.
  const Counters& counters() const;

  // These calculate first.
  Value value(Cell cell);
  Value values(const Range& range);  // an array, or #VALUE! if it would be too large
  // The values as they are stored, for reading in blocks until the next edit.
  const CellSource& cells();
  // A single value or an array, never a range or a lambda.
  Value evaluate(const FormulaPtr& formula, const Placement& placement = {});
  // The range that the formula stands for, if it is a reference, a name of one, or a call that returns one.
  std::optional<Range> evaluate_range(const FormulaPtr& formula, int sheet = 0);
  // From A1 to the last row and column that hold a value or a formula.
  Size used_size(int sheet);
  // Row by row over the cells that are not blank, spilled ones too.
  void for_each_value(int sheet, const std::function<void(Cell, const Value&)>& visit);
  // The spill that covers a cell. Its corner holds the formula.
  std::optional<Range> spill_at(Cell cell);
  std::vector<Cell> cells_using_stored_values();
  std::vector<Cell> cells_with_outdated_values();             // whose stored results no longer hold
  std::vector<std::pair<Cell, Value>> stored_values() const;  // with an error for each of those
  // The ranges that a cell's formula may read, through names and functions too, and the cells that may read a cell.
  std::vector<Range> precedents(Cell cell);
  std::vector<Range> dependents(const Range& range);

  // Calculates nothing, and gives nothing for a cell that is pending.
  std::optional<Value> finished_value(Cell cell) const;

  // What was entered. These calculate nothing.
  FormulaPtr formula(Cell cell) const;  // null if it has none; source_at gives its text
  Value input(Cell cell) const;         // blank for a formula or a spilled value
  void for_each_input(int sheet, const std::function<void(Cell, const Value&)>& visit) const;  // row by row
  std::vector<FormulaRun> formula_runs(int sheet) const;                                       // by column, then row
  std::vector<FormattedRange> formats(int sheet) const;                                        // they do not overlap
  // The same three for just the cells of a range, column by column.
  void for_each_input(const Range& range, const std::function<void(Cell, const Value&)>& visit) const;
  std::vector<FormulaRun> formula_runs(const Range& range) const;
  std::vector<FormattedRange> formats(const Range& range) const;
  bool is_volatile(Cell cell);  // whether its own formula, or a function that it calls, is

  // "Sheet1!B7" or "'Q1 [draft]'!B7:C9"
  std::string address(const Range& range) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sheaf
