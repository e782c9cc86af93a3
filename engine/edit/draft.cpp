#include "engine/edit/draft.h"

#include <fmt/format.h>

#include "engine/edit/cell_text.h"
#include "engine/edit/file_text.h"
#include "engine/formats/scan.h"
#include "engine/formats/sheet/pasted_table.h"
#include "engine/syntax/parser.h"
#include "engine/value/assert.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using Kind = StatementKind;
using std::string_view;

constexpr string_view kDefaultSheet = "Sheet1";

bool is_definition(Kind kind) { return kind == Kind::function || kind == Kind::name; }
bool ends_with_formula(Kind kind) { return kind == Kind::formula || kind == Kind::expect || is_definition(kind); }

bool is_preamble(const Statement& statement) {
  return statement.kind == Kind::version || statement.kind == Kind::use || statement.kind == Kind::include ||
         (statement.kind == Kind::set && !is_sheet_setting(statement));
}

// Whether it would mean something else in another section.
bool depends_on_section(const Statement& statement) {
  if (!is_definition(statement.kind)) return !is_preamble(statement) && statement.sheet.empty();
  const FormulaPtr body = parse_or_spoil(statement.body);
  return !body->fault.empty() || std::ranges::any_of(body->nodes, [](const SyntaxNode& node) {
    return node.kind == SyntaxKind::reference && node.sheet.begin == node.sheet.end;
  });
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
      return key_of(kind, is_sheet_setting(statement) ? sheet : "", fold_case(subject));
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

std::string as_lines(string_view text) { return text.empty() ? "" : std::string(text) + '\n'; }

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

}  // namespace

void Draft::prepare(const Document& document) {
  document_ = &document;
  first_sheet_ = document.workbook.sheet_name(document.workbook.find_sheet(kDefaultSheet).value_or(0));
  if (!unread_) return;
  read(*unread_);
  unread_.reset();
}

void Draft::read(string_view text) {
  sections_.clear();
  sections_.resize(2);
  keys_.clear();
  headers_ = 0;
  new_place(kPreamble);
  new_place(kUnheaded);
  std::vector<Diagnostic> faults;  // they were reported when the text was loaded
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
    sections_.emplace_back();
    exchange(new_place(sections_.size() - 1), {.gap = std::string(text)});
  }
}

std::string Draft::text() const {
  if (unread_) return *unread_;
  const std::map<Place, std::string> tables = tables_with_new_fields();
  std::string text;
  bool follows_formula = false;
  bool follows_pasted = false;
  bool follows_loose_comment = false;  // which must not become a function's help
  for (size_t section = 0; section < sections_.size(); ++section) {
    for (size_t index = 0; index < sections_[section].slots.size(); ++index) {
      const Slot& slot = at({section, index});
      text += follows_formula ? set_apart(slot.gap) : slot.gap;
      if (!slot.gap.empty()) follows_loose_comment = !ends_with_blank_line(slot.gap);
      const auto changed = tables.find({section, index});
      const std::string& lines = changed == tables.end() ? slot.lines : changed->second;
      if (lines.empty()) continue;
      const bool may_be_row = std::exchange(follows_pasted, slot.is_pasted) && slot.gap.empty() &&
                              (slot.comment + lines).find('\t') != std::string::npos;
      if ((follows_loose_comment || slot.wants_blank_line || may_be_row) && !text.empty() &&
          !ends_with_blank_line(text))
        text += '\n';
      text += follows_formula ? set_apart(slot.comment) : slot.comment;
      text.append(lines, follows_formula ? lines.find_first_not_of(" \t") : 0);
      follows_formula = ends_with_formula(slot.kind);
      follows_loose_comment = false;
    }
  }
  return text;
}

std::optional<std::string> Draft::put(const Statement& statement, string_view sheet) {
  SHEAF_ASSERT(!unread_);
  if (statement.kind == Kind::section) return put_header(statement);
  if (fills_cells(statement.kind)) return put_cells(statement, sheet) ? std::optional("") : std::nullopt;

  const bool replaces = !replaced_by(slot_for(statement, sheet)).empty();
  const Place where = place(statement, sheet);
  const Slot& slot = at(where);
  switch (statement.kind) {
    case Kind::function:
    case Kind::name: {
      // Its body belongs to the sheet of its section, but above all headers to the one that it names.
      const bool means_same = where.section > kUnheaded ? equal_ignoring_case(sections_[where.section].sheet, sheet)
                                                        : !slot.names_sheet && equal_ignoring_case(first_sheet_, sheet);
      if (!means_same) return std::nullopt;
      return statement.comment.empty() && !slot.comment.empty() ? slot.comment + slot.lines : "";
    }
    case Kind::use: {
      // Which of two libraries defines a name depends on them all, and a file that is read again may have lost some.
      if (replaces || has_any(Kind::include)) return std::nullopt;
      std::string others;
      const std::string start = key_of(Kind::use, "");
      for (auto use = keys_.lower_bound({start, {}}); use != keys_.end() && use->first.starts_with(start); ++use) {
        others += at(use->second).lines;
      }
      return others == slot.lines ? "" : others;
    }
    default:
      return "";
  }
}

