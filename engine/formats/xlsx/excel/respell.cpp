#include "engine/formats/xlsx/excel/respell.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/builtin/registry.h"
#include "engine/formats/literal.h"
#include "engine/formats/scan.h"
#include "engine/formats/xlsx/excel/excel.h"
#include "engine/formats/xlsx/formulas.h"
#include "engine/syntax/scan.h"
#include "engine/syntax/tokens.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr Size kExcelGrid{1'048'576, 16'384};
constexpr size_t kLongestFormula = 100'000;  // bytes; Excel allows 8,192 characters
constexpr int kDeepestNames = 16;

bool is_in_excel_name(char c) { return scan::is_word(c) || c == '\\' || c == '?'; }

bool is_relative(const Reference& reference) {
  return reference.row1.is_relative() || reference.column1.is_relative() || reference.row2.is_relative() ||
         reference.column2.is_relative();
}

std::string as_sheets_name(string_view name) {
  std::string spelt(name);
  std::ranges::replace_if(
      spelt, [](char c) { return c == '\\' || c == '?'; }, '_');
  return scan_reference(spelt, {}) ? spelt + '_' : spelt;
}

// In Excel a reference that moves off one edge comes in at the other, which is how a name points up or left.
std::string moved(string_view text, Position from, Position to) {
  const auto scanned = scan_reference(text, from);
  if (from == to || !scanned || scanned->length != text.size()) return std::string(text);
  const auto corner = [&](Coordinate row, Coordinate column) {
    const auto index = [](Coordinate part, int own, int size) {
      return part.is_relative() ? (part.from(own) % size + size) % size : part.value;
    };
    std::string written;
    if (!column.is_open())
      written += (column.is_relative() ? "" : "$") + column_name(index(column, to.column, kExcelGrid.columns));
    if (!row.is_open())
      written += (row.is_relative() ? "" : "$") + std::to_string(index(row, to.row, kExcelGrid.rows) + 1);
    return written;
  };
  const Reference& reference = scanned->reference;
  return corner(reference.row1, reference.column1) +
         (reference.is_cell ? "" : ':' + corner(reference.row2, reference.column2));
}

std::string sheet_in(const Token& token) { return unquote(token.text.substr(0, token.text.size() - 1), '\''); }

}  // namespace

void check_length(string_view text) {
  if (text.size() > kLongestFormula) throw Untranslatable{"a formula this long"};
}

// Goes through one text, and writes each operand anew.
class Respeller::Pass {
 public:
  Pass(const Respeller& names, string_view text, Position written_for, Cell cell, bool& can_be_filled, int depth)
      : names_(names),
        workbook_(names.workbook_),
        text_(text),
        tokens_(tokenize(text)),
        from_(written_for),
        cell_(cell),
        can_be_filled_(can_be_filled),
        depth_(depth) {}

  std::string run() {
    bool follows_operand = false;
    while (next_ < tokens_.size()) {
      const bool intersects = follows_operand && is(TokenKind::space) && starts_range(1);
      next_ += size_t{intersects};
      if (std::optional<std::string> text = operand()) {
        out_ += intersects ? fmt::format(":{}({})", kIntersection, *text) : *text;
        follows_operand = true;
      } else if (intersects) {
        throw Untranslatable{"this intersection of ranges"};
      } else {
        follows_operand = punctuation(follows_operand);
      }
      check_length(out_);
    }
    return std::move(out_);
  }

 private:
  struct Bracket {
    size_t offset = 0;  // in the output
    bool is_group = false;
    bool is_union = false;
  };

