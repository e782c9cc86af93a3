#include "engine/tools/sweep.h"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>

#include "engine/builtin/context.h"
#include "engine/edit/request.h"
#include "engine/formats/json.h"
#include "engine/formats/scan.h"
#include "engine/grid/reach.h"
#include "engine/run/thread_pool.h"
#include "engine/run/workers.h"
#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr int64_t kMostCellsInColumn = 100'000;
constexpr double kBatchSeconds = 0.004;  // long enough to hide the hand-over between threads
constexpr double kMostFieldsInBatch = 4096;

// What the file holds in a cell that scenarios set.
struct Original {
  Cell cell;
  FormulaPtr formula;
  Value input;
};

struct ScenarioField {
  std::string name;
  std::optional<Range> cells;  // none for a label
  std::vector<Original> originals;
  bool grows_sheet = false;
};

// A shown formula's result, spelt out as CSV.
struct Result {
  std::string text;
  Size size{1, 1};
  bool is_error = false;
  std::vector<size_t> row_ends;  // in the CSV text of an array
};

struct Row {
  int line = 0;
  std::vector<Value> inputs;  // none for an empty line
  std::vector<Value> values;  // of the shown formulas
  std::string text;           // the inputs as CSV, or the whole row as JSON
  std::vector<Result> results;
};

// A fault travels with the rows before it, so that those are all written, on any number of threads.
struct Batch {
  std::vector<Row> rows;
  std::exception_ptr fault;
};

// FNV-1a.
uint64_t mixed_with(uint64_t seed, std::string_view text) {
  constexpr uint64_t kPrime = 0x100000001b3;
  uint64_t hash = (0xcbf29ce484222325 ^ seed) * kPrime;
  for (const char byte : text) hash = (hash ^ uint8_t(byte)) * kPrime;
  return hash;
}

Size size_of(const Value& value) {
  return value.is_array() && value.array().count() > 0 ? value.array().size() : Size{1, 1};
}

Result csv_result(const Value& value, const Conventions& conventions) {
  Result result{.size = size_of(value), .is_error = value.is_error()};
  if (!value.is_array()) append_csv_value(result.text, value, conventions);
  for (size_t i = 0; value.is_array() && i < value.array().count(); ++i) {
    if (i > 0) result.text += ',';
    append_csv_value(result.text, value.array().borrow(i), conventions);
    if ((i + 1) % size_t(result.size.columns) == 0) result.row_ends.push_back(result.text.size());
  }
  return result;
}

// Each element of a smaller array stays under the header of its own row and column. An error fills all of the room.
void append_padded(std::string& line, const Result& result, Size room) {
  size_t done = 0;
  for (const size_t end : result.row_ends) {
    line.append(result.text, done, end - done).append(size_t(room.columns - result.size.columns), ',');
    done = end;
  }
  line.append(result.text, done);
  const int64_t written = result.row_ends.empty() ? 1 : int64_t{result.size.rows} * room.columns;
  for (int64_t field = written; field < room.count(); ++field) line += result.is_error ? "," + result.text : ",";
}

bool is_referred_to(const Workbook& workbook, std::span<const ShownFormula> shown, const Range& cells) {
  const auto reaches = [&](const Formula& formula, int sheet, std::optional<Range> home = {}) {
    return std::ranges::any_of(ranges_read(workbook, formula, sheet, home),
                               [&](const Range& read) { return read.overlaps(cells); });
  };
  if (std::ranges::any_of(shown, [&](const ShownFormula& one) { return reaches(*one.formula, 0); })) return true;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    for (const FormulaRun& run : workbook.formula_runs(sheet)) {
      if (reaches(*run.formula, sheet, run.cells)) return true;
    }
  }
  return false;
}

