#include "engine/tools/debug/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <tuple>
#include <unordered_map>

#include "engine/grid/reach.h"
#include "engine/tools/debug/preview.h"
#include "engine/value/error.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

double seconds_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return double(time.tv_sec) + double(time.tv_nsec) * 1e-9;
}

// All that is learnt about one run of cells.
struct Account {
  Range area;  // with its spill
  FormulaCost cost;
  FormulaRun run;
  std::unordered_map<const NamedFunction*, FunctionCost> functions;
  std::unordered_map<const SyntaxNode*, Range> reads;  // around all that each call, as of INDIRECT, has given
  bool is_wanted = false;
};

class Profiler final : public Observer {
 public:
  explicit Profiler(const Workbook& workbook) : accounts_(1) {
    for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
      for (const FormulaRun& run : workbook.formula_runs(sheet)) {
        index_.emplace(std::tuple(sheet, run.cells.left, run.cells.bottom), accounts_.size());
        accounts_.push_back({run.cells, {workbook.address(run.cells)}, run});
      }
    }
  }

  void enter_cell(Cell cell) override {
    const size_t account = cell.sheet == kNoSheet ? 0 : account_of(cell);
    cells_.push_back({account, seconds_now()});
  }

  void leave_cell(Cell /*cell*/, const Value& /*result*/, Usage usage) override {
    const OpenCell& cell = cells_.back();
    const double seconds = seconds_now() - cell.start;
    FormulaCost& cost = accounts_[cell.account].cost;
    ++cost.evaluations;
    cost.seconds += seconds - cell.in_other_cells;
    cost.most = {std::max(cost.most.steps, usage.steps), std::max(cost.most.depth, usage.depth)};
    cells_.pop_back();
    if (!cells_.empty()) cells_.back().in_other_cells += seconds;
  }

  void leave(const Formula& /*formula*/, const SyntaxNode& node, const Value& result) override {
    if (!result.is_range() || node.kind != SyntaxKind::call || cells_.empty()) return;
    Range& read = accounts_[cells_.back().account].reads.try_emplace(&node, result.range()).first->second;
    if (read.sheet == result.range().sheet) read = read.joined(result.range());
  }

  void enter_call(const NamedFunction* function, std::span<const std::string> /*parameters*/,
                  std::span<const Value> /*arguments*/) override {
    if (!function || cells_.empty()) return;
    OpenCell& cell = cells_.back();
    cell.calls.push_back({cell.clock()});
    ++cell.open_calls[function];
  }

  void leave_call(const NamedFunction* function, const Value& /*result*/) override {
    if (!function || cells_.empty()) return;
    OpenCell& cell = cells_.back();
    FunctionCost& cost = accounts_[cell.account].functions[function];
    const double seconds = cell.clock() - cell.calls.back().start;
    ++cost.calls;
    cost.own_seconds += seconds - cell.calls.back().in_callees;
    if (--cell.open_calls[function] == 0) cost.seconds += seconds;  // a recursion's time counts once
    cell.calls.pop_back();
    if (!cell.calls.empty()) cell.calls.back().in_callees += seconds;
  }

  void want_all() {
    for (Account& account : accounts_) account.is_wanted = true;
  }

  // Wants the target, and what each wanted run has read.
  void want(Workbook& workbook, const Target& target) {
    accounts_[0].cost.name = brief(*target.formula, target.formula->root());
    std::vector<size_t> waiting{target.cell() ? account_of(*target.cell()) : 0};
    for (size_t account = 1; account < accounts_.size(); ++account) {
      Range& cells = accounts_[account].area;
      cells = cells.joined(workbook.spill_at(cells.corner()).value_or(cells));
      for (int column = cells.left; column <= cells.right; ++column)
        index_.emplace(std::tuple(cells.sheet, column, cells.bottom), account);
    }
    while (!waiting.empty()) {
      Account& account = accounts_[waiting.back()];
      waiting.pop_back();
      if (std::exchange(account.is_wanted, true)) continue;
      const auto& [cells, formula] = account.run;
      for (const Range& range : formula ? ranges_read(workbook, *formula, cells.sheet, cells)
                                        : ranges_read(workbook, *target.formula, target.placement.sheet)) {
        take_runs_in(range, waiting);
      }
      for (const auto& [node, range] : account.reads) take_runs_in(range, waiting);
    }
  }

  Profile finish() const {
    Profile profile;
    std::map<std::string, FunctionCost> functions;
    for (const Account& account : accounts_) {
      if (!account.is_wanted || account.cost.evaluations == 0) continue;
      profile.formulas.push_back(account.cost);
      for (const auto& [function, cost] : account.functions) {
        FunctionCost& sum = functions[function->name];
        sum = {function->name, sum.calls + cost.calls, sum.seconds + cost.seconds, sum.own_seconds + cost.own_seconds};
      }
    }
    for (const auto& [name, cost] : functions) profile.functions.push_back(cost);
    const auto is_slower = [](const auto& a, const auto& b) { return a.seconds > b.seconds; };
    std::sort(profile.formulas.begin(), profile.formulas.end(), is_slower);
    std::sort(profile.functions.begin(), profile.functions.end(), is_slower);
    return profile;
  }

 private:
  struct OpenCall {
    double start = 0;
    double in_callees = 0;
  };
  struct OpenCell {
    size_t account = 0;
    double start = 0;
    double in_other_cells = 0;
    std::vector<OpenCall> calls;
    std::unordered_map<const NamedFunction*, int> open_calls;

    double clock() const { return seconds_now() - in_other_cells; }
  };

  size_t account_of(Cell cell) const { return index_.lower_bound({cell.sheet, cell.column, cell.row})->second; }

  // Each is taken out of the index, so that none is met twice.
  void take_runs_in(const Range& range, std::vector<size_t>& runs) {
    for (int column = range.left; column <= range.right; ++column) {
      auto entry = index_.lower_bound({range.sheet, column, range.top});
      while (entry != index_.end() && std::get<1>(entry->first) == column &&
             accounts_[entry->second].area.overlaps(range)) {
        runs.push_back(entry->second);
        entry = index_.erase(entry);
      }
    }
  }

  std::vector<Account> accounts_;                           // the first is for a formula outside a cell
  std::multimap<std::tuple<int, int, int>, size_t> index_;  // by sheet, column and last row
  std::vector<OpenCell> cells_;
};

