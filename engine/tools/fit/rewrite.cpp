#include "engine/tools/fit/rewrite.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "engine/edit/file_text.h"
#include "engine/formats/input.h"
#include "engine/syntax/rewriter.h"
#include "engine/value/dates.h"
#include "engine/value/locale/number_text.h"

namespace sheaf {
namespace {

// Where in the text the input of each wanted cell stands.
class Places {
 public:
  Places(const Source& source, const Workbook& workbook, std::span<const CellInput> wanted)
      : section_(workbook.find_sheet("Sheet1").value_or(kNoSheet)) {
    for (const CellInput& input : wanted) places_[input.cell];
    std::vector<Diagnostic> faults;
    StatementReader reader(source, faults);
    while (const auto statement = reader.next()) read(*statement, workbook);
  }

  std::optional<std::string_view> of(Cell cell) const { return places_.at(cell); }
  int last_section() const { return section_; }

 private:
  void read(const Statement& statement, const Workbook& workbook) {
    if (statement.kind == StatementKind::section) {
      section_ = workbook.find_sheet(unquoted_body(statement)).value_or(kNoSheet);
    }
    Cell cell = statement.cells.corner();
    cell.sheet = statement.sheet.empty() ? section_ : workbook.find_sheet(statement.sheet).value_or(kNoSheet);
    if (statement.kind == StatementKind::input && statement.cells.is_cell() && places_.contains(cell)) {
      places_[cell] = statement.body.empty() ? statement.text.substr(statement.text.size()) : statement.body;
    }
    for (const TableRow& row : statement.rows) {
      if (row.is_rule) continue;
      cell.column = statement.cells.left;
      for (const std::string_view field : row.fields) {
        // A cell's own line overrides a table, whichever comes first.
        if (const auto place = places_.find(cell); place != places_.end() && !place->second) place->second = field;
        ++cell.column;
      }
      ++cell.row;
    }
  }

  std::map<Cell, std::optional<std::string_view>> places_;
  int section_;
};

// A date or a time that falls between whole seconds has no exact spelling but a bare number. It is written as the
// fewest digits of a second that read back exactly, and otherwise to the nanosecond.
std::string spelling(const Value& value, const Conventions& conventions) {
  std::string exact = write_input(value, conventions);
  if (!value.is_number() || !value.format().is_temporal() || std::abs(value.number()) >= kFarthestSerial ||
      read_input(exact, conventions).format().is_temporal()) {
    return exact;
  }
  const bool has_date = value.format().has_date();
  const double days = has_date ? std::floor(value.number()) : 0;
  const std::string start = has_date             ? display_number(days, kIsoDateFormat, conventions) + ' '
                            : value.number() < 0 ? "-"
                                                 : "";
  const double seconds = std::abs(value.number() - days) * kSecondsPerDay;
  const auto whole = int64_t(seconds);
  std::string text;
  for (int digits = 1; digits <= 9; ++digits) {
    const double unit = std::pow(10, digits);
    text = fmt::format("{}{:02}:{:02}:{:02}.{:0{}}", start, whole / 3600, whole / 60 % 60, whole % 60,
                       int64_t(std::min(std::round((seconds - double(whole)) * unit), unit - 1)), digits);
    const Value read = read_input(text, conventions);
    if (!read.is_number() || std::abs(read.number() - value.number()) > 1) return exact;  // a year that cannot be typed
    if (read.number() == value.number()) break;
  }
  return text;
}

}  // namespace

std::string input_statement(const Workbook& workbook, const CellInput& input, int current_sheet) {
  const Range cell = Range::of(input.cell);
  return fmt::format("{}: {}", cell.sheet == current_sheet ? range_name(cell) : workbook.address(cell),
                     spelling(input.value, workbook.conventions()));
}

std::string with_inputs(const Source& file, const Workbook& workbook, std::span<const CellInput> inputs) {
  const std::string_view text = file.text;
  // Statements are told apart at \n. This copy keeps every offset.
  std::string lines(text);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i] == '\r' && lines[i + 1] != '\n') lines[i] = '\n';
  }
  const Source source{file.path, lines};
  const std::string_view line_end = line_end_of(text);
  const Places places(source, workbook, inputs);
  Rewriter rewriter(text);
  std::string added;
  for (const CellInput& input : inputs) {
    if (workbook.formula(input.cell)) {
      throw FitError(fmt::format("cannot write {}: in {} it holds a formula", workbook.address(Range::of(input.cell)),
                                 source.path));
    }
    if (identical(workbook.input(input.cell), input.value)) continue;
    if (const auto place = places.of(input.cell)) {
      const size_t offset = place->data() - lines.data();
      const std::string_view gap = text[offset - 1] == ':' ? " " : "";
      rewriter.replace(offset, offset + place->size(),
                       std::string(gap) + spelling(input.value, workbook.conventions()));
    } else {
      added.append(input_statement(workbook, input, places.last_section())).append(line_end);
    }
  }

  std::string result = rewriter.result();
  if (!added.empty() && !lines.empty() && !lines.ends_with('\n')) result += line_end;
  return result + added;
}

}  // namespace sheaf
