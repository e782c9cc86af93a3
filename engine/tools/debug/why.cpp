#include "engine/tools/debug/why.h"

#include <fmt/core.h>

#include <set>
#include <unordered_map>

#include "engine/formats/document.h"
#include "engine/grid/reach.h"
#include "engine/tools/debug/preview.h"
#include "engine/tools/test/test.h"
#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr size_t kCallsAtEachEnd = 4;
constexpr size_t kMostCells = 12;  // on an error's way, before the rest is skipped
constexpr size_t kMostListed = 20;
constexpr int kMostProbed = 10'000;  // cells of a range; a larger one may be mostly empty

struct Site {
  const Formula* formula = nullptr;
  const SyntaxNode* node = nullptr;
};

struct Operand {
  Site expression;
  ValuePreview value;
};

struct Call {
  Site site;
  const NamedFunction* function = nullptr;
  std::vector<std::pair<std::string, ValuePreview>> arguments;
};

// Where an error was first seen.
struct Birth {
  Site expression;
  std::vector<Operand> operands;
  std::vector<std::shared_ptr<const Call>> calls;  // outermost first; of many, only both ends
  size_t calls_left_out = 0;
};

// The value if it is an error, or else the first among its elements, and where that is.
std::optional<std::pair<Value, Position>> first_error(const Value& value) {
  if (value.is_error()) return {{value, {}}};
  if (!value.is_array() || value.array().is_numeric()) return std::nullopt;
  const Array& array = value.array();
  for (size_t i = 0; i < array.count(); ++i) {
    if (array.values()[i].is_error()) return {{array.at(i), {int(i) / array.columns(), int(i) % array.columns()}}};
  }
  return std::nullopt;
}

// An error is passed on as the very same object, so its address leads back to where it began.
class ErrorWatcher final : public Observer {
 public:
  void enter(const Formula& formula, const SyntaxNode& node) override {
    frames_.push_back({{&formula, &node}, operands_.size()});
  }

  void leave(const Formula& formula, const SyntaxNode& node, const Value& result) override {
    const bool may_be_new = node.kind != SyntaxKind::name || !result.is_array();
    std::shared_ptr<const Birth> birth;
    if (result.is_error()) note(result, birth);
    if (may_be_new && result.is_array() && !result.array().is_numeric()) {
      for (const Value& element : result.array().values()) {
        if (element.is_error()) note(element, birth);
      }
    }
    close();
    if (frames_.empty()) result_ = result.is_lambda() ? Value() : result;
    operands_.push_back({{&formula, &node}, ValuePreview(result)});
  }

  void enter_call(const NamedFunction* function, std::span<const std::string> parameters,
                  std::span<const Value> arguments) override {
    auto call = std::make_shared<Call>(frames_.back().expression, function);
    for (size_t i = 0; i < parameters.size(); ++i) call->arguments.emplace_back(parameters[i], arguments[i]);
    calls_.push_back(std::move(call));
    frames_.push_back({frames_.back().expression, operands_.size()});
  }

  void leave_call(const NamedFunction* /*function*/, const Value& /*result*/) override {
    close();
    calls_.pop_back();
  }

  // What the outermost expression gave, before the cell made a copy of it.
  const Value& result() const { return result_; }

  const Birth* birth_of(const Value& error) const {
    const auto found = births_.find(&error.error());
    return found == births_.end() ? nullptr : found->second.birth.get();
  }

 private:
  struct Frame {
    Site expression;
    size_t first_operand = 0;
  };
  struct Record {
    Value error;  // so that no other error takes its address
    std::shared_ptr<const Birth> birth;
  };

  void close() {
    operands_.resize(frames_.back().first_operand);
    frames_.pop_back();
  }

  void note(const Value& error, std::shared_ptr<const Birth>& birth) {
    if (births_.contains(&error.error())) return;
    if (births_.size() > 2 * living_) {
      std::erase_if(births_, [](const auto& entry) { return entry.second.error.is_sole_owner(); });
      living_ = births_.size() + 64;
    }
    if (!birth) birth = describe_present();
    births_.emplace(&error.error(), Record{error, birth});
  }

  std::shared_ptr<const Birth> describe_present() const {
    auto birth = std::make_shared<Birth>(frames_.back().expression);
    const size_t first = frames_.back().first_operand;
    for (size_t i = first; i < std::min(operands_.size(), first + kMostListed); ++i)
      birth->operands.push_back(operands_[i]);
    birth->calls_left_out = calls_.size() - std::min(calls_.size(), 2 * kCallsAtEachEnd);
    for (size_t i = 0; i + birth->calls_left_out < calls_.size(); ++i) {
      birth->calls.push_back(calls_[i < kCallsAtEachEnd ? i : i + birth->calls_left_out]);
    }
    return birth;
  }