  bool is(TokenKind kind, size_t ahead = 0) const {
    return next_ + ahead < tokens_.size() && tokens_[next_ + ahead].kind == kind;
  }
  string_view text(size_t ahead = 0) const { return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead].text : ""; }
  string_view take() { return tokens_[next_++].text; }
  bool starts_range(size_t ahead) const {
    return is(TokenKind::reference, ahead) || is(TokenKind::sheet, ahead) ||
           (is(TokenKind::name, ahead) && text(ahead + 1) != "(");
  }

  // A comma between brackets that belong to no call joins ranges. Gives whether an operand has ended.
  bool punctuation(bool follows_operand) {
    const bool closes = is(TokenKind::close);
    if (is(TokenKind::open)) brackets_.push_back({out_.size(), text() == "(" && !follows_operand});
    if (closes && !brackets_.empty()) brackets_.pop_back();
    // LibreOffice may write its own operator instead.
    const bool joins = (text() == "," || text() == "~") && !brackets_.empty() && brackets_.back().is_group;
    if (joins && !std::exchange(brackets_.back().is_union, true)) out_.insert(brackets_.back().offset, kUnion);
    if (!joins && text() == "~") throw Untranslatable{"a union of ranges in this place"};
    out_ += joins ? "," : text();
    ++next_;
    return closes;
  }

  std::optional<std::string> operand() {
    if (is(TokenKind::selector)) return bracketed();
    const bool spans_sheets =
        is(TokenKind::name) && text(1) == ":" && is(TokenKind::sheet, 2) && workbook_.find_sheet(text());
    if (spans_sheets) {
      const std::string first(text());
      next_ += 3;
      return on_sheets(first, sheet_in(tokens_[next_ - 1]));
    }
    if (is(TokenKind::sheet)) return on_sheet();
    return unqualified("", cell_.sheet);
  }

  // [1]Prices!A1 is in another workbook, and [Cost] in the table that holds the cell.
  std::string bracketed() {
    const string_view brackets = take();
    if (is(TokenKind::sheet)) return linked(brackets, std::string(take()));
    if (text() == "!") {
      ++next_;
      return brackets == "[0]" ? unqualified("", cell_.sheet).value_or("") : linked(brackets, "");
    }
    can_be_filled_ = false;
    const auto [first, last] = names_.tables_.equal_range(cell_.sheet);
    const auto table = std::find_if(first, last, [&](const auto& entry) { return entry.second.first.contains(cell_); });
    if (table == last) throw Untranslatable{fmt::format("the column {} outside a table", brackets)};
    return names_.spelling_of(table->second.second) + std::string(brackets);
  }

  // Like Sheets' own link to another workbook, it keeps the stored result.
  std::string linked(string_view book, std::string range) {
    if (is(TokenKind::name) && text(1) == "(") return std::string(take());  // an add-in's function
    if (next_ < tokens_.size()) range += moved(take(), from_, {cell_.row, cell_.column});
    if (is(TokenKind::selector)) range += take();
    can_be_filled_ = false;
    return fmt::format("IMPORTRANGE({}, {})", as_literal(book), as_literal(range));
  }

  std::string on_sheet() {
    const std::string name = sheet_in(tokens_[next_]);
    const string_view prefix = take();
    const std::optional<int> sheet = workbook_.find_sheet(name);
    if (const size_t end = name.find(']') + 1; !sheet && end > 0)
      return linked(name.substr(0, end), quote_sheet(name.substr(end)) + '!');
    if (const size_t colon = name.find(':'); !sheet && colon != std::string::npos)
      return on_sheets(name.substr(0, colon), name.substr(colon + 1));
    return unqualified(prefix, sheet.value_or(cell_.sheet)).value_or(std::string(prefix));
  }

  std::string on_sheets(const std::string& first_name, const std::string& last_name) {
    const std::optional<int> first = workbook_.find_sheet(first_name), last = workbook_.find_sheet(last_name);
    if (!first || !last || !is(TokenKind::reference)) throw Untranslatable{"this 3-D reference across sheets"};
    const std::string cells = moved(take(), from_, {cell_.row, cell_.column});
    std::string list;
    for (int sheet = std::min(*first, *last); sheet <= std::max(*first, *last); ++sheet)
      list += fmt::format("{}{}!{}", list.empty() ? "" : ",", quote_sheet(workbook_.sheet_name(sheet)), cells);
    return fmt::format("{}({})", kUnion, list);
  }

  // A reference or a name, after the sheet that stood before it.
  std::optional<std::string> unqualified(string_view prefix, int sheet) {
    if (!is(TokenKind::name) && !is(TokenKind::reference) && text() != "\\") return {};
    string_view rest = text_.substr(text().data() - text_.data());
    const string_view word = scan::take_while(rest, is_in_excel_name);
    const bool is_renamed =
        !names_.renamed_.empty() && word.size() >= text().size() && names_.renamed_.contains(fold_case(word));
    if (!is_renamed && !is(TokenKind::name))
      return std::string(prefix) + moved(take(), from_, {cell_.row, cell_.column});
    const string_view name = is_renamed ? word : text();
    while (next_ < tokens_.size() && text().data() < name.data() + name.size()) ++next_;
    can_be_filled_ = can_be_filled_ && !is_renamed;
    if (const Name* defined = names_.find(name, sheet); defined && defined->is_copied) {
      if (depth_ == kDeepestNames)
        throw Untranslatable{fmt::format("the relative name {}, which refers to itself", name)};
      return Pass(names_, '(' + defined->text + ')', {}, cell_, can_be_filled_, depth_ + 1).run();
    }
    return fmt::format("{}{}{}", prefix, is_renamed ? names_.spelling_of(name) : without_prefix(name),
                       is(TokenKind::selector) ? take() : "");
  }

  std::string without_prefix(string_view name) const {
    if (!name.starts_with("_")) return std::string(name);
    if (name.starts_with("_xlop.")) throw Untranslatable{"a LAMBDA's optional parameter"};
    // In Excel a variable hides no function.
    if (scan::skip(name, "_xlpm.")) return as_sheets_name(name) + (workbook_.builtins().find(name) ? "_" : "");
    if (name.starts_with("_xleta.")) return std::string(name);
    string_view bare = name;
    const bool is_new = scan::skip(bare, "_xlfn.");
    scan::skip(bare, "_xlws.");
    return is_new && has_translation(bare) ? fmt::format("_xlfn.{}", bare) : without_prefixes(name);
  }

  const Respeller& names_;
  const Workbook& workbook_;
  string_view text_;
  std::vector<Token> tokens_;
  Position from_;
  Cell cell_;
  bool& can_be_filled_;
  int depth_;  // of names within names
  size_t next_ = 0;
  std::vector<Bracket> brackets_;
  std::string out_;
};

