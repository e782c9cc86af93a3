#include "engine/grid/workbook_parts.h"

#include <fmt/format.h>
#include <unistd.h>

#include "engine/grid/calculation.h"

namespace sheaf {
namespace {

constexpr size_t kProgramsKept = 256;

}  // namespace

std::vector<Range> WorkbookState::ranges_read(const Run& run, Cell cell) {
  std::vector<Range> ranges;
  for (const auto& [sheet, reference] : run.uses().references) {
    if (const auto range = reference.resolve(sheet, {cell.row, cell.column}, grid.sheets[sheet].size()))
      ranges.push_back(*range);
  }
  for (const Range& range : dependencies.dynamic(cell)) ranges.push_back(range);
  return ranges;
}

uint64_t Workbook::Parts::fresh_seed() {
  uint64_t seed = 0;
  if (getentropy(&seed, sizeof seed) != 0) throw std::runtime_error("the system gives no random numbers");
  return seed;
}

void Workbook::Parts::check_room(const Range& range, int64_t cells) const {
  if (!grid.whole_sheet(range.sheet).contains(range)) {
    throw LimitError(fmt::format("a sheet has at most {} rows and {} columns", kMaxRows, kMaxColumns));
  }
  if (grid.cell_count() + cells > options.max_cells) {
    throw LimitError(fmt::format("the workbook would be over its limit of {} cells", options.max_cells));
  }
}

void Workbook::Parts::seal_stored() {
  if (!stored.awaits_edit()) return;
  const bool is_unasked = is_edited;
  try {
    calculate();
  } catch (const Interrupted&) {
    stored.seal();  // or the edit that mends a runaway formula could never be made
    throw;
  }
  stored.seal();
  keeps_settings = is_unasked;
}

void Workbook::Parts::recalculate(const std::vector<Cell>& cells) {
  for (const Cell cell : cells) spills.woken_anchors.push_back(cell);
  invalidation.of_runs({});
}

void Workbook::Parts::replace(const Range& range, int64_t cells, bool are_inputs) {
  check_room(range, cells);
  seal_stored();
  grid.release_replaced();
  if (are_inputs && range.is_cell() && has_calculated && stored.empty() && !grid.find_run(range.corner())) {
    is_edited = true;
    invalidation.before_input(range.corner());
  } else {
    change(range);
  }
  grid.remove_formulas(range);
  if (cells == 0) return void(++grid.layout);
  Sheet& sheet = grid.sheets[range.sheet];
  const Size before = sheet.size();
  sheet.entered = {std::max(sheet.entered.rows, range.bottom + 1), std::max(sheet.entered.columns, range.right + 1)};
  if (has_calculated && sheet.size() != before) invalidation.after_resize(range.sheet);
}

void Workbook::Parts::change(const Range& range) {
  is_edited = true;
  if (has_calculated) invalidation.before_edit(range);
}

void Workbook::Parts::invalidate_if(const std::optional<Range>& range,
                                    const std::function<bool(const Run&)>& is_affected) {
  is_edited = true;
  if (!has_calculated) return;
  std::vector<Run*> runs;
  const auto add = [&](Run& run) {
    if (run.is_compiled() && is_affected(run)) runs.push_back(&run);
  };
  if (range) grid.for_each_run(*range, add);
  for (int sheet = 0; !range && sheet < int(grid.sheets.size()); ++sheet) {
    grid.for_each_run(grid.whole_sheet(sheet), add);
  }
  invalidation.of_runs(runs);
}

void Workbook::Parts::invalidate(const std::optional<Range>& range) {
  invalidate_if(range, [](const Run& /*run*/) { return true; });
}

void Workbook::Parts::drop_programs() {
  ++generation;
  demand.select_all();  // to be compiled again
  programs.clear();
  compiler.reset({options.optimize, options.sheets_limits || options.observer});
}

void Workbook::Parts::redefine(std::string_view name) {
  seal_stored();
  is_edited = true;
  std::vector<Run*> looking_up;
  std::copy_if(grid.layout_watchers.runs().begin(), grid.layout_watchers.runs().end(), std::back_inserter(looking_up),
               [](const Run* run) { return run->looks_up_text; });
  invalidation.of_runs(looking_up);

  const std::set<std::string> affected = compiler.names_affected_by(name);
  if (affected.empty()) return;
  drop_programs();
  invalidate_if(std::nullopt, [&](const Run& run) { return run.shared->may_use(affected); });
}

void Workbook::Parts::redefine_sheet(std::string_view name) {
  if (sheet_list_was_read) return invalidate_all();
  redefine(name);
  drop_programs();
}

void Workbook::Parts::invalidate_all() {
  drop_programs();
  cell_evaluator.evaluator().forget();
  invalidate(std::nullopt);
}

EvaluationSettings Workbook::Parts::fresh_settings() {
  const bool is_watched = options.sheets_limits || options.observer;
  return {
      .optimize = options.optimize,
      .threads = is_watched || !options.optimize ? 1 : options.threads,
      .max_depth = options.sheets_limits ? Usage::kSheetsDepth : options.max_depth,
      .max_steps = options.sheets_limits ? Usage::kSheetsSteps : INT64_MAX,
      .observer = options.observer,
      .stop = &options.control->stop,
      .now = options.now,
      .seed = seed + (draws_started++ << 32 | 1) * 0x9e3779b97f4a7c15,
  };
}

void Workbook::Parts::calculate(const Reading* reading) {
  if (std::exchange(is_edited, false)) {
    if (has_calculated) invalidation.of_runs(std::vector(grid.volatiles.runs()));
    const std::optional<double> last_now = settings.now;
    draws_started -= uint64_t{keeps_settings && draws_started > 0};
    settings = fresh_settings();
    if (std::exchange(keeps_settings, false) && !settings.now) settings.now = last_now;
  }
  // Stored results, iteration and observers all concern the whole workbook.
  calculate_trusting_stored(stored.empty() && iteration.count == 0 && !options.observer ? reading : nullptr);
  while (!stored.empty()) {
    const std::vector<Cell> outdated = stored.check(*this);
    if (outdated.empty()) break;
    recalculate(outdated);
    calculate_trusting_stored(nullptr);
  }
}

void Workbook::Parts::calculate_trusting_stored(const Reading* reading) {
  const bool is_first = !std::exchange(has_calculated, true);
  if (!calculate_once(reading) || (is_first && !reading) || !spills.any_circular()) return;
  // Which cells a cycle through a spill takes in depends on what landed first, so only a fresh start settles it.
  spills.clear();
  invalidate(std::nullopt);
  is_edited = false;
  calculate_once(nullptr);
}

bool Workbook::Parts::calculate_once(const Reading* reading) {
  spills.fit_sheets();
  if (!reading) demand.select_all();
  if (grid.pending.runs().empty() && grid.set_aside.runs().empty() && spills.resized_sheets.empty()) return false;
  cell_evaluator.evaluator().start(settings);
  spills.start_calculation(options.max_cells);
  calculate_pending(*this, cell_evaluator, reading);
  settings.now = cell_evaluator.evaluator().settings().now;
  return true;
}

void Workbook::Parts::calculate_range(const Range& range) {
  const Reading reading{{&range, 1}};
  calculate(&reading);
}

void Workbook::Parts::calculate_inputs(const Uses& uses, Cell at) {
  ranges_to_read.clear();
  for (const SheetReference& target : uses.references) {
    if (const std::optional<Range> range = covered_by(target, Range::of(at))) ranges_to_read.push_back(*range);
  }
  const Reading reading{ranges_to_read, uses.sized_sheets};
  calculate(&reading);
}

Value Workbook::Parts::evaluate(const FormulaPtr& formula, const Placement& placement, Evaluator::Want want) {
  const bool in_cell = placement.cell.has_value();
  const auto use = in_cell ? Compiler::Use::cell : Compiler::Use::outside_cells;
  const Position at = placement.cell.value_or(formula->origin);
  const Evaluator::Site site{{placement.sheet, at.row, at.column}, in_cell, placement.array_mode, want};
  const auto run = [&](const Program& program) {
    placement.observer ? calculate() : calculate_inputs(program.uses, site.cell);
    EvaluationSettings own = program.uses.is_volatile && !in_cell ? fresh_settings() : settings;
    if (placement.observer) {
      own.observer = placement.observer;
      own.threads = 1;
    }
    while (true) {
      try {
        const Demand::OutsideFormula guard(demand);
        cell_evaluator.evaluator().start(own);
        return cell_evaluator.evaluator().evaluate(program.code, site).value;
      } catch (const NeedsFullCalculation&) {
        calculate();
      }
    }
  };
  if (placement.observer) {
    Compiler watching(names);
    watching.reset({.watch = true});
    return run(*watching.compile(formula, placement.sheet, use));
  }
  if (programs.size() >= kProgramsKept) programs.clear();
  std::unique_ptr<Program>& program = programs[{formula.get(), placement.sheet, in_cell}];
  if (!program) program = compiler.compile(formula, placement.sheet, use);
  return run(*program);
}

}  // namespace sheaf
