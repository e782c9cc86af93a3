// Results, and lists of what a workbook holds.
#include <fmt/format.h>

#include "api/state.h"
#include "engine/edit/constant.h"
#include "engine/syntax/parser.h"
#include "engine/value/array.h"
#include "engine/value/coerce.h"

namespace sheaf::api {
namespace {

// As many as stay in the processor's cache while columns are turned into rows.
constexpr int kCellsAtOnce = 1 << 16;

class NumberReader {
 public:
  NumberReader(Size size, const Conventions& conventions) : conventions_(conventions) {
    numbers_.rows = size.rows;
    numbers_.columns = size.columns;
    numbers_.values.reserve(size_t(size.count()));
  }

  // Makes room for that many more, which are blank until they are read.
  void grow(size_t count) { numbers_.values.resize(numbers_.values.size() + count, NAN); }

  // The cells go to every `step`th place from `index` on.
  void read(const CellBlock& cells, size_t index, size_t step) {
    double* out = numbers_.values.data() + index;
    if (cells.numbers) {
      for (int i = 0; i < cells.count; ++i) out[i * step] = cells.numbers[i];
      const auto is_number = [](double number) { return !std::isnan(number); };
      if (std::any_of(cells.numbers, cells.numbers + cells.count, is_number)) note(cells.format);
    }
    for (int i = 0; cells.values && i < cells.count; ++i) {
      const sheaf::Value& value = cells.values[i];
      if (value.is_number()) {
        out[i * step] = value.number();
        note(value.format());
      } else if (!value.is_blank() && (numbers_.other.is_blank() || index + i * step < numbers_.other_index)) {
        numbers_.other = to_value(value, conventions_);
        numbers_.other_index = index + i * step;
      }
    }
  }

  Numbers finish() { return std::move(numbers_); }

 private:
  void note(Format format) {
    if (std::exchange(has_number_, true) && numbers_.kind != kind_of(format)) is_mixed_ = true;
    numbers_.kind = is_mixed_ ? std::nullopt : std::optional(kind_of(format));
  }

