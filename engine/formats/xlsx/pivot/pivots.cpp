#include "engine/formats/xlsx/pivot/pivots.h"

#include <fmt/format.h>

#include <deque>

#include "engine/formats/comparison.h"
#include "engine/formats/xlsx/pivot/clauses.h"
#include "engine/syntax/parser.h"
#include "engine/value/key_set.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr size_t kMaxPivots = 1000;

struct Pivot {
  std::string part;
  PivotDefinition definition;
  const PivotCache* cache = nullptr;
  Range area;             // where the file says that it is, or else where it is taken to be
  std::vector<int> tops;  // the rows in which it may start, the likeliest first
  std::optional<Range> source;
  std::optional<Clauses> clauses;
  std::string refusal;
};

// How far a reading is from what the file shows. Less is better.
struct Misfit {
  bool has_other_size = false;
  int64_t differences = 0;  // among the stored results that depend on the table

  auto operator<=>(const Misfit&) const = default;
};

}  // namespace

class Pivots::Reader {
 public:
  Reader(Book& book, const std::map<int, std::string>& sheet_parts)
      : book_(book), workbook_(book.workbook()), sheet_parts_(sheet_parts) {
    for (const auto& [sheet, part] : sheet_parts)
      for (const auto& [id, relation] : relations_of(book.archive, part))
        if (relation.type == "pivotTable") read(sheet, relation.part);
    if (pivots_.empty()) return;
    for (const Value& text : book.shared_texts) texts_.insert(text.text());
    for (Pivot& pivot : pivots_) enter_likeliest(pivot);
  }

  void choose_readings() {
    for (Pivot& pivot : pivots_)
      if (pivot.refusal.empty()) choose_reading(pivot);
  }

  std::vector<PivotPlace> finish() {
    std::vector<PivotPlace> places;
    for (Pivot& pivot : pivots_) {
      if (pivot.refusal.empty()) check_size(pivot);
      if (!pivot.refusal.empty())
        book_.notice(fmt::format("{} cannot be reproduced: {}", describe(pivot), pivot.refusal));
      places.push_back({pivot.part, pivot.area.corner(), size_of(pivot.area.corner())});
    }
    return places;
  }

 private:
  std::string describe(const Pivot& pivot) const {
    return "the pivot table at " + workbook_.address(Range::of(pivot.area.corner()));
  }

  bool is_filled(Cell cell) const { return workbook_.formula(cell) || !workbook_.input(cell).is_blank(); }

  void read(int sheet, const std::string& part) {
    if (!book_.archive.contains(part)) return;
    check_count(++count_, kMaxPivots, "pivot tables");
    Pivot pivot{part, read_definition(book_.archive, part)};
    const PivotDefinition& table = pivot.definition;
    const auto area = range_of(table.location, sheet);
    if (!area) throw Damage(fmt::format("the file is damaged: its pivot table {} has no place", part));
    pivot.area = *area;
    if (table.rows.empty() && table.columns.empty() && table.values.empty()) return;
    if (!book_.is_from_google && (is_filled(area->corner()) || is_filled({sheet, area->bottom, area->left}) ||
                                  is_filled({sheet, area->bottom, area->right}))) {
      book_.loading.leave_out("pivot tables (their last values are written)");
      return book_.notice(describe(pivot) + " is read as the values that the file stores, so it does not follow edits");
    }
    std::string cache;
    for (const auto& [id, relation] : relations_of(book_.archive, part))
      if (relation.type == "pivotCacheDefinition" && book_.archive.contains(relation.part)) cache = relation.part;
    const auto [found, is_new] = caches_.try_emplace(cache);
    if (is_new && !cache.empty()) found->second = read_cache(book_.archive, cache);
    pivot.cache = &found->second;
    pivot.tops = possible_tops(pivot);
    pivot.area = Range::of({sheet, pivot.tops[0], area->left}, area->size());
    if (is_filled(pivot.area.corner()))
      return book_.notice(describe(pivot) + " is left out, because that cell holds something else");
    pivots_.push_back(std::move(pivot));
  }

