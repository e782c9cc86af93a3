#include "engine/tools/diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>
#include <map>

#include "engine/formats/sheet/sheet_layout.h"
#include "engine/formats/spelling.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

bool same_value(const Value& a, const Value& b) {
  return a.is_number() && b.is_number() ? a.number() == b.number() : identical(a, b);
}

void fix_clock_and_seed(Workbook& workbook, std::time_t now) {
  CalculationOptions options = workbook.options();
  if (options.now && options.seed) return;
  options.now = options.now.value_or(workbook.conventions().local_serial(double(now)));
  options.seed = options.seed.value_or(0);
  workbook.set_options(std::move(options));
}

// A formula, and the sheet that its references mean if they name none.
struct PlacedFormula {
  const Formula* formula;
  int sheet;
};

class Comparison {
 public:
  Comparison(Workbook& before, Workbook& after) : before_(before), after_(after) {}

  Differences run() {
    pair_sheets();
    compare_settings();
    compare_names();
    compare_functions();
    for (int sheet = 0; sheet < int(old_sheet_of_.size()); ++sheet) {
      compare_inputs(sheet);
      compare_formulas(sheet);
      compare_results(sheet);
    }
    return std::move(found_);
  }

 private:
  void define(std::string_view kind, const std::string& name, std::optional<std::string> before,
              std::optional<std::string> after) {
    found_.definitions.push_back({kind, name, std::move(before), std::move(after)});
  }

  // Sheets are paired by name. Two that are left over and stand in the same place are one that was renamed.
  void pair_sheets() {
    new_sheet_of_.assign(before_.sheet_count(), kNoSheet);
    for (int sheet = 0; sheet < after_.sheet_count(); ++sheet) {
      const std::string& name = found_.sheets.emplace_back(after_.sheet_name(sheet));
      const bool is_renamed = sheet < before_.sheet_count() && !after_.find_sheet(before_.sheet_name(sheet));
      const int old = old_sheet_of_.emplace_back(before_.find_sheet(name).value_or(is_renamed ? sheet : kNoSheet));
      if (old == kNoSheet) {
        define("sheet", name, {}, name);
        continue;
      }
      new_sheet_of_[old] = sheet;
      if (before_.sheet_name(old) != name) define("sheet", name, before_.sheet_name(old), name);
    }
    for (int old = 0; old < before_.sheet_count(); ++old) {
      if (new_sheet_of_[old] != kNoSheet) continue;
      new_sheet_of_[old] = int(old_sheet_of_.size());
      old_sheet_of_.push_back(old);
      define("sheet", found_.sheets.emplace_back(before_.sheet_name(old)), before_.sheet_name(old), {});
    }
  }

  void compare_settings() {
    const auto compare = [&](const std::string& name, auto read) {
      if (read(before_) != read(after_)) define("setting", name, read(before_), read(after_));
    };
    compare("locale", [](const Workbook& workbook) { return workbook.conventions().locale().name; });
    compare("timezone", [](const Workbook& workbook) { return workbook.conventions().timezone(); });
    compare("iterations", [](const Workbook& workbook) { return std::to_string(workbook.iteration().count); });
    if (before_.iteration().count == 0 || after_.iteration().count == 0) return;
    compare("threshold", [](const Workbook& workbook) { return exact_number(workbook.iteration().threshold); });
  }

  bool same_sheet(PlacedFormula a, const SyntaxNode& in_a, PlacedFormula b, const SyntaxNode& in_b) const {
    const std::string old_name = a.formula->sheet_name(in_a), new_name = b.formula->sheet_name(in_b);
    const std::optional<int> old = old_name.empty() ? a.sheet : before_.find_sheet(old_name);
    const std::optional<int> now = new_name.empty() ? b.sheet : after_.find_sheet(new_name);
    return old && now ? new_sheet_of_[*old] == *now : equal_ignoring_case(old_name, new_name);
  }

