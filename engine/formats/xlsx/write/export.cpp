#include "engine/formats/xlsx/write/export.h"

#include <fmt/format.h>

#include <set>

#include "engine/builtin/builtin.h"
#include "engine/builtin/primitive.h"
#include "engine/compile/binder.h"
#include "engine/formats/scan.h"
#include "engine/formats/spelling.h"
#include "engine/formats/table_layout.h"
#include "engine/formats/xlsx/formulas.h"
#include "engine/formats/xlsx/xml.h"
#include "engine/syntax/parser.h"
#include "engine/syntax/rewriter.h"
#include "engine/syntax/tokens.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr size_t kLongestSheetName = 31;

// How an xlsx file spells a function, where the declaration's traits do not say it all.
struct XlsxSpelling {
  string_view name;
  string_view start;        // which replaces the name and its bracket
  string_view middle = {};  // which replaces the comma of an operator's function
  string_view end = ")";
};

constexpr XlsxSpelling kSpellings[] = {{"ADD", "((", ")+(", "))"},
                                       {"MINUS", "((", ")-(", "))"},
                                       {"MULTIPLY", "((", ")*(", "))"},
                                       {"DIVIDE", "((", ")/(", "))"},
                                       {"CONCAT", "((", ")&(", "))"},
                                       {"EQ", "((", ")=(", "))"},
                                       {"NE", "((", ")<>(", "))"},
                                       {"LT", "((", ")<(", "))"},
                                       {"LTE", "((", ")<=(", "))"},
                                       {"GT", "((", ")>(", "))"},
                                       {"GTE", "((", ")>=(", "))"},
                                       {"UMINUS", "(-(", "", "))"},
                                       {"UPLUS", "("},
                                       {"UNARY_PERCENT", "((", "", ")%)"},
                                       {"POW", "POWER("},
                                       {"UNICODE", "_xlfn.UNICODE("},
                                       {"SORT", "_xlfn._xlws.SORT("},
                                       {"ERROR.TYPE", "ERROR.TYPE("},
                                       {"ISO.CEILING", "ISO.CEILING("},
                                       {"NETWORKDAYS.INTL", "NETWORKDAYS.INTL("},
                                       {"WORKDAY.INTL", "WORKDAY.INTL("}};

const XlsxSpelling* find_spelling(string_view name) {
  const auto found =
      std::ranges::find_if(kSpellings, [&](const XlsxSpelling& one) { return equal_ignoring_case(one.name, name); });
  return found == std::end(kSpellings) ? nullptr : found;
}

bool is_constant(const Formula& formula, const SyntaxNode& node) {
  const bool is_negative = node.kind == SyntaxKind::unary && node.op == Operator::negate;
  return (is_negative ? formula.child(node, 0) : node).kind == SyntaxKind::literal;
}

// Excel's array literals hold constants only, in rows of one length, and its SORT takes other options.
bool excel_lacks(const BoundFormula& bound, const SyntaxNode& node) {
  const Formula& formula = bound.formula();
  if (const Builtin* builtin = bound.meaning(node).builtin)
    return builtin->has(Trait::only_in_sheets) || (builtin->name() == "SORT" && node.child_count > 1);
  if (node.kind != SyntaxKind::array) return false;
  for (size_t r = 0; r < node.child_count; ++r) {
    const SyntaxNode& row = formula.child(node, r);
    if (row.child_count != formula.child(node, 0).child_count) return true;
    for (size_t i = 0; i < row.child_count; ++i)
      if (!is_constant(formula, formula.child(row, i))) return true;
  }
  return node.child_count == 0;
}

struct Exported {
  std::string text;
  bool needs_wrapper = false;
  bool is_array = false;   // it had ARRAYFORMULA
  bool is_closed = false;  // it had an open range
};

enum class Role : uint8_t { cell, definition };

class Exporter {
 public:
  Exporter(const Formula& formula, Cell cell, Role role, const Workbook& workbook,
           const std::vector<std::string>& sheet_names, std::span<const std::string> parameters = {})
      : strict_(in_strict_spelling(formula, role == Role::cell ? Position{cell.row, cell.column} : formula.origin)),
        formula_(strict_ ? *strict_ : formula),
        cell_(cell),
        role_(role),
        workbook_(workbook),
        sheet_names_(sheet_names),
        bound_(workbook.scope(), formula_, cell.sheet, parameters),
        rewriter_(formula_.source) {}

  Exported run() {
    for (const SyntaxNode& node : formula_.nodes)
      result_.needs_wrapper = result_.needs_wrapper || (role_ == Role::cell && excel_lacks(bound_, node));
    for (const SyntaxNode& node : formula_.nodes) {
      if (node.kind == SyntaxKind::reference) reference(node);
      if (node.kind == SyntaxKind::name && has_sheet(node)) sheet_of(node);
    }
    // From the root down, so that a bracket that is put before a node precedes the prefix of its first name.
    for (auto node = formula_.nodes.rbegin(); node != formula_.nodes.rend() && !result_.needs_wrapper; ++node) {
      if (bound_.meaning(*node).is_variable()) rewriter_.insert(node->name.begin, "_xlpm.");
      if (node->kind == SyntaxKind::call) call(*node);
      if (node->kind == SyntaxKind::binary && node->op == Operator::power) power(*node);
    }
    result_.text = rewriter_.result();
    return std::move(result_);
  }