  // The file leaves room above a table for its page fields, which take no cells in Sheets. So a table near the top may
  // start higher than the file says: where the sheet lists all its rows, and no cell.
  std::vector<int> possible_tops(const Pivot& pivot) {
    const Range& area = pivot.area;
    if (pivot.definition.pages.empty() || area.top != int(pivot.definition.pages.size()) + 1) return {area.top};
    std::set<int> listed, blocked;
    int row = -1;
    read_xml(book_.archive, sheet_parts_.at(area.sheet), [&](string_view name, const Attributes& attributes) {
      if (name == "row") row = std::clamp(attributes.integer("r", row + 2), 1, kMaxRows) - 1;
      if (row > area.bottom) return;
      if (name == "row") listed.insert(row);
      const auto cell = name == "c" ? range_of(attributes["r"], area.sheet) : std::nullopt;
      if (cell && cell->left >= area.left && cell->left <= area.right) blocked.insert(row);
    });
    std::vector<int> tops;
    for (int top = 0; top <= area.top; ++top) {
      const int end = top + area.rows();
      if (std::distance(listed.lower_bound(top), listed.lower_bound(end)) == area.rows() &&
          blocked.lower_bound(top) == blocked.lower_bound(end))
        tops.push_back(top);
    }
    return tops.empty() ? std::vector{area.top} : tops;
  }

  // Google writes a space into a blank header of the source, and a number after it for each further one.
  void restore_blank_headers(const Range& source, const PivotCache& cache) {
    for (int column = 0; column < std::min(source.columns(), int(cache.fields.size())); ++column) {
      const std::string& name = cache.fields[column].name;
      const bool is_made_up = name.starts_with(' ') && name.find_first_not_of("0123456789", 1) == std::string::npos;
      if (is_made_up && identical(workbook_.input(source.at(0, column)), name))
        workbook_.set_value(source.at(0, column), {});
    }
  }

  void enter_likeliest(Pivot& pivot) {
    const PivotCache& cache = *pivot.cache;
    std::string source = "#REF!";
    const auto sheet = cache.sheet.empty() ? pivot.area.sheet : workbook_.find_sheet(cache.sheet);
    if (const NamedRange* name = cache.name.empty() ? nullptr : workbook_.find_name(cache.name, pivot.area.sheet)) {
      source = name->name + (name->is_table ? "[#ALL]" : "");
      pivot.source = workbook_.evaluate_range(parse_or_spoil(source), pivot.area.sheet);
    } else if (sheet) {
      pivot.source = range_of(cache.range, *sheet);
      if (pivot.source)
        source = *sheet == pivot.area.sheet ? range_name(*pivot.source) : workbook_.address(*pivot.source);
    }
    if (pivot.source) restore_blank_headers(*pivot.source, cache);
    const Clauses& clauses = pivot.clauses.emplace(book_, pivot.definition, cache, texts_, source, pivot.source);
    pivot.refusal = pivot.source ? clauses.refusal() : "its source is no range of this workbook";
    enter(pivot, pivot.area.top,
          pivot.refusal.empty() ? clauses.formula({}) : clauses.failure(pivot.area.size(), pivot.refusal));
  }

  void enter(Pivot& pivot, int top, const std::string& formula) {
    if (top != pivot.area.top) workbook_.set_value(pivot.area.corner(), {});
    pivot.area = Range::of({pivot.area.sheet, top, pivot.area.left}, pivot.area.size());
    workbook_.set_formula(Range::of(pivot.area.corner()), parse_or_spoil(formula, {{top, pivot.area.left}}));
  }

  Size size_of(Cell anchor) { return workbook_.spill_at(anchor).value_or(Range::of(anchor)).size(); }

  // Without values, the file gives a table a column more than it fills.
  bool has_stated_size(const Pivot& pivot) {
    const Size size = size_of(pivot.area.corner());
    const int spare = pivot.area.columns() - size.columns;
    return size.rows == pivot.area.rows() && (spare == 0 || (spare == 1 && pivot.definition.values.empty()));
  }

  // The stored results that depend on the table's cells, and not on the clock or on chance.
  std::vector<SavedResult> witnesses(const Pivot& pivot) {
    Range cells = pivot.area;
    cells.top = pivot.tops.front();
    cells.bottom = pivot.tops.back() + pivot.area.rows() - 1;
    cells = cells.joined(Range::of(pivot.area.corner(), size_of(pivot.area.corner())));
    const CellSet readers = downstream(workbook_, {cells}, false);
    std::vector<Range> changing;
    for (const FormulaRun& run : volatile_runs(workbook_)) changing.push_back(run.cells);
    const CellSet unsteady = downstream(workbook_, std::move(changing), true);
    std::vector<SavedResult> found;
    for (const SavedResult& result : book_.loading.document.saved_results)
      if (readers.contains(result.cell) && !unsteady.contains(result.cell)) found.push_back(result);
    return found;
  }