  // In a definition a reference does not shift, so a `$` makes no difference there.
  bool same_formula(PlacedFormula old, PlacedFormula now, bool is_definition) const {
    const Formula &a = *old.formula, &b = *now.formula;
    if (!a.fault.empty() || !b.fault.empty()) return a.source == b.source;
    const auto same_node = [&](const SyntaxNode& x, const SyntaxNode& y) {
      if (x.kind != y.kind || x.op != y.op || x.child_count != y.child_count) return false;
      if (x.kind == SyntaxKind::literal) return same_value(a.literals[x.payload], b.literals[y.payload]);
      if (x.kind == SyntaxKind::column) return equal_ignoring_case(a.text(x.span), b.text(y.span));
      if (x.kind != SyntaxKind::reference) {
        return equal_ignoring_case(a.text(x.name), b.text(y.name)) &&
               (a.text(x.sheet) == b.text(y.sheet) || same_sheet(old, x, now, y));
      }
      const Reference &from = a.references[x.payload], &to = b.references[y.payload];
      constexpr Size kWhole{kMaxRows, kMaxColumns};
      return (is_definition ? from.resolve(0, a.origin, kWhole) == to.resolve(0, b.origin, kWhole) : from == to) &&
             same_sheet(old, x, now, y);
    };
    return std::ranges::equal(a.nodes, b.nodes, same_node);
  }

  void compare_names() {
    std::map<std::pair<int, std::string>, std::pair<const NamedRange*, const NamedRange*>> pairs;
    for (const NamedRange* name : before_.names()) {
      pairs[{name->scope == kNoSheet ? kNoSheet : new_sheet_of_[name->scope], fold_case(name->name)}].first = name;
    }
    for (const NamedRange* name : after_.names()) pairs[{name->scope, fold_case(name->name)}].second = name;
    const auto text_of = [](const NamedRange* name) {
      return name ? std::optional(name->target->source + (name->is_table ? " as table" : "")) : std::nullopt;
    };
    for (const auto& [key, pair] : pairs) {
      const auto [old, now] = pair;
      if (old && now && old->is_table == now->is_table &&
          same_formula({old->target.get(), old->sheet}, {now->target.get(), now->sheet}, true)) {
        continue;
      }
      const std::string scope = key.first == kNoSheet ? "" : quote_sheet(found_.sheets[key.first]) + '!';
      define("name", scope + (now ? now : old)->name, text_of(old), text_of(now));
    }
  }

  // A library's functions count only where they are called, as an xlsx file holds no others.
  void compare_functions() {
    std::map<std::string, std::string> names;
    for (const Workbook* workbook : {&before_, &after_}) {
      for (const NamedFunction* function : functions_in_use(*workbook))
        names[fold_case(function->name)] = function->name;
    }
    const auto text_of = [](const NamedFunction* function) {
      return function ? std::optional(fmt::format("{}({}) = {}", function->name, fmt::join(function->parameters, ", "),
                                                  function->body->source))
                      : std::nullopt;
    };
    for (const auto& [key, name] : names) {
      const NamedFunction *old = before_.find_function(name), *now = after_.find_function(name);
      const bool is_same = old && now && std::ranges::equal(old->parameters, now->parameters, equal_ignoring_case) &&
                           same_formula({old->body.get(), old->sheet}, {now->body.get(), now->sheet}, true);
      if (!is_same) define("function", name, text_of(old), text_of(now));
    }
  }

  // `read` gives what one workbook has in a cell, and `visit` goes over the cells in which that is not blank.
  template <class Read, class Visit>
  std::vector<ValueChange> changed_values(int sheet, Read read, Visit visit) {
    std::vector<ValueChange> changes;
    const int old = old_sheet_of_[sheet];
    const bool remains = sheet < after_.sheet_count();
    if (old != kNoSheet) {
      visit(before_, old, [&](Cell cell, const Value& value) {
        cell.sheet = sheet;
        Value now = remains ? read(after_, cell) : Value();
        if (!same_value(value, now))
          changes.push_back({cell, read(before_, {old, cell.row, cell.column}), std::move(now)});
      });
    }
    const auto first_added = std::ssize(changes);
    if (remains) {
      visit(after_, sheet, [&](Cell cell, const Value& /*value*/) {
        if (old == kNoSheet || read(before_, {old, cell.row, cell.column}).is_blank()) {
          changes.push_back({cell, Value(), read(after_, cell)});
        }
      });
    }
    std::ranges::inplace_merge(changes, changes.begin() + first_added, {}, &ValueChange::cell);
    return changes;
  }

  void compare_inputs(int sheet) {
    const auto read = [](Workbook& workbook, Cell cell) { return workbook.input(cell); };
    const auto visit = [](Workbook& workbook, int index, auto take) { workbook.for_each_input(index, take); };
    std::ranges::move(changed_values(sheet, read, visit), std::back_inserter(found_.inputs));
  }

