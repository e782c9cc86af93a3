#include "engine/grid/keyed_reads.h"

#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/builtin/registry.h"
#include "engine/grid/dependencies.h"
#include "engine/run/select/row_index.h"
#include "engine/value/decimal.h"

namespace sheaf {
namespace {

// A cell that a call looks for, beside the key in the changed row.
struct Test {
  // It errs towards true, so that it holds for lookups and for criteria alike.
  bool may_match(const Value& sought) const {
    if (key.is_number()) return !sought.is_number() || compare_numbers(sought.number(), key.number()) == 0;
    if (!sought.is_text()) return false;
    const std::string_view text = sought.text();
    const auto is_special = [](char c) { return c == '*' || c == '?' || c == '~' || (c >= '<' && c <= '>'); };
    return same_text(sought.shared_text(), key.shared_text()) || std::any_of(text.begin(), text.end(), is_special);
  }

  Value key;  // a number, or a text that spells nothing else
  int sheet;
  Reference sought;
};

class Analysis {
 public:
  Analysis(Cell changed, const Run& run, const Grid& grid, const Scope& scope, const Conventions& conventions)
      : changed_(changed),
        run_(run),
        formula_(*run.shared->formula()),
        grid_(grid),
        scope_(scope),
        conventions_(conventions) {}

  // For each use of the cell, the tests that a row must all pass to see it there. Nothing if some use has no key.
  std::optional<std::vector<std::vector<Test>>> uses() const {
    std::vector<std::vector<Test>> found;
    size_t references = 0;
    for (const SyntaxNode& node : formula_.nodes) {
      if (node.kind == SyntaxKind::name || node.kind == SyntaxKind::column) return std::nullopt;
      if (node.kind == SyntaxKind::binary && node.op == Operator::span) return std::nullopt;
      references += size_t{covers_change(node)};
      if (node.kind != SyntaxKind::call) continue;
      const std::string_view name = formula_.text(node.name);
      const Builtin* builtin = scope_.find_function(name) ? nullptr : scope_.builtins().find(name);
      if (!builtin) return std::nullopt;
      if (std::vector<Test> tests = tests_of(node, builtin->primitive); !tests.empty())
        found.push_back(std::move(tests));
    }
    return references > 0 && found.size() == references ? std::optional(std::move(found)) : std::nullopt;
  }

 private:
  std::optional<SheetReference> reference(const SyntaxNode& node) const {
    if (node.kind != SyntaxKind::reference) return std::nullopt;
    const std::string name = formula_.sheet_name(node);
    const std::optional<int> sheet = name.empty() ? run_.cells.sheet : scope_.find_sheet(name);
    return sheet ? std::optional(SheetReference{*sheet, formula_.references[node.payload]}) : std::nullopt;
  }

  bool covers_change(const SyntaxNode& node) const {
    const std::optional<SheetReference> target = reference(node);
    const std::optional<Range> range = target ? covered_by(*target, run_.cells) : std::nullopt;
    return range && range->contains(changed_);
  }

  // If it is the same range in every row.
  std::optional<Range> fixed_range(const SyntaxNode& node) const {
    const std::optional<SheetReference> target = reference(node);
    if (!target || target->reference.row1.is_relative() || target->reference.row2.is_relative()) return std::nullopt;
    return covered_by(*target, run_.cells);
  }

  // Empty unless the changed cell is among the values of a call that finds them by a key.
  std::vector<Test> tests_of(const SyntaxNode& call, Primitive primitive) const {
    const size_t count = call.child_count;
    const auto argument = [&](size_t index) -> const SyntaxNode& { return formula_.child(call, index); };
    const auto is_false = [&](const SyntaxNode& node) {
      if (node.kind != SyntaxKind::literal) return false;
      const Value& value = formula_.literals[node.payload];
      return (value.is_boolean() || value.is_number()) && !value.boolean();
    };
    std::vector<Test> tests;
    if (primitive == Primitive::lookup_in_table && count == 4 && is_false(argument(3))) {
      add_test(tests, argument(1), argument(1), argument(0));
    } else if (primitive == Primitive::lookup_in_column && (count == 3 || count == 4)) {
      add_test(tests, argument(2), argument(1), argument(0));
    } else if (primitive == Primitive::fold_if && count == 3) {
      add_test(tests, argument(2), argument(0), argument(1));
    }
    for (size_t i = 1; primitive == Primitive::fold_ifs && i + 1 < count; i += 2)
      add_test(tests, argument(0), argument(i), argument(i + 1));
    return tests;
  }

  void add_test(std::vector<Test>& tests, const SyntaxNode& values, const SyntaxNode& keys,
                const SyntaxNode& sought) const {
    const std::optional<Range> value_range = fixed_range(values);
    const std::optional<Range> key_range = fixed_range(keys);
    const std::optional<SheetReference> cell = reference(sought);
    if (!value_range || !key_range || !cell || !cell->reference.is_cell || !value_range->contains(changed_)) return;
    if (&values != &keys && key_range->columns() != 1) return;
    const Cell key_cell = key_range->at(changed_.row - value_range->top, 0);
    if (key_cell == changed_ || !key_range->contains(key_cell) || key_range->rows() == 1) return;
    const Value key = grid_.peek(key_cell);
    if (key.is_number() || (key.is_text() && !key.text().empty() && !spelt_value(key.text(), conventions_))) {
      tests.push_back({key, cell->sheet, cell->reference});
    }
  }

  Cell changed_;
  const Run& run_;
  const Formula& formula_;
  const Grid& grid_;
  const Scope& scope_;
  const Conventions& conventions_;
};

}  // namespace

std::optional<std::vector<Rows>> rows_that_see(Cell changed, const Run& run, Rows rows, const Grid& grid,
                                               const Scope& scope, const Conventions& conventions) {
  constexpr int kFewestRows = 8;
  const auto uses = rows.count() < kFewestRows ? std::nullopt : Analysis(changed, run, grid, scope, conventions).uses();
  if (!uses) return std::nullopt;
  std::vector<Rows> seeing;
  for (int row = rows.first; row <= rows.last; ++row) {
    const auto passes = [&](const Test& test) {
      return test.may_match(
          grid.peek({test.sheet, test.sought.row1.from(row), test.sought.column1.from(run.cells.left)}));
    };
    const auto sees = [&](const std::vector<Test>& tests) { return std::all_of(tests.begin(), tests.end(), passes); };
    if (std::none_of(uses->begin(), uses->end(), sees)) continue;
    if (seeing.empty() || seeing.back().last + 1 < row) seeing.push_back({row, row});
    seeing.back().last = row;
  }
  return seeing;
}

}  // namespace sheaf
