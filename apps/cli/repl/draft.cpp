#include "apps/cli/repl/draft.h"

#include <fmt/core.h>

#include "engine/edit/file_text.h"
#include "engine/formats/json.h"
#include "engine/formats/scan.h"
#include "engine/syntax/parser.h"
#include "engine/value/unicode.h"

namespace sheaf::cli {
namespace {

using Kind = StatementKind;
using std::string_view;

constexpr string_view kDefaultSheet = "Sheet1";
// The first two sections have no header. Each keeps its first slot free: for the version, and for a late [Sheet1].
constexpr size_t kPreamble = 0;
constexpr size_t kUnheaded = 1;

bool is_table(Kind kind) { return kind == Kind::table || kind == Kind::table_from; }
bool fills_cells(Kind kind) { return kind == Kind::input || kind == Kind::formula || is_table(kind); }
bool is_definition(Kind kind) { return kind == Kind::function || kind == Kind::name; }
bool ends_with_formula(Kind kind) { return kind == Kind::formula || kind == Kind::expect || is_definition(kind); }

bool sets_size(const Statement& statement) {
  return statement.kind == Kind::set &&
         (equal_ignoring_case(statement.subject, "rows") || equal_ignoring_case(statement.subject, "columns"));
}

bool is_preamble(const Statement& statement) {
  return statement.kind == Kind::version || statement.kind == Kind::use || statement.kind == Kind::include ||
         (statement.kind == Kind::set && !sets_size(statement));
}

// Whether it would mean something else in another section.
bool depends_on_section(const Statement& statement) {
  if (!is_definition(statement.kind)) return !is_preamble(statement) && statement.sheet.empty();
  const FormulaPtr body = parse_or_spoil(statement.body);
  return !body->fault.empty() || std::ranges::any_of(body->nodes, [](const SyntaxNode& node) {
    return node.kind == SyntaxKind::reference && node.sheet.begin == node.sheet.end;
  });
}

// Of a table from a file, only the first cell is known.
std::optional<Range> covered(const Statement& statement) {
  if (!fills_cells(statement.kind)) return std::nullopt;
  Size size = statement.kind == Kind::table ? Size{0, 0} : statement.cells.size();
  for (const TableRow& row : statement.rows) {
    if (!row.is_rule) size = {size.rows + 1, std::max(size.columns, int(row.fields.size()))};
  }
  if (size.columns == 0) return std::nullopt;
  return Range::of({0, statement.cells.top, statement.cells.left}, size);
}

std::string key_of(Kind kind, string_view sheet, string_view what = "") {
  return fmt::format("{} {} {}{}", int(kind), sheet.size(), sheet, what);
}

std::string key_of(const Statement& statement, string_view sheet) {
  const Kind kind = statement.kind;
  const string_view subject = statement.subject;
  switch (kind) {
    case Kind::function:
    case Kind::name:
    case Kind::version:
      return key_of(kind, fold_case(statement.sheet), fold_case(subject.substr(subject.rfind('!') + 1)));
    case Kind::set:
      return key_of(kind, sets_size(statement) ? sheet : "", fold_case(subject));
    case Kind::format:
    case Kind::stored:
      return key_of(kind, sheet, range_name(statement.cells));
    case Kind::use:
    case Kind::include:
      return key_of(kind, "", statement.body);
    case Kind::expect:
      return key_of(kind, sheet, statement.text);
    default:
      return "";
  }
}

// The lines before `part`'s own, or with `through` its own too.
string_view take_lines(string_view& text, string_view part, bool through) {
  const auto start = size_t(part.data() - text.data());
  return scan::take(text, (through ? text.find('\n', start + part.size()) : text.substr(0, start).rfind('\n')) + 1);
}

std::string as_lines(string_view text) { return text.empty() ? "" : fmt::format("{}\n", text); }

bool ends_with_blank_line(string_view lines) {
  lines.remove_suffix(1);
  return scan::trim(lines.substr(lines.rfind('\n') + 1)).empty();
}

// Below a formula, an indented line continues it, unless it is blank or starts with # and a space.
std::string set_apart(string_view lines) {
  std::string text;
  while (!lines.empty()) {
    const string_view line = scan::take_line(lines);
    const string_view content = scan::trim(line);
    const bool is_apart = content.empty() || content == "#" || content.starts_with("# ");
    text.append(is_apart ? line : line.substr(line.find_first_not_of(" \t"))) += '\n';
  }
  return text;
}

std::string header_for(string_view sheet) {
  const bool is_plain = sheet.find_first_of("[]\"\n\r") == string_view::npos && scan::trim(sheet) == sheet;
  return fmt::format("[{}]\n", is_plain ? std::string(sheet) : json_string(sheet));
}

}  // namespace

Draft::Draft(string_view text, std::string first_sheet)
    : first_sheet_(std::move(first_sheet)), sections_(2, {"", {Slot()}}) {
  std::vector<Diagnostic> faults;  // none, as the text has loaded
  const Source source{"", text};
  StatementReader reader(source, faults);
  size_t section = kPreamble;
  std::string* title = &sections_[kPreamble].slots[0].gap;  // stays above whatever is added
  while (const std::optional<Statement> statement = reader.next()) {
    if (statement->kind == Kind::section) {
      section = sections_.size();
      sections_.push_back({unquoted_body(*statement)});
    } else if (section == kPreamble && !is_preamble(*statement)) {
      section = kUnheaded;
    }
    Slot slot = slot_for(*statement, sheet_of(section, *statement));
    *(title ? std::exchange(title, nullptr) : &slot.gap) =
        take_lines(text, statement->comment.empty() ? statement->text : statement->comment, false);
    slot.comment = take_lines(text, statement->text, false);
    slot.lines = take_lines(text, statement->text, true);
    exchange(new_place(section), std::move(slot));
  }
  if (title) {
    *title = text;
  } else {
    sections_.push_back({"", {{.gap = std::string(text)}}});
  }
}

std::string Draft::text() const {
  std::string text;
  bool follows_formula = false;
  bool follows_loose_comment = false;  // which must not become a function's help
  for (const Section& section : sections_) {
    for (const Slot& slot : section.slots) {
      text += follows_formula ? set_apart(slot.gap) : slot.gap;
      if (!slot.gap.empty()) follows_loose_comment = !ends_with_blank_line(slot.gap);
      if (slot.lines.empty()) continue;
      if ((follows_loose_comment || slot.wants_blank_line) && !text.empty() && !ends_with_blank_line(text))
        text += '\n';
      text += follows_formula ? set_apart(slot.comment) : slot.comment;
      text.append(slot.lines, follows_formula ? slot.lines.find_first_not_of(" \t") : 0);
      follows_formula = ends_with_formula(slot.kind);
      follows_loose_comment = false;
    }
  }
  return text;
}

std::optional<std::string> Draft::put(const Statement& statement, string_view sheet) {
  if (statement.kind == Kind::section) {
    // The first header, or one for Sheet1, can change what the statements above all headers mean.
    const std::string name = unquoted_body(statement);
    const bool is_safe = headers_ > 0 && !equal_ignoring_case(name, kDefaultSheet);
    add_section(name, as_lines(statement.comment));
    return is_safe ? std::optional(header_for(name)) : std::nullopt;
  }

  Slot added = slot_for(statement, sheet);
  added.comment = as_lines(statement.comment);
  added.lines = as_lines(statement.text);
  std::optional<Place> place;
  bool replaces_file = false;  // whose cells may reach further
  for (const Place old : replaced_by(added)) {
    replaces_file = replaces_file || at(old).kind == Kind::table_from;
    const bool stays = !place && can_stand_in(old.section, statement, sheet);
    // A definition takes its help along.
    const bool takes_comment = stays || (!place && !added.cells);
    if (takes_comment && added.comment.empty()) added.comment = at(old).comment;
    if (stays) {
      place = old;
    } else {
      take_out(old, takes_comment);
    }
  }
  if (!place) place = place_for(statement, sheet);
  // Above all headers, Sheet1 exists only as long as some cell there does not name it.
  if (place->section == kUnheaded && added.cells && added.sheet == fold_case(kDefaultSheet)) {
    added.lines.erase(size_t(statement.subject.data() - statement.text.data()), statement.subject.rfind('!') + 1);
    added.names_sheet = false;
  }

  const std::string lines = added.comment + as_lines(statement.text);
  added.gap = at(*place).gap;
  if (added.lines != at(*place).lines || added.comment != at(*place).comment) write(*place, std::move(added));
  return !replaces_file && applies_alone(*place, sheet) ? std::optional(lines) : std::nullopt;
}

void Draft::clear_under(const Statement& fill, string_view sheet) {
  for (const Place old : replaced_by(slot_for(fill, sheet))) take_out(old, false);
}

void Draft::go_back_to(size_t version) {
  for (; overwritten_.size() > version; overwritten_.pop_back()) {
    exchange(overwritten_.back().first, std::move(overwritten_.back().second));
  }
}

Draft::Slot Draft::slot_for(const Statement& statement, string_view section_sheet) {
  const std::string sheet = fold_case(statement.sheet.empty() ? section_sheet : statement.sheet);
  return {.kind = statement.kind,
          .names_sheet = !statement.sheet.empty(),
          .sheet = sheet,
          .key = key_of(statement, sheet),
          .cells = covered(statement)};
}

string_view Draft::sheet_of(size_t section, const Statement& statement) const {
  if (section > kUnheaded) return sections_[section].sheet;
  return fills_cells(statement.kind) || sets_size(statement) ? kDefaultSheet : first_sheet_;
}

std::optional<Draft::Place> Draft::last_with(const std::string& key) const {
  const auto next = keys_.upper_bound({key, {SIZE_MAX}});
  if (next == keys_.begin() || std::prev(next)->first != key) return std::nullopt;
  return std::prev(next)->second;
}

std::vector<Draft::Place> Draft::overlapping(const Slot& slot) const {
  std::vector<Place> places;
  if (const auto index = cells_.find(slot.sheet); slot.cells && index != cells_.end()) {
    index->second.for_each_overlapping(*slot.cells, [&](Place place) { places.push_back(place); });
  }
  std::ranges::sort(places);
  return places;
}

// In the order of the text.
std::vector<Draft::Place> Draft::replaced_by(const Slot& added) const {
  std::vector<Place> places = overlapping(added);
  std::erase_if(places, [&](Place place) {
    const Slot& old = at(place);
    const bool has_unknown_size =
        old.kind == Kind::table_from || (is_table(old.kind) && added.kind == Kind::table_from);
    return has_unknown_size ? !is_table(added.kind) || added.cells->corner() != old.cells->corner()
                            : !added.cells->contains(*old.cells);
  });
  for (auto same = keys_.lower_bound({added.key, {}}); same != keys_.end() && same->first == added.key; ++same) {
    places.push_back(same->second);
  }
  return places;
}

bool Draft::can_stand_in(size_t section, const Statement& statement, string_view sheet) const {
  return equal_ignoring_case(sheet_of(section, statement), sheet) || !depends_on_section(statement);
}

bool Draft::applies_alone(Place place, string_view sheet) const {
  const Slot& slot = at(place);
  switch (slot.kind) {
    case Kind::input:
    case Kind::formula:
      if (slot.cells->is_cell()) return true;
      [[fallthrough]];
    case Kind::table:
      return overlapping(slot).size() == 1 && !last_with(key_of(Kind::table_from, slot.sheet));
    case Kind::function:
    case Kind::name:
      // Its body belongs to the sheet of its section, but above all headers to the one that it names.
      return place.section > kUnheaded ? equal_ignoring_case(sections_[place.section].sheet, sheet)
                                       : !slot.names_sheet && equal_ignoring_case(first_sheet_, sheet);
    case Kind::format:
      return last_with(key_of(Kind::format, slot.sheet)) == place;  // the later line wins
    default:
      return slot.kind == Kind::expect || slot.kind == Kind::stored;
  }
}

Draft::Place Draft::new_place(size_t section) {
  sections_[section].slots.emplace_back();
  return {section, sections_[section].slots.size() - 1};
}

// For a statement that replaces none.
Draft::Place Draft::place_for(const Statement& statement, string_view sheet) {
  if (is_preamble(statement)) {
    const auto has_statement = [&](size_t section) {
      return std::ranges::any_of(sections_[section].slots, [](const Slot& slot) { return !slot.lines.empty(); });
    };
    if (!has_statement(kPreamble) && (headers_ > 0 || has_statement(kUnheaded))) {
      Slot first = at({kUnheaded});
      first.gap = "\n";
      write({kUnheaded}, std::move(first));
    }
    return statement.kind == Kind::version ? Place{kPreamble} : new_place(kPreamble);
  }
  if (const std::optional<Place> header = last_with(key_of(Kind::section, fold_case(sheet)))) {
    return new_place(header->section);
  }
  return new_place(equal_ignoring_case(sheet, kDefaultSheet) ? kUnheaded : add_section(sheet));
}

size_t Draft::add_section(string_view sheet, std::string comment) {
  const auto header = [](string_view name) -> Slot {
    return {.lines = header_for(name), .wants_blank_line = true, .kind = Kind::section, .sheet = fold_case(name)};
  };
  // What was said of an empty Sheet1 would otherwise come to mean the new sheet.
  if (headers_ == 0 && equal_ignoring_case(first_sheet_, kDefaultSheet) && leans_on_empty_sheet()) {
    write({kUnheaded}, header(kDefaultSheet));
  }
  sections_.push_back({std::string(sheet)});
  Slot slot = header(sheet);
  slot.comment = std::move(comment);
  write(new_place(sections_.size() - 1), std::move(slot));
  return sections_.size() - 1;
}

bool Draft::leans_on_empty_sheet() const {
  bool leans = false;
  for (const Slot& slot : sections_[kUnheaded].slots) {
    if (slot.cells && !slot.names_sheet) return false;
    if (leans || slot.lines.empty()) continue;
    const Statement statement = parse_statements({"", slot.lines})[0];
    leans = statement.kind == Kind::function ? depends_on_section(statement) : !is_preamble(statement);
  }
  return leans;
}

void Draft::take_out(Place place, bool with_comment) {
  write(place, {.gap = at(place).gap + (with_comment ? "" : at(place).comment)});
}

void Draft::write(Place place, Slot slot) { overwritten_.emplace_back(place, exchange(place, std::move(slot))); }

// Keeps the indexes true. Some kinds are also listed by sheet alone, so that the last of them can be found.
Draft::Slot Draft::exchange(Place place, Slot slot) {
  const auto keys = [](const Slot& of) {
    std::vector<std::string> all;
    if (!of.key.empty()) all.push_back(of.key);
    if (of.kind == Kind::section || of.kind == Kind::format || of.kind == Kind::table_from) {
      all.push_back(key_of(of.kind, of.sheet));
    }
    return all;
  };
  Slot& held = sections_[place.section].slots[place.slot];
  for (std::string& key : keys(held)) keys_.erase({std::move(key), place});
  for (std::string& key : keys(slot)) keys_.emplace(std::move(key), place);
  cell_entries_.erase(place);
  if (slot.cells) cell_entries_.emplace(place, cells_[slot.sheet].insert(*slot.cells, place));
  headers_ += size_t{slot.kind == Kind::section} - size_t{held.kind == Kind::section};
  return std::exchange(held, std::move(slot));
}

}  // namespace sheaf::cli