  std::vector<Frame> frames_;
  std::vector<Operand> operands_;  // of all the frames
  std::vector<std::shared_ptr<const Call>> calls_;
  std::unordered_map<const Error*, Record> births_;
  size_t living_ = 0;

  Value result_;
};

class Explainer {
 public:
  Explainer(Workbook& workbook, Target target) : workbook_(workbook), target_(std::move(target)) {}

  std::string explain() {
    if (target_.cells) {
      explain_cells(*target_.cells);
    } else {
      explain_formula();
    }
    return std::move(text_);
  }

 private:
  std::string address(Cell cell) const { return workbook_.address(Range::of(cell)); }
  std::string shown(const Value& value) { return ValuePreview(value).text(workbook_); }
  void line(std::string_view text) { text_.append(text) += '\n'; }

  // The place is that of the same node in what the file says, as references change in length along a fill.
  std::string place_of(Site expression) const {
    const auto [formula, node] = expression;
    if (formula != target_.formula.get()) return place_text(*formula, node->span.begin);
    return place_text(*target_.written, target_.written->nodes[node - formula->nodes.data()].span.begin);
  }
  std::string at(Site expression) const {
    const std::string place = place_of(expression);
    return place.empty() ? "" : "  at " + place;
  }

  void show_formula() {
    const Formula& formula = *target_.formula;
    line(address(*target_.cell()) + " = " + brief(formula, formula.root()) + at({&formula, &formula.root()}));
  }

  // The first cell that holds an error, or else one that began in `origin` if that is given.
  std::optional<Cell> find_error(const Range& range, std::optional<Cell> origin = {}) {
    std::optional<Cell> found;
    const auto look = [&](Cell cell, const Value& value) {
      if (!found && value.is_error() && range.contains(cell) && (!origin || value.error().origin == *origin))
        found = cell;
    };
    if (range.size().count() > kMostProbed) {
      workbook_.for_each_value(range.sheet, look);
      return found;
    }
    for (int i = 0; i < range.size().count(); ++i) {
      const Cell cell = range.at(i / range.columns(), i % range.columns());
      look(cell, workbook_.value(cell));
    }
    return found;
  }

  void explain_cells(const Range& cells) {
    if (const std::optional<Cell> failed = find_error(cells)) {
      const Value error = workbook_.value(*failed);
      line(fmt::format("{} is {}", address(*failed), explain_error(workbook_, error, *failed)));
      return follow(*failed);
    }
    line(fmt::format("{} is {}", workbook_.address(cells), shown(cells)));
    if (const std::optional<Cell> cell = target_.cell()) {
      if (*cell != cells.corner()) line("It is spilled from " + address(*cell));
      show_formula();
      list("Precedents", workbook_.precedents(*cell));
    } else if (cells.is_cell()) {
      line(workbook_.value(cells.corner()).is_blank() ? "It is empty" : "It is an input");
    }
    list("Dependents", workbook_.dependents(cells));
  }

  void explain_formula() {
    ErrorWatcher watcher;
    const Value result = observe(workbook_, target_, watcher);
    const std::string name = brief(*target_.formula, target_.formula->root());
    const auto error = first_error(result);
    if (!error) {
      line(fmt::format("{} is {}", name, shown(result)));
      return list("Precedents", ranges_read(workbook_, *target_.formula, target_.placement.sheet));
    }
    const auto [row, column] = error->second;
    const std::string where = result.is_array() ? fmt::format(", at row {}, column {},", row + 1, column + 1) : "";
    line(fmt::format("{}{} is {}", name, where, explain_error(workbook_, error->first)));
    if (const std::optional<Cell> next = show_path(watcher, error->first, error->second)) follow(*next);
  }

  void list(std::string_view title, const std::vector<Range>& ranges) {
    line(fmt::format("\n{}:{}", title, ranges.empty() ? " none" : ""));
    for (size_t i = 0; i < std::min(ranges.size(), kMostListed); ++i) {
      const Range& range = ranges[i];
      std::string formula;
      if (range.is_cell() && workbook_.formula(range.corner())) {
        const FormulaPtr own = target_in(workbook_, range.corner()).formula;
        formula = " = " + brief(*own, own->root());
      }
      line(fmt::format("  {}{} → {}", workbook_.address(range), formula, shown(range)));
    }
    if (ranges.size() > kMostListed) line("  … and more");
  }

