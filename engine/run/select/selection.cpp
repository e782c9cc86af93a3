#include "engine/run/select/selection.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "engine/builtin/cell_reader.h"
#include "engine/run/select/keyed_sort.h"
#include "engine/value/decimal.h"
#include "engine/value/sparkline.h"

namespace sheaf {
namespace {

// Testing this many rows costs no more than searching among them.
constexpr size_t kFewestRowsToSort = 24;

// Rows come in order, and those that tie stay so.
void sort_numbers(std::vector<std::pair<double, int>>& numbers) {
  if (std::is_sorted(numbers.begin(), numbers.end())) return;
  std::vector<Keyed> items(numbers.size());
  for (uint32_t i = 0; i < items.size(); ++i) items[i] = {key_of_number(numbers[i].first), i};
  sort_by_keys(items);
  std::vector<std::pair<double, int>> sorted(numbers.size());
  for (size_t i = 0; i < items.size(); ++i) sorted[i] = numbers[items[i].index];
  numbers = std::move(sorted);
}

// The rows of a group that can match, by their cells in one column.
class SortedRows {
 public:
  uint64_t number() const { return number_; }  // 0 until they are sorted
  bool is_in_row_order() const { return is_in_row_order_; }
  std::span<const int> rows() const { return rows_; }

  // An empty `group` stands for all rows.
  void sort(const Context& context, const Inequality& by, std::span<const int> group, int length, uint64_t number) {
    std::vector<std::pair<double, int>> numbers;
    std::vector<std::pair<std::string, int>> texts;
    const Type type = by.operand->type();
    const auto add = [&](int row, const Value& cell) {
      if (cell.is_error() || (cell.type() != type && !by.spans_types)) return;
      if ((cell.type() != type && !cell.is_blank()) || is_sparkline(cell)) {
        numbers.emplace_back(cell.is_number() ? -INFINITY : INFINITY, row);
      } else if (type == Type::number) {
        numbers.emplace_back(cell.is_blank() ? 0 : cell.number(), row);
      } else {
        context.poll();
        texts.emplace_back(collation_key(cell.is_blank() ? "" : cell.text()), row);
      }
    };
    numbers.reserve(group.empty() ? length : group.size());
    gather(*by.cells, group, add);
    CellReader cells(*by.cells);
    for (int row = 0; group.empty() && row < length; ++row) add(row, cells[row]);
    sort_numbers(numbers);
    std::sort(texts.begin(), texts.end());
    const auto after_texts =
        std::partition_point(numbers.begin(), numbers.end(), [](auto one) { return one.first < 0; });
    numbers.insert(after_texts, texts.size(), {0, -1});
    keys_.resize(numbers.size());
    rows_.resize(numbers.size());
    for (size_t i = 0, text = 0; i < numbers.size(); ++i) {
      keys_[i] = numbers[i].first;
      rows_[i] = numbers[i].second >= 0 ? numbers[i].second : texts[text++].second;
    }
    lasts_.clear();
    for (size_t i = kStride - 1; i < keys_.size(); i += kStride) lasts_.push_back(keys_[i]);
    is_in_row_order_ = std::is_sorted(rows_.begin(), rows_.end());
    number_ = number;
  }

  // How many rows come before the operand, with or without those that tie with it.
  size_t count_below(const Inequality& inequality, bool with_ties) const {
    const Value& operand = *inequality.operand;
    if (operand.is_number()) return count_below(operand.number(), with_ties);
    const auto is_below = [&](const double& key) {
      if (key != 0) return key < 0;
      const Value cell = cell_at(*inequality.cells, rows_[&key - keys_.data()]);
      return collate(cell.is_blank() ? "" : cell.text(), operand.text()) < int(with_ties);
    };
    return std::partition_point(keys_.begin(), keys_.end(), is_below) - keys_.begin();
  }

  IndexDemand<3> demand;
  uint64_t version = 0;  // of the group

 private:
  static constexpr size_t kStride = 8;