  Misfit misfit(const Pivot& pivot, const std::vector<SavedResult>& results) {
    return {!has_stated_size(pivot), std::ranges::count_if(results, [&](const SavedResult& result) {
              return !agrees(workbook_.value(result.cell), result.value);
            })};
  }

  std::vector<TableFilter> slicers_of(const Pivot& pivot) {
    std::vector<TableFilter> filters;
    const auto part = sheet_parts_.find(pivot.source->sheet);
    if (part == sheet_parts_.end()) return filters;
    for (const auto& [id, relation] : relations_of(book_.archive, part->second))
      if (relation.type == "table") filters.push_back(read_table_filter(book_.archive, relation.part));
    return filters;
  }

  void choose_reading(Pivot& pivot) {
    const bool has_slicer = std::ranges::any_of(
        book_.archive.names(), [](const std::string& name) { return name.find("slicer") != std::string::npos; });
    const std::vector<PivotReading> readings = pivot.clauses->readings(slicers_of(pivot), has_slicer);
    if (readings.size() == 1 && pivot.tops.size() == 1) return;
    const std::vector<SavedResult> results = witnesses(pivot);
    std::optional<std::tuple<Misfit, int, std::string>> best;
    for (const PivotReading& reading : readings) {
      const std::string formula = pivot.clauses->formula(reading);
      for (const int top : pivot.tops) {
        poll_loading(workbook_);
        if (top != pivot.area.top && workbook_.formula({pivot.area.sheet, top, pivot.area.left})) continue;
        enter(pivot, top, formula);
        const Misfit found = misfit(pivot, results);
        if (found == Misfit()) return;
        if (!best || found < std::get<Misfit>(*best)) best = {found, top, formula};
      }
    }
    enter(pivot, std::get<int>(*best), std::get<std::string>(*best));
  }

  // Whether the source has as many keys as the file lists for it. One that reads the clock may not have.
  bool has_listed_keys(const Pivot& pivot) {
    const Range& source = *pivot.source;
    const int rows = std::min(source.rows(), workbook_.used_size(source.sheet).rows - source.top + 1);
    for (const std::vector<int>* fields : {&pivot.definition.rows, &pivot.definition.columns}) {
      for (const int field : *fields) {
        const int column = pivot.clauses->column_of(field);
        KeySet keys;
        for (int row = 1; row < rows && column < source.columns(); ++row) {
          const Value cell = workbook_.value(source.at(row, column));
          keys.add(cell.is_text() && cell.text().empty() ? Value() : cell);
        }
        if (size_t(keys.size()) != pivot.cache->fields[column].items.size()) return false;
      }
    }
    return true;
  }

  void check_size(Pivot& pivot) {
    const Cell anchor = pivot.area.corner();
    if (has_stated_size(pivot) || workbook_.value(anchor).is_error()) return;
    const Size size = size_of(anchor);
    const std::string sizes =
        fmt::format("the file's definition gives {} rows by {} columns, where the table had {} by {}", size.rows,
                    size.columns, pivot.area.rows(), pivot.area.columns());
    const std::vector<SavedResult> results = witnesses(pivot);
    if (!has_listed_keys(pivot) || (!results.empty() && misfit(pivot, results).differences == 0))
      return book_.notice(fmt::format("{} may differ from Sheets: {}", describe(pivot), sizes));
    pivot.refusal = sizes + ", so the export has lost a condition or a group";
    enter(pivot, anchor.row, pivot.clauses->failure(pivot.area.size(), pivot.refusal));
  }

  Book& book_;
  Workbook& workbook_;
  const std::map<int, std::string> sheet_parts_;
  size_t count_ = 0;
  std::map<std::string, PivotCache> caches_;  // by part
  std::deque<Pivot> pivots_;
  Texts texts_;
};

Pivots::Pivots(Book& book, const std::map<int, std::string>& sheet_parts)
    : reader_(std::make_unique<Reader>(book, sheet_parts)) {}
Pivots::~Pivots() = default;

void Pivots::choose_readings() { reader_->choose_readings(); }
std::vector<PivotPlace> Pivots::finish() { return reader_->finish(); }

}  // namespace sheaf::xlsx
