// sheaf for host programs: open or build a workbook, set its inputs, read its values and save it. An edit only marks
// what depends on it, and reading calculates what is marked.
//
// Workbooks share nothing, so each may have a thread of its own. Of one workbook's members, only cancel() and resume()
// may be called while another runs. All text is UTF-8.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace sheaf::api {

// Lines and columns count from 1. What is not known is empty or 0.
struct Place {
  std::string file;
  int line = 0;
  int column = 0;
};

// A file that cannot be read, a text that does not parse, or a limit passed. what() names the place and the cause.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;

  Place place;  // of the first fault
};

// What was calculated so far is kept, and the next read goes on from there.
struct Cancelled : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// By Options::max_seconds.
struct TimedOut : Cancelled {
  using Cancelled::Cancelled;
};

// An error is a value like any other, and is never thrown.
struct Error {
  std::string code;  // such as "#N/A"
  std::string message;

  bool operator==(const Error&) const = default;
};

// What a number's format says that it is. Dates count days since 1899-12-30, and times and durations are in days too.
enum class Kind : uint8_t { number, percent, currency, date, time, date_time, duration };

// Blank by default.
class Value {
 public:
  Value() = default;
  Value(double number) : content_(number) {}
  // A format is a pattern such as "0.0%". Without one, the number gets the usual format of its kind.
  Value(double number, Kind kind, std::string format = {})
      : content_(number), kind_(kind), format_(std::move(format)) {}
  template <std::integral Integral>
  Value(Integral value)
      : content_(static_cast<std::conditional_t<std::same_as<Integral, bool>, bool, double>>(value)) {}
  Value(std::string text) : content_(std::move(text)) {}
  Value(const char* text) : content_(std::string(text)) {}
  Value(Error error) : content_(std::move(error)) {}

  bool is_blank() const { return std::holds_alternative<std::monostate>(content_); }
  bool is_number() const { return std::holds_alternative<double>(content_); }
  bool is_boolean() const { return std::holds_alternative<bool>(content_); }
  bool is_text() const { return std::holds_alternative<std::string>(content_); }
  bool is_error() const { return std::holds_alternative<Error>(content_); }

  // Each throws Failure for a value of another type.
  double number() const;
  bool boolean() const;
  const std::string& text() const;
  const Error& error() const;

  Kind kind() const { return kind_; }
  const std::string& format() const { return format_; }  // empty if it is automatic

  // Formats do not count, as in a formula.
  bool operator==(const Value& other) const { return content_ == other.content_; }

 private:
  std::variant<std::monostate, double, bool, std::string, Error> content_;
  Kind kind_ = Kind::number;
  std::string format_;
};

// Values row by row. A single value is 1 by 1.
class Table {
 public:
  Table(Value value) : values_{std::move(value)} {}
  // Throws Failure unless the values fill one or more whole rows.
  Table(int columns, std::vector<Value> values);

  int rows() const { return static_cast<int>(values_.size() / static_cast<size_t>(columns_)); }
  int columns() const { return columns_; }
  const Value& at(int row, int column) const;  // from 0; throws Failure outside the table
  const std::vector<Value>& values() const& { return values_; }
  std::vector<Value> values() && { return std::move(values_); }

  bool operator==(const Table&) const = default;

 private:
  int columns_ = 1;
  std::vector<Value> values_;
};

// What a formula gives: a table for a range or an array, even one of 1 by 1.
using Result = std::variant<Value, Table>;

// Many values as plain numbers, row by row.
struct Numbers {
  int rows = 0;
  int columns = 0;
  std::vector<double> values;  // NaN stands for a blank, and for all else that is no number
  std::optional<Kind> kind;    // if all of the numbers have the same
  Value other;                 // the first of them that is neither a number nor blank, or else blank
  size_t other_index = 0;
};

// A function written in C++. A workbook never runs two calls of its native functions at once, but may call them on any
// thread. What one throws becomes #VALUE! with that message, except that Cancelled stops the calculation. Using the
// workbook that calls it is a Failure.
struct NativeFunction {
  // Under ARRAYFORMULA it is called for each element.
  using OfValues = std::function<Value(std::span<const Value> arguments)>;
  // Takes ranges and arrays whole, and its result spills.
  using OfTables = std::function<Table(std::span<const Table> arguments)>;

  std::string name;
  // From the first one in square brackets on they may be left out. The last repeats if it has "...".
  std::vector<std::string> parameters;
  std::variant<OfValues, OfTables> body;
  bool is_volatile = false;  // whether equal arguments may give different results
};

// Gives a file's bytes, or throws.
using FileReader = std::function<std::string(const std::string& path)>;

// A FileReader for any regular file that the process may read.
std::string read_file(const std::string& path);