  size_t count_below(double operand, bool with_ties) const {
    if (keys_.empty()) return 0;
    // Halving without a branch to mispredict is right but for near ties, which only the neighbours can be.
    const double limit = with_ties ? std::nextafter(operand, INFINITY) : operand;
    size_t count = 0;
    for (size_t size = lasts_.size() + 1; size > 1; size -= size / 2)
      count += size / 2 & -size_t{lasts_[count + size / 2 - 1] < limit};
    count *= kStride;
    for (const double key : std::span(keys_).subspan(count, std::min(kStride, keys_.size() - count)))
      count += size_t{key < limit};
    const size_t neighbour = with_ties ? count : count - 1;
    if (neighbour >= keys_.size() || !nearly_tied(operand, keys_[neighbour])) return count;
    const auto is_below = [&](double key) { return compare_numbers(operand, key) > -int(with_ties); };
    return std::partition_point(keys_.begin(), keys_.end(), is_below) - keys_.begin();
  }

  std::vector<double> keys_;   // a text has 0, and a cell of another type than the operand's an infinity
  std::vector<double> lasts_;  // of each kStride keys, so that a search waits for memory just once
  std::vector<int> rows_;
  bool is_in_row_order_ = false;
  uint64_t number_ = 0;
};

// The groups of an index, each sorted by one column once it has been asked about a few times. An edit unsorts only the
// groups that it touches.
struct SortedGroups {
  void follow_edits(const std::shared_ptr<RowIndex>& current, const Table& column) {
    std::vector<int> rows;
    if (!changes.take({&column, 1}, rows) || index != current) groups.clear();
    if (index != current) index = current;
    for (const int row : rows) groups.erase(index ? index->group_of(row) : 0);
  }

  std::shared_ptr<RowIndex> index;
  Changes changes;
  std::unordered_map<int, SortedRows> groups;
  uint64_t sortings = 0;
};

bool share_an_order(const Inequality& a, const Inequality& b) {
  return a.cells->source().is_same_as(b.cells->source()) && a.cells->offset() == b.cells->offset() &&
         a.operand->type() == b.operand->type() && a.spans_types == b.spans_types;
}

}  // namespace

Selection::Selection(Context& context, const Conditions& conditions, int length, bool is_due) : length_(length) {
  if (auto window = RowIndex::window(context, conditions.equalities, length, is_due); window.index) {
    place_.group = window.index->find(conditions.equalities, context, window.first);
    rows_ = window.rows(place_.group);
    shift_ = window.first;
    index_ = std::move(window.index);
    if (!rows_.empty()) place_.version = index_->version(place_.group);
    if (shift_ > 0) place_.start = -1;
  } else if (!conditions.equalities.empty()) {
    return;
  }
  const std::span<const int> group = rows_;
  const auto& inequalities = conditions.inequalities;
  for (size_t i = 0; i < inequalities.size() && shift_ == 0; ++i) {
    if ((*this ? rows_.size() : size_t(length)) < kFewestRowsToSort) break;
    const auto is_alike = [&](const Inequality& earlier) { return share_an_order(earlier, inequalities[i]); };
    if (std::none_of(inequalities.begin(), inequalities.begin() + ptrdiff_t(i), is_alike))
      narrow(context, conditions, i, group);
  }
  for (size_t i = 0; i < inequalities.size() && *this && rows_.size() < FetchedCells::kMostRows; ++i) {
    if (!settles(i) && inequalities[i].operand->is_number()) test_each(conditions, i);
  }
}

// Keeps the rows that meet the inequalities on one column.
void Selection::test_each(const Conditions& conditions, size_t first) {
  const Inequality& by = conditions.inequalities[first];
  const FetchedCells cells(*by.cells, rows());
  double numbers[FetchedCells::kMostRows];  // NaN meets no inequality
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Value& cell = cells[i];
    numbers[i] = cell.is_number()                     ? cell.number()
                 : !by.spans_types || cell.is_error() ? NAN
                 : cell.is_blank()                    ? 0
                                                      : INFINITY;
  }
  for (size_t i = first; i < conditions.inequalities.size(); ++i) {
    const Inequality& inequality = conditions.inequalities[i];
    if (i > first && !share_an_order(by, inequality)) continue;
    const double operand = inequality.operand->number();
    const double sign = inequality.op == Operator::less || inequality.op == Operator::less_equal ? 1 : -1;
    const bool takes_ties = inequality.op == Operator::less_equal || inequality.op == Operator::greater_equal;
    size_t kept = 0;
    // Each row is written down, and kept only if it holds, so that there is no branch to mispredict.
    for (size_t place = 0; place < rows_.size(); ++place) {
      const double number = numbers[kept] = numbers[place];
      few_[kept] = rows_[place];
      bool holds = (sign * number < sign * operand) | (takes_ties & (number == operand));
      if (nearly_tied(operand, number) & (number != operand) && same_15_digits(operand, number)) holds = takes_ties;
      kept += size_t{holds};
    }
    rows_ = {few_, kept};
    settled_ |= 1U << i;
  }
  place_.start = -1;
}

