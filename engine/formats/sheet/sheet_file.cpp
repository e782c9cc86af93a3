#include "engine/formats/sheet/sheet_file.h"

#include <fmt/format.h>

#include "engine/formats/input.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/formula_cache.h"
#include "engine/value/unicode.h"

namespace sheaf {

namespace {

// Where a formula with decimal commas has one that en-US would take for a separator, if nothing shows which is meant.
std::optional<size_t> ambiguous_comma(const Formula& formula) {
  const auto has_semicolons = [](const SyntaxNode& node) {
    return node.kind == SyntaxKind::call && node.child_count > 1;
  };
  if (!formula.decimal_comma || std::any_of(formula.nodes.begin(), formula.nodes.end(), has_semicolons)) return {};
  for (const SyntaxNode& node : formula.nodes) {
    const bool is_number = node.kind == SyntaxKind::literal && formula.literals[node.payload].is_number();
    const size_t comma = is_number ? formula.text(node.span).find(',') : std::string_view::npos;
    if (comma == std::string_view::npos) continue;
    return parse_or_spoil(formula.source)->fault.empty() ? std::optional(node.span.begin + comma) : std::nullopt;
  }
  return {};
}

}  // namespace

void SheetFile::fail(int line, std::string_view part, std::string message) {
  if (faults.size() < kMaxFaults) faults.push_back(source.fault(line, part, std::move(message)));
}

void SheetFile::fail(const Statement& statement, std::string_view part, std::string message) {
  fail(line_of(part, statement.text, statement.line), part, std::move(message));
}

void SheetFile::fail_twice(std::string_view what, int line, std::string_view part, int first_line,
                           std::string_view first_part) {
  fail(first_line, first_part, fmt::format("{} here, and again on line {}", what, line));
  fail(line, part, fmt::format("{} twice: here and on line {}", what, first_line));
}

void SheetFile::attempt(int line, std::string_view part, const std::function<void()>& step) {
  if (faults.size() >= kMaxFaults) return;
  try {
    step();
  } catch (const LimitError& error) {
    fail(line, part, error.what());
  } catch (const FileError& error) {
    for (const Diagnostic& fault : error.faults()) {
      if (fault.place.line == 0)
        fail(line, part, render(fault));
      else if (faults.size() < kMaxFaults)
        faults.push_back(fault);
    }
  }
}

std::optional<Statement> SheetFile::next(StatementReader& reader) {
  std::optional<Statement> statement = reader.next();
  if (statement && statement->is_broken) broken.insert(statement->body.data());
  return statement;
}

void SheetFile::report_faults() {
  if (may_have_points) faults.insert(faults.end(), ambiguous.begin(), ambiguous.end());
  if (faults.empty()) return;
  const auto own_line = [&](const Diagnostic& fault) { return fault.place.file == source.path ? fault.place.line : 0; };
  std::stable_sort(faults.begin(), faults.end(),
                   [&](const auto& a, const auto& b) { return own_line(a) < own_line(b); });
  if (has_failed()) throw FileError(std::move(faults));
  loading.document.faults.insert(loading.document.faults.end(), faults.begin(), faults.end());
}

const SourcePlace& SheetFile::place(int line, std::string_view part) {
  const bool goes_on = line == last_place.line && part.data() >= last_placed;
  last_place.column =
      goes_on ? last_place.column + int(text_length({last_placed, part.data()})) : source.column_of(part);
  last_place.line = line;
  last_placed = part.data();
  return last_place;
}

FormulaPtr SheetFile::formula(int line, std::string_view part, std::string_view text, Position origin,
                              const Conventions& conventions) {
  const Conventions& spelling = own_conventions ? *own_conventions : conventions;
  FormulaCache* const cache = loading.options.formula_cache.get();
  auto parsed = cache ? cache->read(text, spelling, origin, place(line, part))
                      : read_formula(text, spelling, {.origin = origin, .place = place(line, part)});
  auto* error = std::get_if<SyntaxError>(&parsed);
  if (error == nullptr) {
    FormulaPtr formula = std::get<FormulaPtr>(std::move(parsed));
    may_have_points = may_have_points || !formula->decimal_comma;
    if (const auto comma = ambiguous.size() < kMaxFaults ? ambiguous_comma(*formula) : std::nullopt) {
      const std::string_view at = part.substr(*comma);
      ambiguous.push_back(
          source.fault(line_of(at, part, line), at,
                       "this locale reads the comma as a decimal mark, but the file may mean a "
                       "separator; write `;` or `\\` for a separator, or put a decimal number in brackets"));
    }
    return formula;
  }
  const std::string_view at = part.substr(std::min(error->offset, part.size()));
  if (!broken.contains(part.data())) fail(line_of(at, part, line), at, std::move(error->message));
  return parse_or_spoil(text, {origin, conventions.locale().decimal_mark == ',', last_place});
}

FormulaPtr SheetFile::formula(const Statement& statement, std::string_view part, const Conventions& conventions) {
  return formula(line_of(part, statement.text, statement.line), part, part, {}, conventions);
}

bool SheetFile::check_name(const Statement& statement, std::string_view part) {
  if (good_names.contains(part)) return true;
  const FormulaPtr parsed = parse_or_spoil(part);
  const SyntaxKind kind = parsed->root().kind;
  if (kind == SyntaxKind::name) return good_names.insert(part).second;
  const char* cause =
      kind == SyntaxKind::reference ? "it is a cell's address" : "it reads as a value or starts like one";
  fail(statement, part, fmt::format("{} cannot be a name, as {}", part, cause));
  return false;
}

void SheetFile::check_version(const Statement& statement, bool is_first) {
  const std::string_view version = statement.body;
  if (!is_first) return fail(statement, statement.text, "the version must be the file's first statement");
  if (version == std::to_string(kFormatVersion)) return;
  if (version[0] == '0' || !is_ascii_digit(version[0]))
    return fail(statement, version, "expected a version, such as 1");
  // What follows may mean something else, so no other fault is worth showing.
  throw FileError(
      {source.fault(statement, version,
                    fmt::format("this file is in format {}, and this sheaf reads format {}: it needs a newer sheaf",
                                version, kFormatVersion))});
}

}  // namespace sheaf