std::string json_of(const Value& value) {
  if (!value.is_array()) return json_value(value);
  std::string text;
  write_json(value, [&](std::string_view piece) { text += piece; });
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

// Calculates the scenarios in order, wherever they come from and wherever their results go.
class Sweep {
 public:
  Sweep(Workbook& workbook, const SweepOptions& options) : workbook_(workbook), options_(options) {}
  virtual ~Sweep() = default;

 protected:
  // Each of these is called by one thread at a time. The first gives nothing at the end.
  virtual std::optional<Row> read_row() = 0;
  virtual bool would_wait() const { return false; }
  virtual void write(Batch& batch) = 0;
  // Any thread calls this, on a row that it has calculated.
  virtual void spell(Row& /*row*/, const Conventions& /*conventions*/) const {}

  void set_columns(std::span<const std::string> names, int line) {
    for (const std::string& name : names) columns_.push_back(column_for(scan::trim(name), line));
    for (const std::string& label : options_.labels) {
      const auto is_it = [&](const ScenarioField& column) { return equal_ignoring_case(column.name, label); };
      if (std::none_of(columns_.begin(), columns_.end(), is_it)) {
        throw fault(line, fmt::format("there is no column \"{}\" to use as a label", label));
      }
    }
  }

  void calculate_all() {
    ThreadPool(workbook_.options().threads).run([this](int /*member*/) {
      try {
        take_batches();
      } catch (...) {
        const std::lock_guard lock(writing_);
        has_failed_ = true;
        turn_.notify_all();
        throw;
      }
    });
  }

  FileError fault(int line, std::string message) const {
    return FileError({{{options_.path, line}, std::move(message)}});
  }

  Workbook fresh_copy() {
    const std::lock_guard lock(copying_);
    Workbook copy(workbook_);
    CalculationOptions options = copy.options();
    options.threads = 1;
    copy.set_options(std::move(options));
    return copy;
  }

  Workbook& workbook_;
  const SweepOptions& options_;
  std::vector<ScenarioField> columns_;

 private:
  // Each thread reads a batch, calculates it on its own copy of the workbook, and waits its turn to write.
  void take_batches() {
    std::optional<Workbook> copy;
    while (true) {
      std::unique_lock lock(reading_);
      Batch batch = has_failed_ ? Batch{} : read_batch();
      if (batch.rows.empty() && !batch.fault) return;
      const int64_t number = batches_read_++;
      lock.unlock();

      calculate(batch, copy);

      lock = std::unique_lock(writing_);
      turn_.wait(lock, [&] { return batches_written_ == number || has_failed_; });
      if (has_failed_) return;
      write(batch);
      ++batches_written_;
      turn_.notify_all();
    }
  }

  ScenarioField column_for(std::string_view name, int line) {
    ScenarioField column{std::string(name)};
    const auto is_it = [&](const std::string& label) { return equal_ignoring_case(name, label); };
    if (std::any_of(options_.labels.begin(), options_.labels.end(), is_it)) return column;
    const auto refusal = [&](std::string_view why) {
      return fault(line, fmt::format("column {}: {}", columns_.size() + 1, why));
    };
    try {
      column.cells = cells_from(name, workbook_);
    } catch (const FileError& error) {
      throw refusal(error.faults().front().message + "; --label passes a column through");
    }
    const Range& cells = *column.cells;
    if (cells.size().count() > kMostCellsInColumn) {
      throw refusal(fmt::format("{} has over {} cells", name, kMostCellsInColumn));
    }
    for (const ScenarioField& other : columns_) {
      if (other.cells && other.cells->overlaps(cells)) {
        throw refusal(fmt::format("{} sets a cell that {} sets too", name, other.name));
      }
    }
    // A label such as FY24 or Q1 is an address too.
    if (options_.on_notice && parse_address(name) && !is_referred_to(workbook_, options_.shown, cells)) {
      options_.on_notice(
          render({{options_.path, line},
                  fmt::format("the column {} sets {}, to which no formula refers; --label passes a column through",
                              name, workbook_.address(cells))}));
    }
    const Size size = workbook_.sheet_size(cells.sheet);
    column.grows_sheet = cells.bottom >= size.rows || cells.right >= size.columns;
    for (int i = 0; i < cells.size().count(); ++i) {
      const Cell cell = cells.at(i % cells.rows(), i / cells.rows());
      column.originals.push_back({cell, workbook_.formula(cell), workbook_.input(cell)});
    }
    return column;
  }

  // Stops early rather than wait for input, so that a slow pipe gets its answers as it goes.
  Batch read_batch() {
    Batch batch;
    try {
      while (!has_ended_ && batch.rows.size() < batch_size_ && (batch.rows.empty() || !would_wait())) {
        if (workbook_.options().control->stop) throw Interrupted{};
        std::optional<Row> row = read_row();
        has_ended_ = !row;
        if (row && !row->inputs.empty()) batch.rows.push_back(std::move(*row));
      }
    } catch (const FileError&) {
      has_ended_ = true;
      batch.fault = std::current_exception();
    }
    return batch;
  }

  // Iteration starts from the last results, and a sheet does not shrink when its last cell is cleared.
  bool would_show_earlier_rows(const Workbook& copy, const Row& row) const {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const ScenarioField& column = columns_[i];
      if (column.grows_sheet && row.inputs[i].is_blank() && !copy.input(column.originals.back().cell).is_blank())
        return true;
    }
    return copy.iteration().count > 0;
  }

  void calculate(Batch& batch, std::optional<Workbook>& copy) {
    const int64_t start = clock_nanoseconds();
    for (Row& row : batch.rows) {
      if (!copy || would_show_earlier_rows(*copy, row)) copy = fresh_copy();
      calculate(row, *copy);
      tell_of_outdated_result(*copy);
    }
    const double seconds = double(clock_nanoseconds() - start + 1) * 1e-9;
    const double fitting = double(batch.rows.size()) * std::min(kBatchSeconds / seconds, 2.0);
    batch_size_ = size_t(std::max(1.0, std::min(fitting, kMostFieldsInBatch / double(columns_.size()))));
  }

  // The output has only the error's code, and an IFERROR may hide even that.
  void tell_of_outdated_result(Workbook& copy) {
    if (!options_.on_notice || has_told_of_outdated_) return;
    const std::vector<Cell> cells = copy.cells_with_outdated_values();
    if (cells.empty() || has_told_of_outdated_.exchange(true)) return;
    options_.on_notice(fmt::format("in some scenarios {} is an error: {}", copy.address(Range::of(cells[0])),
                                   copy.value(cells[0]).error().message()));
  }

  void calculate(Row& row, Workbook& copy) const {
    for (size_t i = 0; i < columns_.size(); ++i) {
      set(columns_[i], row.inputs[i], copy);
      append_csv_value(row.text, row.inputs[i], copy.conventions());
      row.text += ',';
    }
    // By the row's contents and not its number, so that splitting the input changes no result.
    if (const std::optional<uint64_t> seed = workbook_.options().seed) copy.reseed(mixed_with(*seed, row.text));
    row.values.reserve(options_.shown.size());
    for (const ShownFormula& shown : options_.shown) row.values.push_back(copy.evaluate(shown.formula));
    spell(row, copy.conventions());
  }

  // An empty field stands for what the file has.
  static void set(const ScenarioField& column, const Value& input, Workbook& copy) {
    if (column.cells && !input.is_blank()) return copy.fill(*column.cells, input);
    for (const Original& original : column.originals) {
      if (original.formula) {
        copy.set_formula(Range::of(original.cell), original.formula);
      } else {
        copy.set_value(original.cell, original.input);
      }
    }
  }

  std::mutex copying_;
  std::atomic<size_t> batch_size_{1};
  std::atomic<bool> has_failed_{false};

  std::atomic<bool> has_told_of_outdated_ = false;
  std::mutex reading_;
  bool has_ended_ = false;
  int64_t batches_read_ = 0;

  std::mutex writing_;
  std::condition_variable turn_;
  int64_t batches_written_ = 0;
};