// Takes the interval that the inequalities on one column leave, if it is the narrowest so far.
void Selection::narrow(Context& context, const Conditions& conditions, size_t first, std::span<const int> group) {
  const Inequality& by = conditions.inequalities[first];
  IndexKey key(conditions.equalities);
  key.first_rows.push_back(*by.cells);
  const auto all =
      context.cached<SortedGroups>(key.tables(), key.variant | uint64_t{by.operand->is_text()} << 1 | by.spans_types);
  all->follow_edits(index_, key.first_rows.back());
  SortedRows& sorted = all->groups[place_.group];
  if (sorted.version != place_.version) (sorted = {}).version = place_.version;
  if (!sorted.demand.is_due()) return;
  if (sorted.number() == 0) {
    sorted.sort(context, by, group, length_, ++all->sortings);
    context.counters().add(Counter::indexes_built);
  }
  context.counters().add(Counter::index_lookups);

  size_t start = 0;
  size_t end = sorted.rows().size();
  unsigned settled = 0;
  for (size_t i = first; i < conditions.inequalities.size(); ++i) {
    const Inequality& inequality = conditions.inequalities[i];
    if (i > first && !share_an_order(by, inequality)) continue;
    const Operator op = inequality.op;
    const size_t edge = sorted.count_below(inequality, op == Operator::less_equal || op == Operator::greater);
    op == Operator::less || op == Operator::less_equal ? end = std::min(end, edge) : start = std::max(start, edge);
    settled |= 1U << i;
  }
  end = std::max(start, end);
  if (sorted_ && end - start >= rows_.size()) return;
  sorted_ = all;
  rows_ = sorted.rows().subspan(start, end - start);
  is_in_row_order_ = sorted.is_in_row_order();
  settled_ = settled;
  place_.sorting = sorted.number();
  place_.start = ptrdiff_t(start);
}

int Selection::first_row() const { return (is_in_row_order_ ? rows_.front() : std::ranges::min(rows_)) - shift_; }
int Selection::last_row() const { return (is_in_row_order_ ? rows_.back() : std::ranges::max(rows_)) - shift_; }

std::span<int> Selection::copy_rows() {
  if (rows_.size() > FetchedCells::kMostRows) copy_.resize(rows_.size());
  const std::span<int> rows(copy_.empty() ? few_ : copy_.data(), rows_.size());
  std::ranges::transform(rows_, rows.begin(), [shift = std::exchange(shift_, 0)](int row) { return row - shift; });
  rows_ = rows;
  return rows;
}

std::span<const int> Selection::sort_rows() {
  if (std::exchange(is_in_row_order_, true)) return rows();
  place_.start = -1;
  sheaf::sort_rows(copy_rows(), length_);
  return rows_;
}

void sort_rows(std::span<int> rows, int length) {
  constexpr size_t kRowsPerSortedRow = 512;  // of a bitmap that takes as long to read
  if (std::ranges::is_sorted(rows)) return;
  if (rows.size() * kRowsPerSortedRow < size_t(length)) return std::sort(rows.begin(), rows.end());
  std::vector<uint64_t> bits(length / 64 + 1);
  for (const unsigned row : rows) bits[row / 64] |= uint64_t{1} << row % 64;
  auto next = rows.begin();
  for (size_t word = 0; word < bits.size(); ++word) {
    for (uint64_t left = bits[word]; left != 0; left &= left - 1) *next++ = int(word * 64) + std::countr_zero(left);
  }
}

}  // namespace sheaf
