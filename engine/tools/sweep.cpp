#include "engine/tools/sweep.h"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>

#include "engine/builtin/context.h"
#include "engine/edit/request.h"
#include "engine/formats/json.h"
#include "engine/formats/scan.h"
#include "engine/run/thread_pool.h"
#include "engine/run/workers.h"
#include "engine/value/array.h"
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

// A shown formula's result, spelt out.
struct Result {
  std::string text;
  size_t fields = 1;
  bool is_error = false;
};

struct Row {
  int line = 0;
  std::vector<Value> inputs;
  std::string spelt_inputs;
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

std::string csv_fields(const Value& value, const Conventions& conventions) {
  std::string text;
  if (!value.is_array()) append_csv_value(text, value, conventions);
  for (size_t i = 0; value.is_array() && i < value.array().count(); ++i) {
    if (i > 0) text += ',';
    append_csv_value(text, value.array().borrow(i), conventions);
  }
  return text;
}

std::string json_of(const Value& value) {
  if (!value.is_array()) return json_value(value);
  std::string text;
  write_json(value, [&](std::string_view piece) { text += piece; });
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

size_t field_count(const Value& value) { return value.is_array() ? std::max<size_t>(value.array().count(), 1) : 1; }

class Sweep {
 public:
  Sweep(Workbook& workbook, CsvStream& scenarios, const SweepOptions& options, const SweepSink& sink)
      : workbook_(workbook), scenarios_(scenarios), options_(options), sink_(sink) {}

  void run() {
    read_header();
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
    if (done_ == 0) start_output(nullptr);
  }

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

  FileError fault(int line, std::string message) const {
    return FileError({{{options_.path, line}, std::move(message)}});
  }

  bool is_empty_line() const { return scenarios_.fields().size() == 1 && scan::trim(scenarios_.fields()[0]).empty(); }

  void read_header() {
    do {
      if (!scenarios_.next()) throw FileError(options_.path, "is empty, but its first line must name the cells to set");
    } while (is_empty_line());
    for (const std::string_view field : scenarios_.fields()) columns_.push_back(column_for(scan::trim(field)));
    for (const std::string& label : options_.labels) {
      const auto is_it = [&](const ScenarioField& column) { return equal_ignoring_case(column.name, label); };
      if (std::none_of(columns_.begin(), columns_.end(), is_it)) {
        throw fault(scenarios_.line(), fmt::format("there is no column \"{}\" to use as a label", label));
      }
    }
  }

  ScenarioField column_for(std::string_view name) {
    ScenarioField column{std::string(name)};
    const auto is_it = [&](const std::string& label) { return equal_ignoring_case(name, label); };
    if (std::any_of(options_.labels.begin(), options_.labels.end(), is_it)) return column;
    const auto refusal = [&](std::string_view why) {
      return fault(scenarios_.line(), fmt::format("column {}: {}", columns_.size() + 1, why));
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
      while (!has_ended_ && batch.rows.size() < batch_size_ && (batch.rows.empty() || !scenarios_.is_drained())) {
        if (workbook_.options().control->stop) throw Interrupted{};
        has_ended_ = !scenarios_.next();
        if (!has_ended_ && !is_empty_line()) batch.rows.push_back(read_row());
      }
    } catch (const FileError&) {
      has_ended_ = true;
      batch.fault = std::current_exception();
    }
    return batch;
  }

  Row read_row() {
    Row row{scenarios_.line()};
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
    return options_.json ? json_value(number) : csv_fields(number, workbook_.conventions());
  }

  Workbook fresh_copy() {
    const std::lock_guard lock(copying_);
    Workbook copy(workbook_);
    CalculationOptions options = copy.options();
    options.threads = 1;
    copy.set_options(std::move(options));
    return copy;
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
    }
    const double seconds = double(clock_nanoseconds() - start + 1) * 1e-9;
    const double fitting = double(batch.rows.size()) * std::min(kBatchSeconds / seconds, 2.0);
    batch_size_ = size_t(std::max(1.0, std::min(fitting, kMostFieldsInBatch / double(columns_.size()))));
  }

  void calculate(Row& row, Workbook& copy) const {
    std::string as_csv;
    for (size_t i = 0; i < columns_.size(); ++i) {
      set(columns_[i], row.inputs[i], copy);
      append_csv_value(as_csv, row.inputs[i], copy.conventions());
      as_csv += ',';
      if (options_.json) row.spelt_inputs += json_string(columns_[i].name) + ": " + json_value(row.inputs[i]) + ", ";
    }
    // By the row's contents and not its number, so that splitting the input changes no result.
    if (const std::optional<uint64_t> seed = workbook_.options().seed) copy.reseed(mixed_with(*seed, as_csv));
    if (!options_.json) row.spelt_inputs = std::move(as_csv);

    row.results.reserve(options_.shown.size());
    for (const ShownFormula& shown : options_.shown) {
      const Value value = copy.evaluate(shown.formula);
      row.results.push_back(
          {options_.json ? json_string(shown.name) + ": " + json_of(value) : csv_fields(value, copy.conventions()),
           field_count(value), value.is_error()});
    }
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
      const Result* result = first ? &first->results[widths_.size()] : nullptr;
      widths_.push_back(result && !result->is_error ? result->fields
                                                    : field_count(fresh_copy().evaluate(shown.formula)));
      for (size_t i = 1; i <= widths_.back(); ++i) {
        add(widths_.back() == 1 ? shown.name : fmt::format("{} [{}]", shown.name, i));
      }
    }
    header.back() = '\n';
    if (options_.header) sink_(header, 0);
  }

  std::string line_of(const Row& row) const {
    std::string line = row.spelt_inputs;
    for (size_t i = 0; i < row.results.size(); ++i) {
      const Result& result = row.results[i];
      if (i > 0) line += options_.json ? ", " : ",";
      line += result.text;
      if (options_.json) continue;
      if (result.fields > widths_[i]) {
        throw fault(row.line, fmt::format("{} gives {} values here, but the output has room for {}; --format json "
                                          "takes arrays of any size",
                                          options_.shown[i].name, result.fields, widths_[i]));
      }
      for (size_t field = result.fields; field < widths_[i]; ++field) line += result.is_error ? "," + result.text : ",";
    }
    return options_.json ? "{" + line + "}\n" : line + "\n";
  }

  void write(const Batch& batch) {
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

  Workbook& workbook_;
  CsvStream& scenarios_;
  const SweepOptions& options_;
  const SweepSink& sink_;
  std::vector<ScenarioField> columns_;

  std::mutex copying_;
  std::atomic<size_t> batch_size_{1};
  std::atomic<bool> has_failed_{false};

  std::mutex reading_;
  bool has_ended_ = false;
  int64_t batches_read_ = 0;

  std::mutex writing_;
  std::condition_variable turn_;
  int64_t batches_written_ = 0;
  std::vector<size_t> widths_;
  int64_t done_ = 0;
};

}  // namespace

void sweep(Workbook& workbook, CsvStream& scenarios, const SweepOptions& options, const SweepSink& sink) {
  Sweep(workbook, scenarios, options, sink).run();
}

}  // namespace sheaf
