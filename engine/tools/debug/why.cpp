#include "engine/tools/debug/why.h"

#include <fmt/format.h>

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

using Kind = Reason::Kind;

class Explainer {
 public:
  Explainer(Workbook& workbook, Target target) : workbook_(workbook), target_(std::move(target)) {}

  Reason explain() {
    if (target_.cells) {
      explain_cells(*target_.cells);
    } else {
      explain_formula();
    }
    return std::move(root_);
  }

  std::vector<Reason> links(Cell cell) {
    const Cell holder = workbook_.spill_at(cell).value_or(Range::of(cell)).corner();
    if (workbook_.formula(holder)) list(Kind::precedents, workbook_.precedents(holder));
    list(Kind::dependents, workbook_.dependents(Range::of(cell)));
    return std::move(root_.reasons);
  }

 private:
  std::string address(Cell cell) const { return workbook_.address(Range::of(cell)); }
  std::string shown(const Value& value) { return ValuePreview(value).text(workbook_); }
  SourcePlace place_of(Site expression) const { return target_.place_of(*expression.formula, *expression.node); }
  void remark(std::string sentence) { root_.reasons.push_back({Kind::remark, std::move(sentence)}); }

  void show_result(const Range& cells, std::string value) {
    root_ = {.kind = Kind::result, .subject = workbook_.address(cells), .value = std::move(value), .cells = cells};
  }