// The first header, or one for Sheet1, can change what the statements above all headers mean.
std::optional<std::string> Draft::put_header(const Statement& header) {
  const std::string name = unquoted_body(header);
  const bool keeps_first_sheet = headers_ > 0 || has_any(Kind::include) || holds_first_sheet_open();
  add_section(name, as_lines(header.comment));
  if (equal_ignoring_case(name, kDefaultSheet) || (!keeps_first_sheet && headers_ == 1)) return std::nullopt;
  return "";
}

// Takes the place of the first statement that it replaces, if it can stand there.
Draft::Place Draft::place(const Statement& statement, string_view sheet) {
  Slot added = slot_for(statement, sheet);
  added.comment = as_lines(statement.comment);
  added.lines = as_lines(statement.text);
  std::optional<Place> place;
  for (const Place old : replaced_by(added)) {
    const bool stays = !place && can_stand_in(old, added, statement, sheet);
    // A definition takes its help along.
    const bool takes_comment = stays || (!place && !added.cells);
    if (takes_comment && added.comment.empty()) added.comment = at(old).comment;
    if (stays) {
      place = old;
    } else {
      take_out(old, takes_comment);
    }
  }
  if (!place) place = place_for(statement, added, sheet);

  const auto subject = size_t(statement.subject.data() - statement.text.data());
  if (place->section == kUnheaded && added.cells && added.sheet == fold_case(kDefaultSheet)) {
    // Above all headers, Sheet1 exists only as long as some cell there does not name it.
    added.lines.erase(subject, statement.subject.rfind('!') + 1);
    added.names_sheet = false;
  } else if ((added.cells || added.kind == Kind::format) && !added.names_sheet &&
             !equal_ignoring_case(sheet_of(place->section, statement), sheet)) {
    added.lines.insert(subject, quote_sheet(sheet) + '!');
    added.names_sheet = true;
  }
  added.gap = at(*place).gap;
  if (added.lines != at(*place).lines || added.comment != at(*place).comment) write(*place, std::move(added));
  return *place;
}

void Draft::drop_stored(Position cell, string_view sheet) {
  const std::optional<Place> place =
      last_with(key_of(Kind::stored, fold_case(sheet), cell_name(cell.row, cell.column)));
  if (place) take_out(*place, false);
}

void Draft::lapse_stored(Position cell, string_view sheet) {
  const std::string name = cell_name(cell.row, cell.column);
  const std::optional<Place> place = last_with(key_of(Kind::stored, fold_case(sheet), name));
  if (!place) return;
  Slot slot = at(*place);
  slot.lines = fmt::format("stored {}{}: #N/A\n", slot.names_sheet ? quote_sheet(sheet) + '!' : "", name);
  write(*place, std::move(slot));
}

void Draft::keep_first_sheet() {
  if (headers_ > 0 || has_any(Kind::include) || holds_first_sheet_open()) return;
  write({kUnheaded}, {.gap = at({kUnheaded}).gap,
                      .lines = header_for(kDefaultSheet),
                      .wants_blank_line = true,
                      .kind = Kind::section,
                      .sheet = fold_case(kDefaultSheet)});
}

bool Draft::has_any(Kind kind) const {
  const std::string start = fmt::format("{} ", int(kind));
  const auto first = keys_.lower_bound({start, {}});
  return first != keys_.end() && first->first.starts_with(start);
}

Draft::Log Draft::revert(Log log) {
  Log opposite;
  opposite.reserve(log.size());
  for (; !log.empty(); log.pop_back()) {
    opposite.emplace_back(log.back().first, exchange(log.back().first, std::move(log.back().second)));
  }
  return opposite;
}

Draft::Slot Draft::slot_for(const Statement& statement, string_view section_sheet) {
  std::string sheet = fold_case(statement.sheet.empty() ? section_sheet : statement.sheet);
  std::string key = key_of(statement, sheet);
  return {.kind = statement.kind,
          .names_sheet = !statement.sheet.empty(),
          .is_pasted = is_pasted(statement),
          .sheet = std::move(sheet),
          .key = std::move(key),
          .cells = covered(statement, 0)};
}

string_view Draft::sheet_of(size_t section, const Statement& statement) const {
  if (section > kUnheaded) return sections_[section].sheet;
  return fills_cells(statement.kind) || is_sheet_setting(statement) ? kDefaultSheet : first_sheet_;
}

