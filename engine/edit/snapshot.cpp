#include "engine/edit/snapshot.h"

#include <set>

#include "engine/value/assert.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {
namespace {

// Inputs that stand one below another.
struct Stretch {
  Cell top;
  std::vector<Value> values;
};

std::vector<Stretch> inputs_of(const Workbook& workbook, const Range& cells) {
  std::vector<Stretch> inputs;
  Cell next;
  workbook.for_each_input(cells, [&](Cell cell, const Value& value) {
    if (cell != next) inputs.push_back({cell});
    inputs.back().values.push_back(value);
    next = {cell.sheet, cell.row + 1, cell.column};
  });
  return inputs;
}

template <class Definition>
std::optional<Definition> copy_of(const Definition* definition) {
  return definition ? std::optional(*definition) : std::nullopt;
}

}  // namespace

std::vector<Snapshot> restore_all(std::vector<Snapshot> snapshots, Document& document) {
  std::vector<Snapshot> opposites;
  for (; !snapshots.empty(); snapshots.pop_back()) opposites.push_back(snapshots.back().restore(document));
  return opposites;
}

Snapshot snapshot_cells(const Workbook& workbook, const Range& cells) {
  return {[cells, inputs = inputs_of(workbook, cells), runs = workbook.formula_runs(cells),
           entered = workbook.entered_size(cells.sheet)](Document& document) mutable {
    Workbook& edited = document.workbook;
    Snapshot opposite = snapshot_cells(edited, cells);
    edited.fill(cells, {});
    for (Stretch& stretch : inputs) edited.set_values(stretch.top, stretch.values);
    for (const FormulaRun& run : runs) edited.set_formula(run.cells, run.formula);
    edited.set_entered_size(cells.sheet, entered);
    return opposite;
  }};
}

Snapshot snapshot_formats(const Workbook& workbook, const Range& cells) {
  return {[cells, inputs = inputs_of(workbook, cells), formats = workbook.formats(cells)](Document& document) mutable {
    Workbook& edited = document.workbook;
    Snapshot opposite = snapshot_formats(edited, cells);
    edited.set_format(cells, std::nullopt);
    for (const FormattedRange& range : formats) edited.set_format(range.cells, range.format);
    for (Stretch& stretch : inputs) edited.set_values(stretch.top, stretch.values);
    return opposite;
  }};
}

Snapshot snapshot_sheet(const Workbook& workbook, std::string name) {
  const bool existed = workbook.find_sheet(name).has_value();
  return {[existed, name = std::move(name)](Document& document) {
    Workbook& edited = document.workbook;
    Snapshot opposite = snapshot_sheet(edited, name);
    if (existed) {
      edited.add_sheet(name);
    } else if (const std::optional<int> sheet = edited.find_sheet(name)) {
      SHEAF_ASSERT(*sheet == edited.sheet_count() - 1);
      edited.remove_last_sheet();
    }
    return opposite;
  }};
}

Snapshot snapshot_function(const Workbook& workbook, std::string name) {
  std::optional<NamedFunction> old = copy_of(workbook.find_function(name));
  return {[old = std::move(old), name = std::move(name)](Document& document) {
    Snapshot opposite = snapshot_function(document.workbook, name);
    old ? document.workbook.define(*old) : document.workbook.remove_function(name);
    return opposite;
  }};
}

Snapshot snapshot_name(const Workbook& workbook, std::string name, int scope) {
  const NamedRange* found = workbook.find_name(name, scope);
  return {[old = copy_of(found && found->scope == scope ? found : nullptr), name = std::move(name),
           scope](Document& document) {
    Snapshot opposite = snapshot_name(document.workbook, name, scope);
    old ? document.workbook.define(*old) : document.workbook.remove_name(name, scope);
    return opposite;
  }};
}

Snapshot snapshot_functions(const Workbook& workbook) {
  std::vector<NamedFunction> old;
  for (const NamedFunction* function : workbook.functions()) old.push_back(*function);
  return {[old = std::move(old)](Document& document) {
    Workbook& edited = document.workbook;
    Snapshot opposite = snapshot_functions(edited);
    std::set<const NamedFunction*> kept;
    for (const NamedFunction& function : old) {
      const NamedFunction* present = edited.find_function(function.name);
      if (!present || present->body != function.body) edited.define(function);
      kept.insert(edited.find_function(function.name));
    }
    std::vector<std::string> added;
    for (const NamedFunction* function : edited.functions()) {
      if (!kept.contains(function)) added.push_back(function->name);
    }
    for (; !added.empty(); added.pop_back()) edited.remove_function(added.back());
    return opposite;
  }};
}

Snapshot snapshot_settings(const Workbook& workbook, int sheet) {
  return {[sheet, size = workbook.declared_size(sheet), iteration = workbook.iteration(),
           timezone = workbook.conventions().timezone()](Document& document) {
    Workbook& edited = document.workbook;
    Snapshot opposite = snapshot_settings(edited, sheet);
    edited.declare_size(sheet, size);
    edited.set_iteration(iteration);
    edited.set_timezone(timezone);
    return opposite;
  }};
}

Snapshot snapshot_expectations(const Document& document, size_t kept) {
  const std::vector<Expectation>& all = document.expectations;
  return {[kept, later = std::vector(all.begin() + ptrdiff_t(kept), all.end())](Document& edited) {
    Snapshot opposite = snapshot_expectations(edited, kept);
    edited.expectations.resize(kept);
    edited.expectations.insert(edited.expectations.end(), later.begin(), later.end());
    return opposite;
  }};
}

}  // namespace sheaf