  Reason& show_formula() {
    const Formula& formula = *target_.formula;
    return root_.reasons.emplace_back(Reason{.kind = Kind::formula,
                                             .subject = address(*target_.cell()),
                                             .formula = brief(formula, formula.root()),
                                             .place = place_of({&formula, &formula.root()}),
                                             .cells = Range::of(*target_.cell())});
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
      show_result(Range::of(*failed), explain_error(workbook_, error, *failed));
      return follow(*failed);
    }
    show_result(cells, shown(cells));
    if (const std::optional<Cell> cell = target_.cell()) {
      if (*cell != cells.corner()) remark("It is spilled from " + address(*cell));
      show_formula();
      list(Kind::precedents, workbook_.precedents(*cell));
    } else if (cells.is_cell()) {
      remark(workbook_.value(cells.corner()).is_blank() ? "It is empty" : "It is an input");
    }
    list(Kind::dependents, workbook_.dependents(cells));
  }

  void explain_formula() {
    ErrorWatcher watcher;
    const Value result = observe(workbook_, target_, watcher);
    const std::string name = brief(*target_.formula, target_.formula->root());
    const auto error = first_error(result);
    if (!error) {
      root_ = {.kind = Kind::result, .subject = name, .value = shown(result)};
      return list(Kind::precedents, ranges_read(workbook_, *target_.formula, target_.placement.sheet));
    }
    const auto [row, column] = error->second;
    const std::string where = result.is_array() ? fmt::format(", at row {}, column {},", row + 1, column + 1) : "";
    root_ = {.kind = Kind::result, .subject = name + where, .value = explain_error(workbook_, error->first)};
    if (const std::optional<Cell> next = show_path(watcher, error->first, error->second, root_.reasons)) follow(*next);
  }

  void list(Kind kind, const std::vector<Range>& ranges) {
    std::vector<Reason>& listed = root_.reasons.emplace_back(Reason{kind}).reasons;
    for (size_t i = 0; i < std::min(ranges.size(), kMostListed); ++i) {
      const Range& range = ranges[i];
      listed.push_back(
          {.kind = Kind::cells, .subject = workbook_.address(range), .value = shown(range), .cells = range});
      if (!range.is_cell() || !workbook_.formula(range.corner())) continue;
      const FormulaPtr own = target_in(workbook_, range.corner()).formula;
      listed.back().formula = brief(*own, own->root());
    }
    if (ranges.size() > kMostListed) listed.push_back({Kind::remark, "… and more"});
  }

  // From a cell that holds an error to the one where it began.
  void follow(Cell start) {
    std::set<Cell> seen;
    for (std::optional<Cell> cell = start; cell;) {
      const Value error = workbook_.value(*cell);
      if (!error.is_error()) return;
      if (!seen.insert(*cell).second) return remark(address(*cell) + " is reached again: the cells form a circle");
      const Cell origin = error.error().origin;
      if (seen.size() == kMostCells && origin != *cell && origin.sheet != kNoSheet) {
        remark("… through more cells");
        cell = origin;
        continue;
      }
      const Cell holder =
          workbook_.formula(*cell) ? *cell : workbook_.spill_at(*cell).value_or(Range::of(*cell)).corner();
      if (!workbook_.formula(holder)) return remark(fmt::format("{} is the input {}", address(*cell), shown(error)));
      if (seen.size() > 2 * kMostCells) return remark("… and so on, around a circle of cells");
      target_ = target_in(workbook_, holder);
      Reason& formula = show_formula();
      ErrorWatcher watcher;
      observe(workbook_, target_, watcher);
      cell = show_path(watcher, error, {cell->row - holder.row, cell->column - holder.column}, formula.reasons);
    }
  }

  // Shows the calls that lead to the error of that element, and gives the cell that it was read from, if it was.
  std::optional<Cell> show_path(const ErrorWatcher& watcher, const Value& error, Position element,
                                std::vector<Reason>& path) {
    Value seen = watcher.result();
    if (seen.is_array() && element.row < seen.array().rows() && element.column < seen.array().columns()) {
      seen = seen.array().at(element.row, element.column);
    }
    const Cell origin = (seen.is_error() ? seen : error).error().origin;
    const Birth* birth = seen.is_error() ? watcher.birth_of(seen) : nullptr;
    const bool was_read = origin.sheet != kNoSheet && (birth || origin != target_.cell());
    if (birth) show_calls(*birth, path);
    if (was_read) return find_source(birth, origin);
    if (birth) {
      path.push_back(origin_of(*birth, seen));
    } else {
      path.push_back({Kind::remark, "its result gives " + explain_error(workbook_, error, origin)});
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

  void show_calls(const Birth& birth, std::vector<Reason>& path) {
    for (size_t i = 0; i < birth.calls.size(); ++i) {
      if (i == kCallsAtEachEnd && birth.calls_left_out > 0)
        path.push_back({Kind::remark, fmt::format("… {} more calls", grouped(int64_t(birth.calls_left_out)))});
      const Call& call = *birth.calls[i];
      path.push_back({.kind = Kind::call,
                      .subject = call.function ? call.function->name : "LAMBDA",
                      .place = place_of(call.site)});
      for (const auto& [name, value] : call.arguments)
        path.back().reasons.push_back({.kind = Kind::operand, .subject = name, .value = value.text(workbook_)});
    }
  }

  Reason origin_of(const Birth& birth, const Value& error) {
    const auto [formula, node] = birth.expression;
    const std::string_view source = formula->source;
    const size_t start = source.substr(0, node->span.begin).rfind('\n') + 1;
    Reason origin{.kind = Kind::origin,
                  .subject = brief(*formula, *node),
                  .formula = std::string(source.substr(start, source.find('\n', start) - start)),
                  .value = std::string(error_code(error.error().kind)),
                  .place = place_of(birth.expression),
                  .column = 1 + int(text_length(source.substr(start, node->span.begin - start)))};
    for (const auto& [expression, value] : birth.operands)
      origin.reasons.push_back({.kind = Kind::operand,
                                .subject = brief(*expression.formula, *expression.node),
                                .value = value.text(workbook_)});
    return origin;
  }

  Workbook& workbook_;
  Target target_;
  Reason root_;
};

// A reason's own lines, without the last line end.
std::string text_of(const Reason& reason, bool is_nested) {
  const auto& [file, line, column] = reason.place;
  const std::string place = line == 0 || file.empty() ? "" : fmt::format("{}:{}:{}", file, line, column);
  const std::string at = place.empty() ? "" : "  at " + place;
  switch (reason.kind) {
    case Kind::result:
      return fmt::format("{} is {}", reason.subject, reason.value);
    case Kind::formula:
      return fmt::format("{} = {}{}", reason.subject, reason.formula, at);
    case Kind::call: {
      std::string arguments;
      for (const Reason& argument : reason.reasons)
        arguments += fmt::format("{}{} = {}", arguments.empty() ? "" : ", ", argument.subject, argument.value);
      return fmt::format("  calls {}({}){}", reason.subject, arguments, at);
    }
    case Kind::origin:
      return '\n' +
             render({{"", 0, reason.column},
                     fmt::format("{}{}{} gives {}", place, place.empty() ? "" : ": ", reason.subject, reason.value),
                     reason.formula});
    case Kind::operand:
      return reason.subject == reason.value || reason.subject.empty()
                 ? "  " + reason.value
                 : fmt::format("  {} → {}", reason.subject, reason.value);
    case Kind::precedents:
    case Kind::dependents:
      return fmt::format("\n{}:{}", reason.kind == Kind::precedents ? "Precedents" : "Dependents",
                         reason.reasons.empty() ? " none" : "");
    case Kind::cells:
      return fmt::format("  {}{}{} → {}", reason.subject, reason.formula.empty() ? "" : " = ", reason.formula,
                         reason.value);
    default:
      return (is_nested ? "  " : "") + reason.subject;
  }
}

void add_lines(const Reason& reason, int depth, std::string& text) {
  text.append(text_of(reason, depth > 1)) += '\n';
  if (reason.kind == Kind::call) return;
  for (const Reason& inner : reason.reasons) add_lines(inner, depth + 1, text);
}

}  // namespace

Reason why(Workbook& workbook, const Target& target) { return Explainer(workbook, target).explain(); }

std::vector<Reason> links_of(Workbook& workbook, Cell cell) { return Explainer(workbook, {}).links(cell); }

std::string report(const Reason& reason) {
  std::string text;
  add_lines(reason, 0, text);
  return text;
}

}  // namespace sheaf