class CsvSweep final : Sweep {
 public:
  CsvSweep(Workbook& workbook, CsvStream& scenarios, const SweepOptions& options, const SweepSink& sink)
      : Sweep(workbook, options), scenarios_(scenarios), sink_(sink) {}

  void run() {
    do {
      if (!scenarios_.next()) throw FileError(options_.path, "is empty, but its first line must name the cells to set");
    } while (is_empty_line());
    set_columns(std::vector<std::string>(scenarios_.fields().begin(), scenarios_.fields().end()), scenarios_.line());
    calculate_all();
    if (done_ == 0) start_output(nullptr);
  }

 private:
  bool is_empty_line() const { return scenarios_.fields().size() == 1 && scan::trim(scenarios_.fields()[0]).empty(); }

  bool would_wait() const override { return scenarios_.is_drained(); }

  std::optional<Row> read_row() override {
    if (!scenarios_.next()) return std::nullopt;
    Row row{scenarios_.line()};
    if (is_empty_line()) return row;
    if (const size_t fields = scenarios_.fields().size(); fields != columns_.size()) {
      throw fault(row.line, fmt::format("the header has {} fields, but this row has {}", columns_.size(), fields));
    }
    row.inputs.reserve(columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::string_view field = scenarios_.fields()[i];
      Value value = scenarios_.value(i);
      // A label keeps its spelling: 1/2 is no date there, and 1.10 is not 1.1.
      const bool is_as_read = columns_[i].cells || (value.is_plain_number() && spelling_of(value) == field);
      row.inputs.push_back(is_as_read ? std::move(value) : unguard_text(field));
    }
    return row;
  }