  const Conventions& conventions_;
  Numbers numbers_;
  bool has_number_ = false;
  bool is_mixed_ = false;
};

Numbers numbers_in(sheaf::Workbook& workbook, const Range& range) {
  if (range.size().count() > workbook.options().max_cells) {
    throw Failure(fmt::format("{} has over {} cells", workbook.address(range), workbook.options().max_cells));
  }
  const CellSource& cells = workbook.cells();
  NumberReader reader(range.size(), workbook.conventions());
  const auto width = size_t(range.columns());
  const int height = std::max(kCellsAtOnce / range.columns(), 256);
  for (int top = 0; top < range.rows(); top += height) {
    const int end = std::min(top + height, range.rows());
    reader.grow(size_t(end - top) * width);
    for (int column = 0; column < range.columns(); ++column) {
      for (int row = top; row < end;) {
        const CellBlock block = cells.block(range.at(row, column), end - row);
        reader.read(block, row * width + column, width);
        row += block.count;
      }
    }
  }
  return reader.finish();
}

Numbers numbers_in(const sheaf::Value& value, const Conventions& conventions) {
  const Size size = value.is_array() ? value.array().size() : Size{1, 1};
  CellBlock block{.values = &value, .count = int(size.count())};
  if (value.is_array()) {
    const Array& array = value.array();
    block = array.is_numeric() ? CellBlock{array.numbers().data(), nullptr, block.count, array.format()}
                               : CellBlock{nullptr, array.values().data(), block.count};
  }
  NumberReader reader(size, conventions);
  reader.grow(size_t(size.count()));
  reader.read(block, 0, 1);
  return reader.finish();
}

Area to_area(const sheaf::Workbook& workbook, const Range& range) {
  return {workbook.sheet_name(range.sheet),
          range.top,
          range.left,
          range.rows(),
          range.columns(),
          range.size().count() > 0 ? workbook.address(range) : ""};
}

int sheet_named(const sheaf::Workbook& workbook, std::string_view name) {
  if (const std::optional<int> sheet = workbook.find_sheet(checked(name))) return *sheet;
  throw Failure(fmt::format("there is no sheet named {}", name));
}

std::string formula_in(const sheaf::Workbook& workbook, sheaf::Cell cell) {
  const FormulaPtr formula = workbook.formula(cell);
  return formula ? '=' + source_at(*formula, {cell.row, cell.column}) : "";
}

}  // namespace

const std::string& Formula::text() const {
  if (!compiled_) throw Failure("the formula has been moved from");
  return compiled_->text;
}

Formula Workbook::compile(std::string_view formula) {
  return state().run([&](Session& /*session*/) {
    Formula made(std::make_shared<Formula::Compiled>(Formula::Compiled{std::string(formula), state().id}));
    state().compiled(made);
    return made;
  });
}

Table Workbook::evaluate(Expression formula) {
  return state().read([&](sheaf::Workbook& book) { return to_table(state().evaluate(formula), book.conventions()); });
}

Result Workbook::result(Expression formula) {
  State& open = state();
  return open.read([&](sheaf::Workbook& book) -> Result {
    const Formula::Compiled& found = open.compiled(formula);
    const SyntaxNode& root = found.formula->root();
    const bool is_range = root.kind == SyntaxKind::reference && !found.formula->references[root.payload].is_cell;
    const sheaf::Value value = open.evaluate(formula);
    return is_range && found.cells ? Result(to_table(value, book.conventions())) : to_result(value, book.conventions());
  });
}

Value Workbook::value(Expression formula) {
  State& open = state();
  return open.read([&](sheaf::Workbook& book) { return to_value(open.first_value(formula), book.conventions()); });
}

std::string Workbook::shown(Expression formula) {
  return state().read(
      [&](sheaf::Workbook& book) { return display_text(state().first_value(formula), book.conventions()); });
}

Table Workbook::shown_table(Expression formula) {
  return state().read([&](sheaf::Workbook& book) -> Table {
    const sheaf::Value value = state().evaluate(formula);
    if (!value.is_array() || value.array().count() == 0) {
      return Value(display_text(value.is_array() ? first_of(value.array()) : value, book.conventions()));
    }
    std::vector<Value> texts;
    texts.reserve(value.array().count());
    for (size_t i = 0; i < value.array().count(); ++i)
      texts.emplace_back(display_text(value.array().borrow(i), book.conventions()));
    return {value.array().columns(), std::move(texts)};
  });
}

Numbers Workbook::numbers(Expression formula) {
  return state().read([&](sheaf::Workbook& book) {
    const Formula::Compiled& found = state().compiled(formula);
    const bool is_reference = found.formula->root().kind == SyntaxKind::reference;
    const std::optional<Range> range = !found.cells && is_reference ? book.evaluate_range(found.formula) : found.cells;
    return range ? numbers_in(book, *range) : numbers_in(book.evaluate(found.formula), book.conventions());
  });
}

Result Workbook::call(std::string_view function, std::span<const Table> arguments) {
  return state().read([&](sheaf::Workbook& book) {
    // Each argument stands in the call as a 0, whose literal is then replaced.
    std::string text = std::string(checked(function)) + '(';
    for (size_t i = 0; i < arguments.size(); ++i) text += i == 0 ? "0" : ",0";
    auto call = std::make_shared<sheaf::Formula>(*parse_or_spoil(text + ')'));
    if (call->root().kind != SyntaxKind::call || call->text(call->root().name) != function) {
      throw Failure(fmt::format("\"{}\" cannot be the name of a function", function));
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Table& table = arguments[i];
      call->literals[call->child(call->root(), i).payload] = table.values().size() == 1
                                                                 ? to_engine(table.at(0, 0), book.conventions())
                                                                 : to_engine(table, book.conventions());
    }
    return to_result(book.evaluate(call), book.conventions());
  });
}

std::vector<Area> Workbook::changed_cells() {
  return state().read([&](sheaf::Workbook& book) {
    std::vector<Area> areas;
    for (const Range& range : state().session->changed_cells()) areas.push_back(to_area(book, range));
    return areas;
  });
}

std::vector<std::string> Workbook::sheet_names() const {
  return translating([&] {
    const sheaf::Workbook& book = state().session->workbook();
    std::vector<std::string> names(book.sheet_count());
    for (int sheet = 0; sheet < book.sheet_count(); ++sheet) names[sheet] = book.sheet_name(sheet);
    return names;
  });
}

std::vector<NamedRange> Workbook::names() {
  return state().run([&](Session& session) {
    const sheaf::Workbook& book = session.workbook();
    std::vector<NamedRange> names;
    for (const sheaf::NamedRange* name : book.names()) {
      names.push_back(
          {name->name, '=' + name->target->source, name->scope == kNoSheet ? "" : book.sheet_name(name->scope)});
    }
    return names;
  });
}

std::vector<NamedFunction> Workbook::functions() {
  return state().run([&](Session& session) {
    std::vector<NamedFunction> functions;
    for (const sheaf::NamedFunction* function : session.workbook().functions()) {
      functions.push_back(
          {function->name, function->parameters, '=' + function->body->source, function->help, function->library});
    }
    return functions;
  });
}

Area Workbook::area(Expression cells) {
  return state().run([&](Session& session) { return to_area(session.workbook(), state().cells(cells)); });
}

Area Workbook::used_area(std::string_view sheet) {
  return state().read([&](sheaf::Workbook& book) {
    const int index = sheet_named(book, sheet);
    return to_area(book, Range::of({index, 0, 0}, book.used_size(index)));
  });
}

std::vector<Cell> Workbook::cells(std::string_view sheet) {
  return state().read([&](sheaf::Workbook& book) {
    const int index = sheet_named(book, sheet);
    std::vector<Cell> cells;
    book.for_each_value(index, [&](sheaf::Cell cell, const sheaf::Value& value) {
      cells.push_back({cell.row, cell.column, to_value(value, book.conventions()), formula_in(book, cell)});
    });
    const size_t with_values = cells.size();
    for (const FormulaRun& run : book.formula_runs(index)) {
      for (int row = 0; row < run.cells.rows(); ++row) {
        const sheaf::Cell cell = run.cells.at(row, 0);
        if (book.value(cell).is_blank()) cells.push_back({cell.row, cell.column, {}, formula_in(book, cell)});
      }
    }
    if (cells.size() > with_values)
      std::ranges::sort(cells, {}, [](const Cell& cell) { return std::pair(cell.row, cell.column); });
    return cells;
  });
}

std::string Workbook::formula(Expression cell) {
  return state().run([&](Session& session) { return formula_in(session.workbook(), state().cells(cell).corner()); });
}

}  // namespace sheaf::api