void Respeller::declare(string_view name, string_view text, int scope, bool may_be_relative) {
  if (const std::string spelt = as_sheets_name(name); spelt != name) renamed_[fold_case(name)] = spelt;
  Name& entry = names_[{fold_case(name), scope}] = {std::string(text)};
  bool follows_sheet = false;  // as every reference in a name does
  for (const Token& token : tokenize(text)) {
    const auto scanned =
        token.kind == TokenKind::reference && follows_sheet ? scan_reference(token.text, {}) : std::nullopt;
    const bool joins_areas = token.depth == 0 && token.text == ",";
    entry.is_copied = entry.is_copied || joins_areas || (may_be_relative && scanned && is_relative(scanned->reference));
    follows_sheet = token.kind == TokenKind::sheet;
  }
}

void Respeller::settle() {
  for (auto& [name, spelt] : renamed_) {
    const auto is_taken = [this](const std::string& folded) {
      const auto other = names_.lower_bound({folded, kNoSheet});
      return other != names_.end() && other->first.first == folded;
    };
    while (is_taken(fold_case(spelt))) spelt += '_';
    names_[{fold_case(spelt), kMaxSheets}];  // so that no other is given the same
  }
  // A name that uses a copied one moves with it.
  bool spreads = std::ranges::any_of(names_, [](const auto& entry) { return entry.second.is_copied; });
  for (int depth = 0; depth < kDeepestNames && std::exchange(spreads, false); ++depth) {
    for (auto& entry : names_) {
      Name& name = entry.second;
      const auto is_copied_name = [&](const Token& token) {
        return token.kind == TokenKind::name && is_copied(token.text, entry.first.second);
      };
      if (!name.is_copied && std::ranges::any_of(tokenize(name.text), is_copied_name)) spreads = name.is_copied = true;
    }
  }
}

void Respeller::declare_table(string_view name, const Range& cells) {
  if (const std::string spelt = as_sheets_name(name); spelt != name) renamed_.try_emplace(fold_case(name), spelt);
  tables_.emplace(cells.sheet, std::pair(cells, std::string(name)));
}

std::string Respeller::spelling_of(string_view name) const {
  const auto found = renamed_.find(fold_case(name));
  return found == renamed_.end() ? std::string(name) : found->second;
}

const Respeller::Name* Respeller::find(string_view name, int sheet) const {
  if (names_.empty()) return nullptr;
  for (const int scope : {sheet, kNoSheet})
    if (const auto found = names_.find({fold_case(name), scope}); found != names_.end()) return &found->second;
  return nullptr;
}

bool Respeller::is_copied(string_view name, int scope) const {
  const Name* found = find(name, scope);
  return found && found->is_copied;
}

std::string Respeller::respell(string_view text, Position written_for, Cell cell, bool& can_be_filled) const {
  return Pass(*this, text, written_for, cell, can_be_filled, 0).run();
}

}  // namespace sheaf::xlsx