struct Options {
  // For the files that `use`, `include` and `table ... from` name. Without it or `allow_read` they are refused.
  FileReader read_file = nullptr;
  std::vector<NativeFunction> functions = {};
  std::optional<std::string> locale = {};    // such as "de-DE"; overrides the file's own
  std::optional<std::string> encoding = {};  // of text files that are not UTF-8
  std::optional<double> now = {};            // for NOW and TODAY, as a date; the clock if unset
  std::optional<uint64_t> seed = {};         // makes random numbers repeatable
  int threads = 0;                           // 0 is one for each core
  std::optional<int> max_depth = {};         // of lambda calls
  std::optional<int64_t> max_cells = {};     // that hold an input, a formula or a spilled value
  bool sheets_limits = false;                // Google Sheets' limits on steps and depth
  // Bytes that the whole process may hold. A load or a calculation that runs past them stops, and throws Failure.
  std::optional<uint64_t> max_memory = {};
  std::optional<double> max_seconds = {};  // for each call
  // If set, even to no folder, a workbook may name what the command lets it: files under its own folder or git work
  // tree that are not hidden, and files under these folders.
  std::optional<std::vector<std::string>> allow_read = {};
  bool use_libraries = false;  // whether the bundled libraries are in use without `use` lines
  size_t history = 0;          // how many edits can be undone
  // Is called at the start of a load, with a function that cancels it. A signal handler may call that function.
  std::function<void(std::function<void()> cancel)> on_load = nullptr;
};

// A formula, or cells, that Workbook::compile has read once. It stays right after any edit, and any workbook takes it.
class Formula {
 public:
  const std::string& text() const;

 private:
  friend class Workbook;
  struct Compiled;
  explicit Formula(std::shared_ptr<Compiled> compiled) : compiled_(std::move(compiled)) {}
  std::shared_ptr<Compiled> compiled_;
};

// Where the workbook's members take a formula or cells, they take its text or a Formula.
class Expression {
 public:
  template <std::convertible_to<std::string_view> Text>
  Expression(const Text& text) : text_(text) {}
  Expression(const char* text, size_t length) : text_(text, length) {}
  Expression(const Formula& formula) : formula_(&formula) {}

 private:
  friend class Workbook;
  std::string_view text_;
  const Formula* formula_ = nullptr;
};

// A rectangle of cells. Rows and columns count from 0.
struct Area {
  std::string sheet;
  int row = 0;
  int column = 0;
  int rows = 0;
  int columns = 0;
  std::string address;  // such as "Data!A2:C9"; empty if there are no cells
};

struct Cell {
  int row = 0;
  int column = 0;
  Value value;
  std::string formula;  // with its `=`, or empty
};

struct NamedRange {
  std::string name;
  std::string formula;
  std::string sheet;  // the one that it belongs to, if any
};

struct NamedFunction {
  std::string name;
  std::vector<std::string> parameters;
  std::string formula;
  std::string help;
  std::string library;  // what `use` brought it in, or empty
};

struct Test {
  Place place;
  std::string name;  // what is tested, on one line
};

struct TestResult : Test {
  enum class Outcome : uint8_t { passed, failed, skipped };

  Outcome outcome = Outcome::passed;
  std::string detail;  // why it did not pass
  int64_t count = 1;   // how many tests it stands for, such as all the cells that match their stored results
};

struct Finding {
  Place place;
  int end_line = 0;
  int end_column = 0;
  std::string severity;  // "error", "warning" or "note"
  std::string code;      // such as "unknown-name"
  std::string message;
};

// An expression, one call that a loop makes, or an argument.
struct TraceStep {
  std::string name;  // that the value is bound to, if any
  std::string expression;
  Place place;
  int64_t call = 0;            // which one it is of a loop's calls, from 1, or else 0
  int64_t calls_left_out = 0;  // right before it
  std::string value;           // as a formula would spell it, shortened
  bool holds_error = false;
  std::vector<TraceStep> steps;
};

struct TraceOptions {
  std::optional<int> depth = {};  // by default, as deep as a few screens hold
  int64_t calls = 3;              // shown from the start of a loop
  std::string function = {};      // show only the calls of this named function
};

struct Trace {
  std::vector<TraceStep> steps;
  std::string text;  // as `sheaf trace` prints it
};

// As the options of `sheaf fit`.
struct FitRequest {
  enum class Goal : uint8_t { minimize, maximize, residuals, seek };
  struct Bounds {
    std::string cells = {};  // all varied cells if empty
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
  };

  std::vector<std::string> vary;
  Goal goal = Goal::minimize;
  std::string formula;
  double target = 0;  // to seek
  std::optional<double> tolerance = {};
  std::vector<Bounds> bounds = {};
  std::optional<int64_t> max_evaluations = {};
  bool uses_adam = false;
  std::optional<double> rate = {};      // Adam's
  std::optional<int64_t> restart = {};  // Adam's
  bool sets_cells = true;               // to the best point, as one edit, unless the fit fails
};

struct FitResult {
  bool converged = false;
  bool was_stopped = false;  // by cancel() or a limit; the values are then the best so far
  std::string remark;        // why it did not converge, or what else the user should know
  Value objective;
  int64_t evaluations = 0;
  std::vector<std::pair<std::string, Value>> values;  // by address
};

// As the options of `sheaf sweep`.
struct SweepRequest {
  std::vector<std::string> columns;      // each names the cells that it sets
  std::vector<Value> rows;               // row by row; a blank leaves what the workbook has
  std::vector<std::string> formulas;     // to evaluate for each row
  std::vector<std::string> labels = {};  // the columns that set no cell
};

