#include "engine/grid/dependencies.h"

namespace sheaf {
namespace {

// The lowest and highest index that one axis of a reference reaches from the places `first` to `last`.
std::pair<int, int> reach(Coordinate a, Coordinate b, int first, int last, int limit) {
  if (a.is_open() && b.is_open()) return {0, limit - 1};
  if (a.is_open()) std::swap(a, b);
  const int low = std::min(a.from(first), b.is_open() ? limit : b.from(first));
  const int high = b.is_open() ? limit : std::max(a.from(last), b.from(last));
  return {std::max(low, 0), std::min(high, limit - 1)};
}

// The rows of a run at which a reference overlaps the changed rows: one end is not below them, and one not above.
Rows reading_rows(const Reference& reference, Rows run, Rows changed) {
  if (reference.row1.is_open() && reference.row2.is_open()) return run;
  Rows rows{kMaxRows, -1};
  for (const Coordinate end : {reference.row1, reference.row2}) {
    if (end.is_relative()) {
      rows = {std::min(rows.first, changed.first - end.value), std::max(rows.last, changed.last - end.value)};
      continue;
    }
    if (end.is_open() || end.value >= changed.first) rows.first = 0;
    if (!end.is_open() && end.value <= changed.last) rows.last = kMaxRows;
  }
  return {std::max(rows.first, run.first), std::min(rows.last, run.last)};
}

}  // namespace

std::optional<Range> covered_by(const SheetReference& target, const Range& cells) {
  const Reference& reference = target.reference;
  const auto [top, bottom] = reach(reference.row1, reference.row2, cells.top, cells.bottom, kMaxRows);
  const auto [left, right] = reach(reference.column1, reference.column2, cells.left, cells.right, kMaxColumns);
  if (top > bottom || left > right) return std::nullopt;
  return Range{target.sheet, top, left, bottom, right};
}

void Dependencies::set_dynamic(Cell cell, const std::vector<Range>& ranges) {
  if (ranges.empty() && (dynamic_.empty() || !dynamic_.contains(cell))) return;
  dynamic_unindexed_.emplace_back(cell, Range{});
  for (const Range& range : ranges) {
    dynamic_unindexed_.emplace_back(cell, range);
    const auto [entry, is_new] = dynamic_bounds_.try_emplace(range.sheet, range);
    if (is_new || !entry->second.contains(range)) ++dynamic_version_;
    entry->second = entry->second.joined(range);
  }
}

void Dependencies::add_missing_edges() {
  while (!grid_.unindexed.runs().empty()) {
    Run& run = *grid_.unindexed.runs().back();
    add_edges(run);
    grid_.unindexed.remove(run);
  }
  const auto starts_cell = [](const auto& entry) { return entry.second.sheet == kNoSheet; };
  for (auto next = dynamic_unindexed_.begin(); next != dynamic_unindexed_.end();) {
    const Cell cell = next->first;
    const auto first = next + 1;
    next = std::find_if(first, dynamic_unindexed_.end(), starts_cell);
    auto& edges = dynamic_[cell];
    const auto is_same = [](const auto& entry, const auto& edge) { return entry.second == edge.range(); };
    if (!std::equal(first, next, edges.begin(), edges.end(), is_same)) {
      edges.clear();
      for (auto entry = first; entry != next; ++entry)
        edges.push_back(grid_.readers.insert(entry->second, {.cell = cell}));
    }
    if (edges.empty()) dynamic_.erase(cell);
  }
  dynamic_unindexed_.clear();
}

std::vector<Range> Dependencies::dynamic(Cell cell) {
  add_missing_edges();
  std::vector<Range> ranges;
  if (const auto found = dynamic_.find(cell); found != dynamic_.end()) {
    for (const auto& edge : found->second) ranges.push_back(edge.range());
  }
  return ranges;
}

void Dependencies::add_edges(Run& run) {
  for (const SheetReference& target : run.uses().references) {
    if (const std::optional<Range> range = covered_by(target, run.cells)) {
      run.edges.push_back(grid_.readers.insert(*range, {&run, target.reference}));
    }
  }
}

const std::vector<const Reader*>& Dependencies::readers_of(const Range& range) {
  constexpr size_t kMostAnswers = 1 << 12;
  constexpr size_t kMostReadersKept = 1 << 18;
  if (std::exchange(answers_version_, grid_.readers.version()) != grid_.readers.version() ||
      answers_.size() > kMostAnswers || answers_size_ > kMostReadersKept) {
    answers_.erase(answers_.begin(), answers_.end());
    answers_size_ = 0;
  }
  const auto [answer, is_new] = answers_.try_emplace(range);
  std::vector<const Reader*>& readers = answer->second;
  if (is_new) {
    grid_.readers.for_each_overlapping(range, [&](const Reader& reader) { readers.push_back(&reader); });
    answers_size_ += readers.size();
  }
  return readers;
}

// Where many runs read a column in which many areas change, each would be met again for each area. So a run that is
// pending all through loses its edges until they are next needed.
void Dependencies::for_each_reader(const Range& range, const std::function<void(Run&, Rows)>& visit) {
  constexpr size_t kManyReaders = 32;
  const std::vector<const Reader*>& readers = readers_of(range);
  const size_t unindexed = grid_.unindexed.runs().size();
  for (const Reader* reader : readers) {
    Run* run = reader->run;
    if (!run) {
      if (Run* owner = grid_.find_run(reader->cell)) visit(*owner, {reader->cell.row, reader->cell.row});
    } else if (run->pending->contains(run->cells.top) && readers.size() >= kManyReaders &&
               run->pending->stretch(run->rows()).last == run->cells.bottom) {
      grid_.unindexed.add(*run);
    } else if (run->cells.top == run->cells.bottom) {
      if (!run->pending->contains(run->cells.top)) visit(*run, run->rows());
    } else if (const Rows rows = reading_rows(reader->reference, run->rows(), {range.top, range.bottom});
               rows.count() > 0) {
      visit(*run, rows);
    }
  }
  for (Run* run : std::span(grid_.unindexed.runs()).subspan(unindexed)) run->edges.clear();
}

}  // namespace sheaf