  // A value that is an input in one workbook, and an input or blank in the other, is among the inputs already.
  void compare_results(int sheet) {
    const auto read = [](Workbook& workbook, Cell cell) { return workbook.value(cell); };
    const auto visit = [](Workbook& workbook, int index, auto take) { workbook.for_each_value(index, take); };
    const auto is_result = [](const Workbook& workbook, Cell cell, const Value& value) {
      return !value.is_blank() && workbook.input(cell).is_blank();
    };
    for (ValueChange& change : changed_values(sheet, read, visit)) {
      const Cell old{old_sheet_of_[sheet], change.cell.row, change.cell.column};
      if (is_result(before_, old, change.before) || is_result(after_, change.cell, change.after)) {
        found_.results.push_back(std::move(change));
      }
    }
  }

  // Cells of one column that have one formula in each workbook, or none.
  struct Stretch {
    Range cells;
    const Formula* before;
    const Formula* after;
  };

  static bool continues(const Stretch& a, const Stretch& b) {
    const auto is_filled = [](const Formula* x, const Formula* y) {
      return x == y || (x && y && same_when_filled(*x, *y));
    };
    return is_filled(a.before, b.before) && is_filled(a.after, b.after);
  }

  // Both lists of runs go down each column in turn, so one pass cuts them into stretches.
  void compare_formulas(int sheet) {
    const int old = old_sheet_of_[sheet];
    std::vector<FormulaRun> old_runs = old == kNoSheet ? std::vector<FormulaRun>() : before_.formula_runs(old);
    std::vector<FormulaRun> new_runs =
        sheet < after_.sheet_count() ? after_.formula_runs(sheet) : std::vector<FormulaRun>();
    for (auto* runs : {&old_runs, &new_runs}) runs->push_back({Range::of({sheet, 0, kMaxColumns})});
    const auto start_of = [](const FormulaRun& run) { return std::pair(run.cells.left, run.cells.top); };

    std::vector<Stretch> changed;
    for (auto a = old_runs.begin(), b = new_runs.begin(); a->formula || b->formula;) {
      const auto start = std::min(start_of(*a), start_of(*b));
      Range cells{sheet, start.second, start.first, kMaxRows, start.first};
      for (const auto& run : {a, b}) {
        if (run->cells.left != cells.left) continue;
        cells.bottom = std::min(cells.bottom, start_of(*run) == start ? run->cells.bottom : run->cells.top - 1);
      }
      const auto take = [&](auto& run) -> const Formula* {
        if (start_of(*run) != start) return nullptr;
        run->cells.top = cells.bottom + 1;
        return (run->cells.top > run->cells.bottom ? run++ : run)->formula.get();
      };
      const Stretch stretch{cells, take(a), take(b)};
      if (stretch.before && stretch.after && same_formula({stretch.before, old}, {stretch.after, sheet}, false))
        continue;
      Stretch* last = changed.empty() ? nullptr : &changed.back();
      if (last && last->cells.left == cells.left && last->cells.bottom + 1 == cells.top && continues(*last, stretch)) {
        last->cells.bottom = cells.bottom;
      } else {
        changed.push_back(stretch);
      }
    }
    for (const Stretch& stretch : join_across(std::move(changed), continues)) {
      const auto text_of = [&](const Formula* formula) {
        return formula ? std::optional('=' + source_at(*formula, {stretch.cells.top, stretch.cells.left}))
                       : std::nullopt;
      };
      found_.formulas.push_back({stretch.cells, text_of(stretch.before), text_of(stretch.after)});
    }
  }

  Workbook& before_;
  Workbook& after_;
  std::vector<int> old_sheet_of_;  // for each of Differences::sheets
  std::vector<int> new_sheet_of_;  // for each old sheet
  Differences found_;
};

}  // namespace

std::string Differences::address(const Range& cells) const {
  return quote_sheet(sheets[cells.sheet]) + '!' + range_name(cells);
}

Differences diff(Workbook& before, Workbook& after) {
  const std::time_t now = std::time(nullptr);
  for (Workbook* workbook : {&before, &after}) fix_clock_and_seed(*workbook, now);
  return Comparison(before, after).run();
}

}  // namespace sheaf
