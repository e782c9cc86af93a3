// sheaf for host programs: open or build a workbook, set its inputs and read its values. An edit only marks what
// depends on it, and reading calculates what is marked.
//
// Workbooks share nothing, so each may have a thread of its own. Of one workbook's members, only cancel() may be called
// while another runs. All text is UTF-8.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace sheaf::api {

// A file that cannot be read, a text that does not parse, or a limit passed. what() names the place and the cause.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What was calculated so far is kept, and the next read goes on from there.
struct Cancelled : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An error is a value like any other, and is never thrown.
struct Error {
  std::string code;  // such as "#N/A"
  std::string message;

  bool operator==(const Error&) const = default;
};

// Blank by default. A date is a number of days since 1899-12-30.
class Value {
 public:
  Value() = default;
  Value(double number) : content_(number) {}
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

  bool operator==(const Value&) const = default;

 private:
  std::variant<std::monostate, double, bool, std::string, Error> content_;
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

// A function written in C++. A workbook never runs two calls of its native functions at once, but may call them on any
// thread. What one throws becomes #VALUE! with that message. Using the workbook that calls it is a Failure.
struct NativeFunction {
  // Under ARRAYFORMULA it is called for each element.
  using OfValues = std::function<Value(std::span<const Value> arguments)>;
  // Takes ranges and arrays whole, and its result spills.
  using OfTables = std::function<Table(std::span<const Table> arguments)>;

  std::string name;
  std::vector<std::string> parameters;  // the last repeats if it ends in "..."
  std::variant<OfValues, OfTables> body;
  bool is_volatile = false;  // whether equal arguments may give different results
};

// Gives a file's bytes, or throws.
using FileReader = std::function<std::string(const std::string& path)>;

// A FileReader for any regular file that the process may read.
std::string read_file(const std::string& path);

struct Options {
  // For the files that `use`, `include` and `table ... from` name. Without one they are refused.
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
};

// `cells` is a cell, a range or a named range: "B1", "Data!A2:C9", "rate". Without a sheet it is on the first.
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

  void add_sheet(std::string_view name);
  std::vector<std::string> sheet_names() const;
  // What was dropped or assumed in reading files.
  const std::vector<std::string>& notices() const;

  // The exact value, in each of the cells: text is never read as a number or a formula.
  void set(std::string_view cells, const Value& value);
  // From the first of the cells on.
  void set(std::string_view cells, const Table& values);
  // What one would type into the first cell, filled over the rest: "4.5%", "2026-03-01", "=A1*2".
  void type(std::string_view cells, std::string_view input);
  // A named function, which replaces any of that name.
  void define(std::string_view name, const std::vector<std::string>& parameters, std::string_view formula);
  // Any statements of a .sheet file, such as "use adam" or "name rate = B1". They replace what was there.
  // If one of several fails, others may have been applied.
  void apply(std::string_view statements);

  // These calculate, and throw Cancelled. A formula may start with `=` or not.
  Table evaluate(std::string_view formula);
  Value value(std::string_view formula);        // the first of its values
  std::string shown(std::string_view formula);  // the same, as a cell would show it

  // Stops the calculation or the apply() that is running, or else the next one.
  void cancel() noexcept;

 private:
  struct State;
  explicit Workbook(std::unique_ptr<State> state);
  State& state() const;
  std::unique_ptr<State> state_;
};

}  // namespace sheaf::api