 private:
  // Null if the formula reads so already.
  static FormulaPtr in_strict_spelling(const Formula& formula, Position at) {
    const std::string text = spell(formula, at, Spelling::strict);
    const bool is_so = at == formula.origin && !formula.decimal_comma && scan::trim(text) == formula.source;
    return is_so ? nullptr : parse_or_spoil(scan::trim(text), {at});
  }

  // Also gives the sheet its name in the file.
  std::optional<int> sheet_of(const SyntaxNode& node) {
    if (!has_sheet(node)) {
      if (role_ == Role::definition) rewriter_.insert(node.span.begin, quote_sheet(sheet_names_[cell_.sheet]) + '!');
      return cell_.sheet;
    }
    const auto sheet = bound_.sheet_of(node);
    if (sheet && sheet_names_[*sheet] != workbook_.sheet_name(*sheet))
      rewriter_.replace(node.sheet, quote_sheet(sheet_names_[*sheet]));
    return sheet;
  }

  void reference(const SyntaxNode& node) {
    const int sheet = sheet_of(node).value_or(cell_.sheet);
    Reference reference = formula_.references[node.payload];
    // Google closes a range at the end of the formula's own sheet. That must not cut off data for other programs.
    const Size own = workbook_.sheet_size(cell_.sheet), target = workbook_.sheet_size(sheet);
    const Position origin = formula_.origin;
    bool closed = false;
    const auto close = [&](Coordinate& first, Coordinate& second, int last, int from) {
      if (first.is_open() == second.is_open() || result_.needs_wrapper) return;
      (first.is_open() ? first : second) = {Coordinate::Kind::relative, last - from};
      closed = result_.is_closed = true;
    };
    close(reference.row1, reference.row2, std::max(own.rows, target.rows) - 1, origin.row);
    close(reference.column1, reference.column2, target.columns - 1, origin.column);
    if (!closed && role_ == Role::cell) return;
    const auto dollar = [&](Coordinate part) { return part.is_relative() && role_ == Role::cell ? "" : "$"; };
    const auto corner = [&](Coordinate row, Coordinate column) {
      return (column.is_open() ? "" : dollar(column) + column_name(column.from(origin.column))) +
             (row.is_open() ? "" : dollar(row) + std::to_string(row.from(origin.row) + 1));
    };
    rewriter_.replace(Span{has_sheet(node) ? node.sheet.end + 1 : node.span.begin, node.span.end},
                      corner(reference.row1, reference.column1) +
                          (reference.is_cell ? "" : ':' + corner(reference.row2, reference.column2)));
  }

  // Sheets reads 2^3^2 from the right, and Excel from the left.
  void power(const SyntaxNode& node) {
    const SyntaxNode& exponent = formula_.child(node, 1);
    if (exponent.kind != SyntaxKind::binary || exponent.op != Operator::power) return;
    rewriter_.replace(Span{formula_.child(node, 0).span.end, exponent.span.begin}, "^(");
    rewriter_.insert(exponent.span.end, ")");
  }

  void call(const SyntaxNode& node) {
    const Builtin* builtin = bound_.meaning(node).builtin;
    if (builtin == nullptr) return;
    const string_view name = formula_.text(node.name);
    if (builtin->primitive == Primitive::array_mode && node.child_count == 1 && role_ == Role::cell) {
      result_.is_array = true;
      respell(node, &node == &formula_.root() ? XlsxSpelling{name, "", "", ""} : XlsxSpelling{name, "("});
    } else if (builtin->name() == "NORM.S.DIST" && node.child_count == 1) {
      respell(node, {name, "NORMSDIST("});
    } else if (const XlsxSpelling* spelling = find_spelling(name)) {
      if (node.child_count > 0 && builtin->accepts(node.child_count)) respell(node, *spelling);
    } else if (name.find('.') != string_view::npos || builtin->has(Trait::xlsx_prefixed)) {
      rewriter_.insert(node.name.begin, "_xlfn.");
    }
  }

  void respell(const SyntaxNode& node, const XlsxSpelling& spelling) {
    const Span first = formula_.child(node, 0).span, last = formula_.child(node, node.child_count - 1).span;
    rewriter_.replace(Span{node.span.begin, first.begin}, std::string(spelling.start));
    if (!spelling.middle.empty()) rewriter_.replace(Span{first.end, last.begin}, std::string(spelling.middle));
    rewriter_.replace(Span{last.end, node.span.end}, std::string(spelling.end));
  }