// `cells` is a cell, a range or a named range: "B1", "Data!A2:C9", "rate". Without a sheet it is on the first. A
// formula may start with `=` or not. Any member that calculates may throw Cancelled.
class Workbook {
 public:
  // With one empty sheet, Sheet1.
  explicit Workbook(const Options& options = {});
  // A .sheet, .xlsx, .csv or .tsv file.
  static Workbook open(const std::string& path, const Options& options = {});
  // The same from bytes in hand. The ending of `name` says what they are.
  static Workbook parse(std::string_view bytes, const std::string& name, const Options& options = {});
  Workbook(Workbook&& other) noexcept;  // using `other` afterwards is a Failure
  Workbook& operator=(Workbook&& other) noexcept;
  ~Workbook();

  // The copy has the same options and no history.
  Workbook copy();
  // Bytes from which this version of sheaf makes the same workbook anywhere, without reading a file. Of the options
  // they hold only the locale, the encoding and use_libraries.
  std::string snapshot();
  static Workbook restore(std::string_view snapshot, const Options& options = {});

  // Writes the format that the path's ending names, and gives what that could not hold. A .sheet file that was opened
  // keeps its comments and order, and an xlsx file its styles. Unless `force`, it refuses to replace a file that this
  // workbook has read or written, and that has changed since.
  std::vector<std::string> save(const std::string& path, bool force = false);
  // The workbook as the text of a .sheet file.
  std::string source();
  // What was dropped or assumed in reading files, and what a sweep has found doubtful.
  const std::vector<std::string>& notices() const;

  // Each of these is one edit. One that throws Failure for bad input changes nothing.
  void add_sheet(std::string_view name);
  // The exact value, in each of the cells: text is never read as a number or a formula.
  void set(Expression cells, const Value& value);
  // These two fill from the first of the cells on. Among the numbers, which go row by row, NaN is a blank.
  void set(Expression cells, const Table& values);
  void set_numbers(Expression cells, std::span<const double> numbers, int columns = 1, Kind kind = Kind::number);
  // What one would type into the first cell, filled over the rest: "4.5%", "2026-03-01", "=A1*2".
  void type(Expression cells, std::string_view input);
  // A named function, which replaces any of that name.
  void define(std::string_view name, const std::vector<std::string>& parameters, std::string_view formula);
  // Any statements of a .sheet file, such as "use adam" or "name rate = B1". They replace what was there.
  void apply(std::string_view statements);
  // Whole rows or columns, as "Data!5:6" or "C:C". Inserted ones take that place, and references follow as in Sheets.
  void insert(std::string_view rows_or_columns);
  void remove(std::string_view rows_or_columns);
  // A sheet, a named range or a named function, with every mention of it.
  void rename(std::string_view old_name, std::string_view new_name);
  // These give false if there is no such edit: see Options::history.
  bool undo();
  bool redo();

  // Adds a native function, or replaces the one of that name. It is no edit, and is not saved.
  void add_function(NativeFunction function);

  Formula compile(std::string_view formula);
  // These calculate.
  Table evaluate(Expression formula);
  Result result(Expression formula);
  Value value(Expression formula);        // the first of its values
  std::string shown(Expression formula);  // the same, as a cell would show it
  Table shown_table(Expression formula);  // all of them so, as texts
  Numbers numbers(Expression formula);
  // A named, native or built-in function, on values. A table of 1 by 1 is passed as a single value.
  Result call(std::string_view function, std::span<const Table> arguments);
  // The cells whose values differ from the last call, or at first all that have one.
  std::vector<Area> changed_cells();

  std::vector<std::string> sheet_names() const;
  std::vector<NamedRange> names();
  std::vector<NamedFunction> functions();
  Area area(Expression cells);
  Area used_area(std::string_view sheet);           // from A1 to the last row and column that hold anything
  std::vector<Cell> cells(std::string_view sheet);  // those that hold anything, row by row
  std::string formula(Expression cell);             // with its `=`, or empty

  // The tools of the command. The tests are the `expect` statements, or else the stored results of an xlsx file.
  std::vector<TestResult> test();
  std::vector<Test> expectations();  // calculates nothing
  TestResult test(size_t expectation);
  std::vector<Finding> check();  // at the lines of source()
  Trace trace(Expression formula, const TraceOptions& options = {});
  std::string why(Expression formula);
  FitResult fit(const FitRequest& request);
  // Gives the results row by row, one for each formula, and leaves the workbook as it was. Under Options::seed, random
  // numbers follow from the row's values alone, so parts of a sweep give the same results anywhere.
  std::vector<Result> sweep(const SweepRequest& request);

  // Stops the call that is running, or else the next one that calculates or loads. A signal handler may call it.
  void cancel() noexcept;
  // Takes back a cancel() that has not stopped anything.
  void resume() noexcept;

 private:
  struct State;
  explicit Workbook(std::unique_ptr<State> state);
  State& state() const;
  std::unique_ptr<State> state_;
};

}  // namespace sheaf::api
