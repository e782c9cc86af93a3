// GETPIVOTDATA. The clauses in a table's formula say where its keys and values stand, and its cells say the rest, so
// the grid needs to keep nothing about pivot tables.
#include <fmt/format.h>

#include <map>

#include "engine/syntax/parser.h"
#include "engine/value/coerce.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/locale/typed_input.h"
#include "engine/value/unicode.h"
#include "functions/pivot/pivot.h"

namespace sheaf::pivot {
namespace {

using std::string_view;
using Path = std::vector<std::string>;  // a line's keys, as they are compared

// Nothing unless the formula is one call of PIVOTTABLE. Throws Refusal.
std::optional<Definition> definition_in(string_view text) {
  FormulaPtr formula = parse_or_spoil(text);
  if (!formula->fault.empty()) formula = parse_or_spoil(text, {.decimal_comma = true});
  const SyntaxNode& call = formula->root();
  if (call.kind != SyntaxKind::call || !equal_ignoring_case(formula->text(call.name), kFunctionName)) return {};
  Definition definition;
  for (size_t i = 1; i < call.child_count; ++i) {
    const SyntaxNode& clause = formula->child(call, i);
    if (clause.kind != SyntaxKind::literal || !formula->literals[clause.payload].is_text())
      throw Refusal{ref_error("the clauses of the pivot table must be written out, and not calculated")};
    if (definition.add(formula->literals[clause.payload].text())) ++i;
  }
  return definition;
}

// A text may stand for the number that it shows, as "$2.50" does.
std::string compared(const Value& key, bool as_number, const Conventions& conventions) {
  const std::optional<Value> number = key.is_number()              ? key
                                      : key.is_text() && as_number ? parse_number(key.text(), conventions)
                                                                   : std::nullopt;
  return number ? plain_number(number->number()) : fold_case(display_text(key, conventions));
}

std::optional<string_view> subtotal_key(const Value& label, const AxisField& field) {
  const string_view text = label.is_text() ? label.text() : "";
  const size_t around = field.before_subtotal.size() + field.after_subtotal.size();
  const bool is_subtotal = label.is_text() && text.size() >= around && text.starts_with(field.before_subtotal) &&
                           text.ends_with(field.after_subtotal) && (field.has_subtotals || !field.collapsed.empty());
  return is_subtotal ? std::optional(text.substr(field.before_subtotal.size(), text.size() - around)) : std::nullopt;
}

// The number of each line by its keys. A key is shown only on the first of its lines, so a blank cell repeats the key
// before it, unless that key's group has just ended.
template <class Label>
std::map<Path, int> index_lines(const Axis& axis, int count, Label label, const Conventions& conventions) {
  std::map<Path, int> lines;
  const size_t depth = axis.fields.size();
  if (depth == 0 || axis.has_total) lines[{}] = depth == 0 ? 0 : --count;
  Path path(depth);
  size_t open = 0;  // how many of those keys the next line may repeat
  bool follows_own_lines = false;
  for (int line = 0; line < count && depth > 0; ++line) {
    size_t first = depth, last = 0;  // of the cells that are not blank
    for (size_t field = 0; field < depth; ++field) {
      if (label(line, field).is_blank()) continue;
      first = std::min(first, field);
      last = field;
    }
    const Value deepest = label(line, last);
    const auto total = last + 1 < depth ? subtotal_key(deepest, axis.fields[last]) : std::nullopt;
    follows_own_lines = total && first == last && open > last && axis.fields[last].has_subtotals;
    const size_t end = total ? last + 1 : depth;
    for (size_t field = std::min(first, open); field < end && !follows_own_lines; ++field)
      path[field] =
          compared(total && field == last ? Value(*total) : label(line, field), total && field == last, conventions);
    lines.try_emplace(Path(path.begin(), path.begin() + ptrdiff_t(end)), line);
    open = end - 1;
  }
  return lines;
}

struct Index {
  std::string formula;
  std::optional<Definition> definition;
  std::map<Path, int> rows, columns;
};

class Lookup {
 public:
  Lookup(Context& context, const Table& table, const Index& index)
      : conventions_(context.conventions()),
        table_(table),
        index_(index),
        definition_(*index.definition),
        top_(definition_.header_rows()),
        left_(definition_.key_columns()),
        width_(int(definition_.summaries.size())) {}

