#include "engine/tools/source/input_check.h"

#include <fmt/format.h>

#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {
namespace {

using std::string_view;
constexpr size_t kNone = string_view::npos;

// After a number, anything that starts with #, // or /*. After text, only `# ` and a word, as "Invoice #12" is no
// comment.
string_view trailing_comment(string_view input, const Conventions& conventions) {
  for (size_t at = 1; at < input.size(); ++at) {
    const string_view rest = input.substr(at);
    if (!scan::is_space(input[at - 1]) || !(rest.starts_with('#') || rest.starts_with("//") || rest.starts_with("/*")))
      continue;
    const string_view before = scan::trim(input.substr(0, at));
    const bool has_words = rest.size() > 2 && rest.starts_with("# ") && is_ascii_letter(rest[2]);
    const bool follows_value = unquote(before) || !read_input(before, conventions).is_text();
    return has_words || follows_value ? rest : "";
  }
  return "";
}

// Of an input that is read as a number. 1,200 and 250,000 are amounts unless they are split. 120,250 and 1,2345 may as
// well be lists.
bool is_list(string_view input, Cell cell, const Conventions& conventions, ShapeChecker& shapes) {
  if (conventions.locale().group_mark != "," || input.find(',') == kNone ||
      input.find_first_not_of("0123456789,.-") != kNone) {
    return false;
  }
  scan::skip(input, "-");
  bool is_amount = scan::take_while(input, is_ascii_digit).size() < 3;
  while (scan::skip(input, ",")) {
    const string_view group = scan::take_while(input, is_ascii_digit);
    if (group.starts_with('0')) return false;
    is_amount = is_amount && group.size() == 3;
  }
  return !is_amount || shapes.is_split(cell);
}

// Three numbers between two like marks, and perhaps a time. Gives how many digits the longest has, or 0 for other text.
size_t longest_part_of_date(string_view input) {
  size_t lengths[3] = {};
  const char mark = input[std::min(input.find_first_not_of("0123456789"), input.size() - 1)];
  if (mark != '/' && mark != '.' && mark != '-') return 0;
  for (size_t& length : lengths) {
    if (&length != lengths && !scan::skip(input, {&mark, 1})) return 0;
    length = scan::take_while(input, is_ascii_digit).size();
    if (length == 0 || length == 3 || length > 4) return 0;
  }
  const bool has_time = input.size() > 1 && input[0] == ' ' && is_ascii_digit(input[1]);
  if (lengths[1] > 2 || lengths[0] + lengths[2] > 6 || !(input.empty() || has_time)) return 0;
  return std::max(lengths[0], lengths[2]);
}

// Whether it would be a number if points and commas changed places, as 1.234,50 would in en-US.
bool is_foreign_number(string_view input, const Conventions& conventions) {
  if (input.find_first_not_of("0123456789,.- ") != kNone) return false;
  std::string swapped(input);
  std::erase(swapped, ' ');
  for (char& c : swapped) c = c == ',' ? '.' : c == '.' ? ',' : c;
  const Value value = read_input(swapped, conventions);
  return value.is_number() && !value.format().is_temporal();
}

// Sheets takes an input such as +A1 or -B2*2 for a formula.
bool is_formula_in_sheets(string_view input, Cell cell, const Workbook& workbook) {
  if (input[0] != '+' && input[0] != '-') return false;
  const auto parsed = read_formula(input, workbook.conventions());
  const FormulaPtr* formula = std::get_if<FormulaPtr>(&parsed);
  if (!formula) return false;
  const BoundFormula bound(workbook.scope(), **formula, cell.sheet);
  return std::all_of((*formula)->nodes.begin(), (*formula)->nodes.end(),
                     [&](const SyntaxNode& node) { return node.name.end == 0 || bound.meaning(node).is_known(); });
}

std::string why_text_is_suspect(string_view input, Cell cell, const Workbook& workbook, ShapeChecker& shapes) {
  const Conventions& conventions = workbook.conventions();
  const auto is_beside = [&](bool wants_date) {
    for (const auto& [down, right] : {std::pair(-1, 0), {1, 0}, {0, -1}, {0, 1}}) {
      const Cell other{cell.sheet, cell.row + down, cell.column + right};
      if (other.row < 0 || other.row >= kMaxRows || other.column < 0 || other.column >= kMaxColumns) continue;
      const Value value = workbook.input(other);
      if (value.is_number() && value.format().has_date() == wants_date && (wants_date || down != 0)) return true;
    }
    return false;
  };
  if (const size_t digits = longest_part_of_date(input); digits == 4 || (digits > 0 && is_beside(true))) {
    return fmt::format("it is no date in {}; write it as year-month-day, or set the locale", conventions.locale().name);
  }
  if (is_foreign_number(input, conventions) && is_beside(false) && !shapes.is_split(cell)) {
    return fmt::format("it is no number in {}, whose decimal mark is `{}`", conventions.locale().name,
                       conventions.locale().decimal_mark);
  }
  return is_formula_in_sheets(input, cell, workbook)
             ? "only `=` starts a formula here, though Sheets would take it for one"
             : "";
}

}  // namespace

bool may_be_misread(string_view input) {
  return input.find_first_of("#/,.+-") != kNone && input[0] != '\'' && !unquote(input);
}

std::optional<InputFault> check_input(const Workbook& workbook, ShapeChecker& shapes, string_view input, Cell cell) {
  const Conventions& conventions = workbook.conventions();
  const Value value = read_input(input, conventions);
  if (value.is_number() && is_list(input, cell, conventions, shapes)) {
    return InputFault{
        rules::kListAsNumber, input,
        fmt::format("{0} is read as one number; write \"{0}\" for a list, or leave out the commas", input)};
  }
  if (!value.is_text()) return std::nullopt;
  if (const string_view comment = trailing_comment(input, conventions); !comment.empty()) {
    return InputFault{
        rules::kCommentInInput, comment,
        "this is part of the input, as a comment needs a line of its own; put the input in quotes if it is meant"};
  }
  const std::string cause = why_text_is_suspect(input, cell, workbook, shapes);
  if (cause.empty()) return std::nullopt;
  return InputFault{rules::kReadAsText, input,
                    fmt::format("{} is read as text, as {}; put it in quotes if text is meant", input, cause)};
}

}  // namespace sheaf