  std::string spelling_of(const Value& number) const {
    return options_.json ? json_value(number) : csv_result(number, workbook_.conventions()).text;
  }

  void spell(Row& row, const Conventions& conventions) const override {
    const std::vector<Value> values = std::move(row.values);
    if (!options_.json) {
      for (const Value& value : values) row.results.push_back(csv_result(value, conventions));
      return;
    }
    row.text = '{';
    for (size_t i = 0; i < columns_.size(); ++i)
      row.text += json_string(columns_[i].name) + ": " + json_value(row.inputs[i]) + ", ";
    for (size_t i = 0; i < values.size(); ++i) {
      row.text += (i > 0 ? ", " : "") + json_string(options_.shown[i].name) + ": " + json_of(values[i]);
    }
    row.text += "}\n";
  }

  // In CSV an array takes a column for each element. The first row decides how many, or else the file as it is.
  void start_output(const Row* first) {
    if (options_.json) return;
    std::string header;
    const auto add = [&](const std::string& name) {
      append_csv_value(header, name, workbook_.conventions());
      header += ',';
    };
    for (const ScenarioField& column : columns_) add(column.name);
    for (const ShownFormula& shown : options_.shown) {
      const Result* result = first ? &first->results[rooms_.size()] : nullptr;
      rooms_.push_back(result && !result->is_error ? result->size : size_of(fresh_copy().evaluate(shown.formula)));
      const int64_t count = rooms_.back().count();
      for (int64_t i = 1; i <= count; ++i) add(count == 1 ? shown.name : fmt::format("{} [{}]", shown.name, i));
    }
    header.back() = '\n';
    if (options_.header) sink_(header, 0);
  }

  std::string line_of(const Row& row) const {
    if (options_.json) return row.text;
    std::string line = row.text;
    for (size_t i = 0; i < row.results.size(); ++i) {
      const Result& result = row.results[i];
      if (i > 0) line += ',';
      const Size room = rooms_[i];
      if (result.size.rows > room.rows || result.size.columns > room.columns) {
        throw fault(row.line, fmt::format("{} gives {} by {} values here, but the output has room for {} by {}; "
                                          "--format json takes arrays of any size",
                                          options_.shown[i].name, result.size.rows, result.size.columns, room.rows,
                                          room.columns));
      }
      append_padded(line, result, room);
    }
    return line + '\n';
  }

  void write(Batch& batch) override {
    if (done_ == 0 && !batch.rows.empty()) start_output(batch.rows.data());
    std::exception_ptr fault = batch.fault;
    std::string lines;
    try {
      for (const Row& row : batch.rows) {
        lines += line_of(row);
        ++done_;
      }
    } catch (const FileError&) {
      fault = std::current_exception();
    }
    sink_(lines, done_);
    if (fault) std::rethrow_exception(fault);
  }

  CsvStream& scenarios_;
  const SweepSink& sink_;
  std::vector<Size> rooms_;  // of each shown formula
  int64_t done_ = 0;
};

class ValueSweep final : Sweep {
 public:
  using Sweep::Sweep;

  std::vector<Value> run(std::span<const std::string> columns, std::span<const Value> rows) {
    set_columns(columns, 0);
    unread_ = rows;
    calculate_all();
    return std::move(results_);
  }

 private:
  std::optional<Row> read_row() override {
    if (columns_.empty() || unread_.size() < columns_.size()) return std::nullopt;
    const std::span<const Value> inputs = unread_.first(columns_.size());
    unread_ = unread_.subspan(inputs.size());
    return Row{.inputs = {inputs.begin(), inputs.end()}};
  }

  void write(Batch& batch) override {
    for (Row& row : batch.rows) std::ranges::move(row.values, std::back_inserter(results_));
  }

  std::span<const Value> unread_;
  std::vector<Value> results_;
};

}  // namespace

void sweep(Workbook& workbook, CsvStream& scenarios, const SweepOptions& options, const SweepSink& sink) {
  CsvSweep(workbook, scenarios, options, sink).run();
}

std::vector<Value> sweep_values(Workbook& workbook, std::span<const std::string> columns, std::span<const Value> rows,
                                const SweepOptions& options) {
  return ValueSweep(workbook, options).run(columns, rows);
}

}  // namespace sheaf