std::optional<Draft::Place> Draft::last_with(const std::string& key) const {
  const auto next = keys_.upper_bound({key, {SIZE_MAX}});
  if (next == keys_.begin() || std::prev(next)->first != key) return std::nullopt;
  return std::prev(next)->second;
}

// In the order of the text.
std::vector<Draft::Place> Draft::overlapping(const Range& cells, const std::string& folded_sheet) const {
  std::vector<Place> places;
  if (const auto index = cells_.find(folded_sheet); index != cells_.end()) {
    index->second.for_each_overlapping(cells, [&](Place place) { places.push_back(place); });
  }
  std::ranges::sort(places);
  return places;
}

// A table from a file stands in the index for its first cell alone.
std::vector<Draft::Place> Draft::replaced_by(const Slot& added) const {
  std::vector<Place> places = added.cells ? overlapping(*added.cells, added.sheet) : std::vector<Place>();
  std::erase_if(places, [&](Place place) {
    const Slot& old = at(place);
    if (added.kind == Kind::table_from) return !is_table(old.kind) || added.cells->corner() != old.cells->corner();
    return old.kind == Kind::table_from || !added.cells->contains(*old.cells);
  });
  for (auto same = keys_.lower_bound({added.key, {}}); same != keys_.end() && same->first == added.key; ++same) {
    places.push_back(same->second);
  }
  return places;
}

bool Draft::can_stand_in(Place place, const Slot& added, const Statement& statement, string_view sheet) const {
  if (added.kind == Kind::format) return last_with(key_of(Kind::format, added.sheet)) == place;  // the later line wins
  return added.cells || equal_ignoring_case(sheet_of(place.section, statement), sheet) ||
         !depends_on_section(statement);
}

bool Draft::holds_first_sheet_open() const {
  return std::ranges::any_of(sections_[kUnheaded].slots,
                             [](const Slot& slot) { return slot.cells && !slot.names_sheet; });
}

Draft::Place Draft::new_place(size_t section) {
  sections_[section].entries.resize(sections_[section].slots.size() + 1);
  sections_[section].slots.emplace_back();
  return {section, sections_[section].slots.size() - 1};
}

// For a statement that replaces none.
Draft::Place Draft::place_for(const Statement& statement, const Slot& added, string_view sheet) {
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
  const std::optional<Place> header = last_with(key_of(Kind::section, fold_case(sheet)));
  size_t section = header                                      ? header->section
                   : equal_ignoring_case(sheet, kDefaultSheet) ? kUnheaded
                                                               : add_section(sheet);
  if (added.kind == Kind::format) {
    section = std::max(section, last_with(key_of(Kind::format, added.sheet)).value_or(Place()).section);
  }
  return new_place(section);
}

size_t Draft::add_section(string_view sheet, std::string comment) {
  // What was said of an empty Sheet1 would otherwise come to mean the new sheet.
  const auto leans_on_section = [](const Slot& slot) {
    if (slot.lines.empty()) return false;
    const Statement statement = parse_statements({"", slot.lines})[0];
    return statement.kind == Kind::function ? depends_on_section(statement) : !is_preamble(statement);
  };
  if (headers_ == 0 && std::ranges::any_of(sections_[kUnheaded].slots, leans_on_section)) keep_first_sheet();
  sections_.push_back({std::string(sheet)});
  write(new_place(sections_.size() - 1), {.comment = std::move(comment),
                                          .lines = header_for(sheet),
                                          .wants_blank_line = true,
                                          .kind = Kind::section,
                                          .sheet = fold_case(sheet)});
  return sections_.size() - 1;
}

void Draft::take_out(Place place, bool with_comment) {
  write(place, {.gap = at(place).gap + (with_comment ? "" : at(place).comment)});
}

void Draft::write(Place place, Slot slot) {
  log_.emplace_back(place, Slot());
  log_.back().second = exchange(place, std::move(slot));
}

// Keeps the indexes true. Headers and formats are also listed by sheet alone, so that the last of them can be found.
Draft::Slot Draft::exchange(Place place, Slot slot) {
  const auto keys = [](const Slot& of) {
    std::vector<std::string> all;
    if (!of.key.empty()) all.push_back(of.key);
    if (of.kind == Kind::section || of.kind == Kind::format) all.push_back(key_of(of.kind, of.sheet));
    return all;
  };
  Section& section = sections_[place.section];
  Slot& held = section.slots[place.slot];
  for (std::string& key : keys(held)) keys_.erase({std::move(key), place});
  for (std::string& key : keys(slot)) keys_.emplace(std::move(key), place);
  section.entries[place.slot] =
      slot.cells ? cells_[slot.sheet].insert(*slot.cells, place) : RectangleIndex<Place>::Entry();
  headers_ += size_t{slot.kind == Kind::section} - size_t{held.kind == Kind::section};
  return std::exchange(held, std::move(slot));
}

}  // namespace sheaf