  void fill(Index& index) const {
    index.rows = index_lines(
        definition_.rows, table_.rows() - top_, [&](int line, size_t field) { return at(top_ + line, int(field)); },
        conventions_);
    // The titles of the column fields may reach further than their keys.
    int count = (table_.columns() - left_) / std::max(width_, 1);
    while (definition_.columns.has_total && count > 1 && !definition_.columns.fields.empty() &&
           at(1, left_ + (count - 1) * width_).is_blank())
      --count;
    index.columns = index_lines(
        definition_.columns, count, [&](int line, size_t field) { return at(1 + int(field), left_ + line * width_); },
        conventions_);
  }

  Value find(string_view value_name, std::span<const std::pair<string_view, Value>> keys) const {
    int summary = 0;
    while (summary < width_ && !is_named(value_header(summary), value_name)) ++summary;
    if (summary == width_) return ref_error(fmt::format("the pivot table has no value {}", describe(value_name)));

    const size_t down = definition_.rows.fields.size();
    std::vector<const Value*> chosen(down + definition_.columns.fields.size());
    for (const auto& [name, key] : keys) {
      size_t field = 0;
      while (field < chosen.size() && (chosen[field] || !is_field(field, name))) ++field;
      if (field == chosen.size())
        return ref_error(fmt::format("the pivot table has no row or column field {}", describe(name)));
      chosen[field] = &key;
    }
    const auto row = line_of(index_.rows, std::span(chosen).first(down));
    const auto column = line_of(index_.columns, std::span(chosen).subspan(down));
    if (!row || !column) return ref_error("the pivot table does not show that key or total");
    return at(top_ + *row, left_ + *column * width_ + summary);
  }

 private:
  Value at(int row, int column) const {
    return row >= 0 && row < table_.rows() && column >= 0 && column < table_.columns() ? table_.at(row, column)
                                                                                       : Value();
  }

  static bool is_named(const Value& cell, string_view name) {
    return cell.is_text() && equal_ignoring_case(cell.text(), name);
  }

  Value value_header(int summary) const {
    if (definition_.columns.fields.empty() || width_ > 1) return at(top_ - 1, left_ + summary);
    return at(definition_.rows.fields.empty() ? top_ : 0, 0);
  }

  // By its source header, or by the title that the table shows. The row fields count first.
  bool is_field(size_t index, string_view name) const {
    const size_t down = definition_.rows.fields.size();
    const AxisField& field = index < down ? definition_.rows.fields[index] : definition_.columns.fields[index - down];
    return equal_ignoring_case(field.header, name) ||
           is_named(index < down ? at(top_ - 1, int(index)) : at(0, left_ + int(index - down)), name);
  }

  std::optional<int> line_of(const std::map<Path, int>& lines, std::span<const Value* const> keys) const {
    while (!keys.empty() && !keys.back()) keys = keys.first(keys.size() - 1);
    if (std::ranges::count(keys, nullptr) > 0) return {};
    for (const bool as_numbers : {false, true}) {
      Path path;
      for (const Value* key : keys) path.push_back(compared(*key, as_numbers, conventions_));
      if (const auto found = lines.find(path); found != lines.end()) return found->second;
    }
    return {};
  }

  const Conventions& conventions_;
  const Table& table_;
  const Index& index_;
  const Definition& definition_;
  const int top_, left_, width_;
};

}  // namespace

Value look_up(Context& context, string_view value_name, Cell cell,
              std::span<const std::pair<string_view, Value>> keys) {
  CellSource& cells = context.cells();
  if (Value cycle = cells.prepare(Range::of(cell), context); cycle.is_error()) return cycle;
  const Range area = cells.spill_at(cell).value_or(Range::of(cell));
  cells.depend_on(area, context);
  if (Value cycle = cells.prepare(area, context); cycle.is_error()) return cycle;
  const Table table(area, cells);
  const std::string formula = cells.formula_text(area.corner()).value_or("=0");

  const auto index = context.cached<Index>(table);
  if (index->formula != formula) {
    try {
      *index = {formula, definition_in(string_view(formula).substr(1))};
    } catch (const Refusal& refusal) {
      return refusal.error;
    }
    if (index->definition) Lookup(context, table, *index).fill(*index);
  }
  if (!index->definition) return ref_error("there is no pivot table at that cell");
  if (Value corner = table.at(0); corner.is_error()) return corner;
  return Lookup(context, table, *index).find(value_name, keys);
}

}  // namespace sheaf::pivot