using Row = std::vector<std::string>;

// The first column is aligned left and the others right. There were `count` rows below the header before any were cut.
std::string table(const std::vector<Row>& rows, size_t count) {
  std::vector<size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i]));
  }
  std::string text;
  for (const Row& row : rows) {
    text.append(row[0]).append(widths[0] - display_width(row[0]), ' ');
    for (size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += '\n';
  }
  if (count >= rows.size()) text += fmt::format("… {} more\n", grouped(int64_t(count - rows.size() + 1)));
  return text + '\n';
}

std::string milliseconds(double seconds) { return fmt::format("{:.2f} ms", seconds * 1e3); }

std::string verdict(const std::vector<FormulaCost>& formulas) {
  const auto most = [&](auto Usage::*measure) -> const FormulaCost& {
    return *std::max_element(formulas.begin(), formulas.end(), [&](const auto& a, const auto& b) {
      return std::tie(a.most.*measure, b.name) < std::tie(b.most.*measure, a.name);
    });
  };
  const FormulaCost& longest = most(&Usage::steps);
  const FormulaCost& deepest = most(&Usage::depth);
  const auto measured = [](std::string_view what, int64_t amount, int64_t limit, const FormulaCost& cost) {
    return fmt::format("  {} {} of {} allowed{}{}\n", what, grouped(amount), grouped(limit),
                       amount > 0 ? ", in " + cost.name : "", amount > limit ? ": over the limit" : "");
  };
  const bool fits = longest.most.steps <= Usage::kSheetsSteps && deepest.most.depth <= Usage::kSheetsDepth;
  return (fits ? "This keeps within Google Sheets' limits for a formula:\n" : "This will not run in Google Sheets:\n") +
         measured("steps", longest.most.steps, Usage::kSheetsSteps, longest) +
         measured("depth", deepest.most.depth, Usage::kSheetsDepth, deepest);
}

}  // namespace

Profile profile(const Workbook& workbook, const std::optional<Target>& target) {
  Profiler profiler(workbook);
  Workbook copy(workbook);  // which calculates afresh, and leaves the original's values alone
  CalculationOptions options = workbook.options();
  options.observer = &profiler;
  copy.set_options(std::move(options));
  copy.calculate();
  if (target && !target->cell()) copy.evaluate(target->formula, target->placement);
  target ? profiler.want(copy, *target) : profiler.want_all();
  return profiler.finish();
}

std::string report(const Profile& profile, size_t rows) {
  if (profile.formulas.empty()) return "There is no formula to calculate\n";
  std::vector<Row> formulas{{"Formula", "Evaluations", "Time", "Steps", "Depth"}};
  for (const FormulaCost& cost : std::span(profile.formulas).first(std::min(rows, profile.formulas.size()))) {
    formulas.push_back({cost.name, grouped(cost.evaluations), milliseconds(cost.seconds), grouped(cost.most.steps),
                        grouped(cost.most.depth)});
  }
  std::vector<Row> functions{{"Function", "Calls", "Time", "Own time"}};
  for (const FunctionCost& cost : std::span(profile.functions).first(std::min(rows, profile.functions.size()))) {
    functions.push_back({cost.name, grouped(cost.calls), milliseconds(cost.seconds), milliseconds(cost.own_seconds)});
  }
  return table(formulas, profile.formulas.size()) +
         (profile.functions.empty() ? "" : table(functions, profile.functions.size())) + verdict(profile.formulas);
}

}  // namespace sheaf