  // From a cell that holds an error to the one where it began.
  void follow(Cell start) {
    std::set<Cell> seen;
    for (std::optional<Cell> cell = start; cell;) {
      const Value error = workbook_.value(*cell);
      if (!error.is_error()) return;
      if (!seen.insert(*cell).second) return line(address(*cell) + " is reached again: the cells form a circle");
      const Cell origin = error.error().origin;
      if (seen.size() == kMostCells && origin != *cell && origin.sheet != kNoSheet) {
        line("… through more cells");
        cell = origin;
        continue;
      }
      const Cell holder =
          workbook_.formula(*cell) ? *cell : workbook_.spill_at(*cell).value_or(Range::of(*cell)).corner();
      if (!workbook_.formula(holder)) return line(fmt::format("{} is the input {}", address(*cell), shown(error)));
      if (seen.size() > 2 * kMostCells) return line("… and so on, around a circle of cells");
      target_ = target_in(workbook_, holder);
      show_formula();
      ErrorWatcher watcher;
      observe(workbook_, target_, watcher);
      cell = show_path(watcher, error, {cell->row - holder.row, cell->column - holder.column});
    }
  }

  // Shows the calls that lead to the error of that element, and gives the cell that it was read from, if it was.
  std::optional<Cell> show_path(const ErrorWatcher& watcher, const Value& error, Position element) {
    Value seen = watcher.result();
    if (seen.is_array() && element.row < seen.array().rows() && element.column < seen.array().columns()) {
      seen = seen.array().at(element.row, element.column);
    }
    const Cell origin = (seen.is_error() ? seen : error).error().origin;
    const Birth* birth = seen.is_error() ? watcher.birth_of(seen) : nullptr;
    const bool was_read = origin.sheet != kNoSheet && (birth || origin != target_.cell());
    if (birth) show_calls(*birth);
    if (was_read) return find_source(birth, origin);
    if (birth) {
      show_birth(*birth, seen);
    } else {
      line("  its result gives " + explain_error(workbook_, error, origin));
    }
    return std::nullopt;
  }

  // The cell through which an error came from its origin: in an argument of what failed, or else in any reference.
  Cell find_source(const Birth* birth, Cell origin) {
    std::vector<Range> ranges = ranges_read(workbook_, *target_.formula, target_.placement.sheet);
    for (size_t i = birth ? birth->operands.size() : 0; i-- > 0;) {
      const Value& operand = birth->operands[i].value.value();
      if (operand.is_range()) ranges.insert(ranges.begin(), operand.range());
    }
    for (const Range& range : ranges) {
      if (const std::optional<Cell> cell = find_error(range, origin)) return *cell;
    }
    return origin;
  }

  void show_calls(const Birth& birth) {
    for (size_t i = 0; i < birth.calls.size(); ++i) {
      if (i == kCallsAtEachEnd && birth.calls_left_out > 0)
        line(fmt::format("  … {} more calls", grouped(int64_t(birth.calls_left_out))));
      const Call& call = *birth.calls[i];
      std::string arguments;
      for (const auto& [name, value] : call.arguments) {
        arguments += fmt::format("{}{} = {}", arguments.empty() ? "" : ", ", name, value.text(workbook_));
      }
      line(fmt::format("  calls {}({}){}", call.function ? call.function->name : "LAMBDA", arguments, at(call.site)));
    }
  }

  void show_birth(const Birth& birth, const Value& error) {
    const auto [formula, node] = birth.expression;
    const std::string_view source = formula->source;
    const size_t start = source.substr(0, node->span.begin).rfind('\n') + 1;
    const int column = 1 + int(text_length(source.substr(start, node->span.begin - start)));
    const std::string place = place_of(birth.expression);
    line('\n' + render({{"", 0, column},
                        fmt::format("{}{}{} gives {}", place, place.empty() ? "" : ": ", brief(*formula, *node),
                                    error_code(error.error().kind)),
                        std::string(source.substr(start, source.find('\n', start) - start))}));
    for (const auto& [expression, value] : birth.operands) {
      const std::string written = brief(*expression.formula, *expression.node);
      const std::string got = value.text(workbook_);
      line(written == got || written.empty() ? "  " + got : fmt::format("  {} → {}", written, got));
    }
  }

  Workbook& workbook_;
  Target target_;
  std::string text_;
};

}  // namespace

std::string why(Workbook& workbook, const Target& target) { return Explainer(workbook, target).explain(); }

}  // namespace sheaf