  const FormulaPtr strict_;
  const Formula& formula_;
  Cell cell_;
  Role role_;
  const Workbook& workbook_;
  const std::vector<std::string>& sheet_names_;
  const BoundFormula bound_;
  Rewriter rewriter_;
  Exported result_;
};

// A function is a LAMBDA around its body.
std::string defined_name(const NameWriter& writer, string_view name, const Formula& formula, int sheet,
                         std::string attributes, const std::vector<std::string>* parameters) {
  const Spelling spelling = writer.file.source;
  std::string source = spell(formula, formula.origin, spelling);
  const auto variables = parameters ? std::span(*parameters) : std::span<const std::string>();
  std::string text =
      Exporter(formula, {sheet}, Role::definition, writer.workbook, writer.file.sheet_names, variables).run().text;
  if (parameters) {
    std::string own_list, list;
    for (const std::string& parameter : *parameters) {
      own_list += parameter + (spelling == Spelling::decimal_comma ? "; " : ", ");
      list += fmt::format("_xlpm.{}, ", parameter);
    }
    source = fmt::format("LAMBDA({}{})", own_list, source);
    text = fmt::format("_xlfn.LAMBDA({}{})", list, text);
  }
  if (writer.file.is_translated || source != without_prefixes(text) || spelling == Spelling::decimal_comma)
    attributes += attribute("sheaf:source", source);
  if (sheet > 0) attributes += attribute("sheaf:sheet", std::to_string(writer.position_of(sheet)));
  return fmt::format("<{0}definedName{1}{2}>{3}</{0}definedName>", writer.prefix, attribute("name", name), attributes,
                     escape(text));
}

}  // namespace

std::vector<std::string> names_in_file(const Workbook& workbook) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    std::string base = workbook.sheet_name(sheet);
    std::replace_if(
        base.begin(), base.end(),
        [](char c) { return uint8_t(c) < ' ' || string_view("[]:*?/\\").find(c) != string_view::npos; }, '_');
    std::string name = base.substr(0, byte_offset(base, kLongestSheetName));
    if (name.starts_with('\'')) name.front() = base.front() = '_';
    if (name.ends_with('\'')) name.back() = '_';
    for (int number = sheet + 1; taken.contains(fold_case(name)) || workbook.find_sheet(name).value_or(sheet) != sheet;
         ++number)
      name = fmt::format("{} {}", base.substr(0, byte_offset(base, kLongestSheetName - 6)), number);
    taken.insert(fold_case(name));
    names.push_back(std::move(name));
  }
  return names;
}

std::string respelt_notice(string_view sheet, string_view name_in_file) {
  return fmt::format(R"(other programs see the sheet "{}" as "{}")", sheet, name_in_file);
}

CellFormula cell_formula(const Formula& formula, const Range& area, const Value& result, const Workbook& workbook,
                         const FileSpelling& file) {
  Exported exported = Exporter(formula, area.corner(), Role::cell, workbook, file.sheet_names).run();
  const bool is_array = !exported.needs_wrapper && (exported.is_array || !area.is_cell());
  CellFormula written{.attributes = is_array ? fmt::format(R"( t="array" ref="{}")", range_name(area)) : "",
                      .source = spell(formula, {area.top, area.left}, file.source),
                      .is_wrapped = exported.needs_wrapper,
                      .is_closed = exported.is_closed};
  written.reads_back = !is_array && !file.is_translated && file.source == Spelling::decimal_point &&
                       written.source == without_prefixes(exported.text);
  written.text = exported.needs_wrapper ? wrap(exported.text, result) : std::move(exported.text);
  return written;
}

std::string shifted(string_view text, Position origin, Position cell) {
  Rewriter rewriter(text);
  for (const Token& token : tokenize(text)) {
    if (token.kind != TokenKind::reference) continue;
    const FormulaPtr reference = parse_or_spoil(token.text, {origin});
    const bool stays_on_grid = std::ranges::all_of(reference->references, [&](const Reference& one) {
      return one.resolve(0, cell, {kMaxRows, kMaxColumns}).has_value();
    });
    rewriter.replace(token.text, stays_on_grid ? source_at(*reference, cell) : "#REF!");
  }
  return rewriter.result();
}

std::string NameWriter::xml(const NamedRange& name) const {
  std::string attributes;
  if (name.scope != kNoSheet) attributes += attribute("localSheetId", std::to_string(position_of(name.scope)));
  if (name.is_table) attributes += attribute("sheaf:table", "1");
  if (const std::string layout = layout_text(name.layout); !layout.empty())
    attributes += attribute("sheaf:layout", layout);
  return defined_name(*this, name.name, *name.target, name.sheet, attributes, nullptr);
}

std::string NameWriter::xml(const NamedFunction& function) const {
  const std::string help = help_text(function);
  return defined_name(*this, function.name, *function.body, function.sheet,
                      help.empty() ? "" : attribute("sheaf:help", help), &function.parameters);
}

}  // namespace sheaf::xlsx
