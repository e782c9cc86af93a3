#include "functions/lookup/search.h"

#include <numeric>

#include "engine/builtin/cell_reader.h"
#include "engine/builtin/index_demand.h"
#include "engine/run/select/sparse.h"
#include "engine/value/coerce.h"
#include "engine/value/decimal.h"
#include "functions/criteria/text_search.h"

namespace sheaf {
namespace {

using Found = std::optional<int>;

int filled_length(const Table& line) { return int(line.filled_size().count()); }

template <class Test>
Found scan(const Table& line, int length, bool backward, Test test) {
  CellReader cells(line);
  for (int i = 0; i < length; ++i) {
    const int position = backward ? length - 1 - i : i;
    if (test(cells[position], position)) return position;
  }
  return std::nullopt;
}

// Of equally near values, the first met wins.
Found scan_for_key(const Table& line, const Value& key, Match match, bool backward) {
  const int side = match == Match::or_smaller ? -1 : 1;
  Found nearest;
  Value nearest_value;
  const Found exact = scan(line, filled_length(line), backward, [&](const Value& value, int position) {
    if (value.type() != key.type()) return false;
    if (match == Match::exact) return same_key(value, key);
    const int order = compare(value, key) * side;
    if (order > 0 && (!nearest || compare(value, nearest_value) * side < 0)) {
      nearest = position;
      nearest_value = value.borrow();
    }
    return order == 0;
  });
  return exact ? exact : nearest;
}

// Steps to the nearest value of one type. Where that is far again and again, it keeps a list of their positions.
class ValuesOfType {
 public:
  ValuesOfType(Context& context, const Table& line, Type type)
      : context_(context), cells_(line), type_(type), length_(filled_length(line)) {}

  int length() const { return length_; }
  Value operator[](int position) { return cells_[position]; }

  // The first from `start` on, in steps of 1 or -1, before `end`.
  Found nearest(int start, int end, int step) {
    for (int position = start; position != end; position += step) {
      if (cells_[position].type() == type_) return position;
      if (std::abs(position - start) != kFewestCellsToIndex || !has_list()) continue;
      const std::vector<int>& positions = *list_->positions;
      const auto after = std::lower_bound(positions.begin(), positions.end(), position);
      if (after == (step > 0 ? positions.end() : positions.begin())) break;
      const int found = step > 0 ? after[0] : after[-1];
      return (end - found) * step > 0 ? Found(found) : std::nullopt;
    }
    return std::nullopt;
  }

 private:
  struct List {
    IndexDemand<> demand;
    std::optional<std::vector<int>> positions;
  };

  bool has_list() {
    if (list_) return list_->positions.has_value();
    list_ = context_.cached<List>(cells_.table(), uint64_t(type_));
    if (!list_->demand.is_due()) return false;
    if (list_->positions) return true;
    std::vector<int>& positions = list_->positions.emplace();
    for (int position = 0; position < length_; ++position) {
      if (cells_[position].type() == type_) positions.push_back(position);
    }
    return true;
  }

  Context& context_;
  CellReader cells_;
  Type type_;
  int length_;
  std::shared_ptr<List> list_;
};

// Works out just those elements of a deferred array that a search looks at, until it has seen `most` and gives up.
class LazyElements {
 public:
  LazyElements(Context& context, const Value& line, int most, Type type = Type::number)
      : context_(context), line_(line), type_(type), left_(most) {}

  int length() const { return line_.array().rows(); }
  bool has_given_up() const { return left_ < 0; }

  Value operator[](int position) const {
    Elements elements;
    read_elements(line_, {&position, 1}, {}, context_, elements);
    return elements[0];
  }

  template <class Test>
  Found first(bool backward, const Test& test) {
    return backward ? find(length() - 1, -1, -1, test) : find(0, length(), 1, test);
  }
  // As for ValuesOfType.
  Found nearest(int start, int end, int step) {
    return find(start, end, step, [&](const Value& value) { return value.type() == type_; });
  }

 private:
  template <class Test>
  Found find(int start, int end, int step, const Test& test) {
    for (int position = start; position != end && --left_ >= 0; position += step) {
      if (test((*this)[position])) return position;
    }
    return std::nullopt;
  }

  Context& context_;
  const Value& line_;
  Type type_;
  int left_;
};

// In a line sorted in the direction of `sign`, the last value that is not past the key.
template <class Values>
Found last_not_past(Values& values, const Value& key, int sign) {
  Found found;
  for (int low = 0, high = values.length() - 1; low <= high;) {
    const int middle = std::midpoint(high, low);  // the upper of two, which shows on unsorted data
    const Found probe = values.nearest(middle, low - 1, -1);
    if (probe && compare(values[*probe], key) * sign > 0) {
      high = *probe - 1;
    } else {
      if (probe) found = probe;
      low = middle + 1;
    }
  }
  return found;
}

// The same steps on numbers that lie together. Nothing if they do not, or if it meets a blank.
std::optional<Found> last_number_not_past(const Table& line, double key, int sign) {
  const CellBlock cells = line.count() > 0 ? line.block(0) : CellBlock{};
  if (!cells.numbers || cells.count < line.count() || std::isnan(cells.numbers[line.count() - 1])) return std::nullopt;
  int low = 0;
  for (int high = int(line.count()) - 1; low <= high;) {
    const int middle = (low + high + 1) / 2;
    if (std::isnan(cells.numbers[middle])) return std::nullopt;
    const bool is_past = compare_numbers(cells.numbers[middle], key) * sign > 0;
    high = is_past ? middle - 1 : high;
    low = is_past ? low : middle + 1;
  }
  return low > 0 ? Found(low - 1) : Found();
}

Found halve(Context& context, const Table& line, const Value& key, Match match, int sign) {
  if (key.is_number() && match == (sign > 0 ? Match::or_smaller : Match::or_larger)) {
    if (const std::optional<Found> found = last_number_not_past(line, key.number(), sign)) return *found;
  }
  ValuesOfType values(context, line, key.type());
  const Found before = last_not_past(values, key, sign);
  if (match == (sign > 0 ? Match::or_smaller : Match::or_larger)) return before;
  if (before && same_key(values[*before], key)) return before;
  return match == Match::exact ? std::nullopt : values.nearest(before.value_or(-1) + 1, values.length(), 1);
}

Table filled_part(const Table& line) { return line.part(0, 0, line.filled_size()); }

// Looks only at what is filled.
Found search_unsorted(Context& context, const Table& line, const Value& key, Match match, bool backward) {
  const Table cells = filled_part(line);
  const auto length = int(cells.count());
  const Equalities equalities{{&cells, &key}};
  const RowIndex::Window window = RowIndex::window(context, equalities, length);
  const RowIndex* const index = window.index.get();
  if (!index) return scan_for_key(line, key, match, backward);
  const std::span<const int> equal = window.rows(index->find(equalities, context, window.first));
  if (!equal.empty()) return (backward ? equal.back() : equal.front()) - window.first;
  if (match == Match::exact) return std::nullopt;

  Conditions beyond;
  if (window.first > 0 ||
      !beyond.add(Inequality{&cells, &key, match == Match::or_smaller ? Operator::less : Operator::greater})) {
    return scan_for_key(line, key, match, backward);
  }
  Selection sorted(context, beyond, length);
  if (!sorted) return scan_for_key(line, key, match, backward);
  if (sorted.rows().empty()) return std::nullopt;
  const int nearest = match == Match::or_smaller ? sorted.rows().back() : sorted.rows().front();
  const std::span<const int> as_near = index->rows(index->group_of(nearest), length);
  return backward ? as_near.back() : as_near.front();
}

Found search_for_pattern(Context& context, const Table& line, const Wildcard& pattern, bool backward) {
  if (const auto found = cells_matching(context, filled_part(line), pattern, backward ? SIZE_MAX : 1)) {
    return found->empty() ? Found() : found->back();
  }
  return scan(line, filled_length(line), backward, [&](const Value& value, int /*position*/) {
    context.poll();
    return value.is_text() && pattern.matches(value.text());
  });
}

bool is_classic_halving(Match match, Direction direction) {
  return direction == Direction::ascending && match == Match::or_smaller;
}

// For MATCH(TRUE, A2:A > A1, 0) and LOOKUP(2, 1 / (A$1:A1 <> ""), ...), which no index serves but which end soon as a
// rule. Nothing if the line must be read in full.
std::optional<Found> search_lazily(Context& context, const Value& line, const Value& key, Match match,
                                   Direction direction) {
  constexpr int kRowsPerTry = 16;
  constexpr int kFewestTries = 64;
  LazyElements elements(context, line, kFewestTries + line.array().rows() / kRowsPerTry, key.type());
  const Found found =
      is_classic_halving(match, direction)
          ? last_not_past(elements, key, 1)
          : elements.first(direction == Direction::backward, [&](const Value& value) { return same_key(value, key); });
  if (elements.has_given_up()) return std::nullopt;
  return std::make_optional(found);
}

// For MATCH(1, (A:A = x) * (B:B = y), 0) and LOOKUP(2, 1 / (A:A = x), ...). Nothing if the line must be read in full.
std::optional<Found> search_sparse(Context& context, const Value& line, const Value& key, Match match,
                                   Direction direction) {
  const bool halves = is_classic_halving(match, direction);
  constexpr std::optional<Found> kNowhere(std::in_place);
  SparseRows sparse(context, {&line, 1}, halves ? Skipped::other_types : Skipped::other_values, key);
  if (!sparse) return std::nullopt;
  if (sparse.size() == 0) return kNowhere;
  const auto is_found = [&](const Value& value) { return halves ? value.type() == key.type() : same_key(value, key); };
  // Halving ends at the last value of the key's type, as long as none is above the key.
  const auto misleads = [&](const Value& value) { return halves && is_found(value) && compare(value, key) > 0; };
  if (const std::optional<Value> each = sparse.constant(0)) {
    if (!is_found(*each) || misleads(*each)) return kNowhere;
    const bool is_forward = direction == Direction::forward;
    // The rows of an inequality are in no order, but where they are many, one of them is near either end.
    constexpr size_t kRowsPerTry = 64;
    if (!sparse.is_in_row_order()) {
      LazyElements elements(context, line, int(sparse.size() / kRowsPerTry));
      if (const Found found = elements.first(!is_forward, is_found)) return found;
    }
    return is_forward ? sparse.first_row() : sparse.last_row();
  }
  if (!sparse.is_worth_reading()) return std::nullopt;
  Found found;
  bool is_misled = false;
  const std::span<const int> rows = sparse.rows();
  sparse.for_each(0, rows, [&](size_t place, const Value& value) {
    is_misled = misleads(value);
    if (is_found(value)) found = rows[place];
    return !is_misled && (!found || direction != Direction::forward);
  });
  if (is_misled) return std::nullopt;
  return found;
}

}  // namespace

Found search(Context& context, const Table& line, const Value& key, Match match, Direction direction) {
  const bool backward = direction == Direction::backward;
  if (key.is_blank()) {
    const int filled = filled_length(line);
    const bool ends_blank = filled < line.count();
    if (backward && ends_blank) return int(line.count()) - 1;
    const Found found = search_unsorted(context, line, key, Match::exact, backward);
    return found || !ends_blank ? found : filled;
  }
  if (match == Match::wildcard) {
    if (key.is_text() && has_wildcards(key.text()))
      return search_for_pattern(context, line, Wildcard(key.text()), backward);
    match = Match::exact;
  }
  if (is_deferred(line.source()) && line.count() == line.source().array().rows() &&
      (is_classic_halving(match, direction) || (match == Match::exact && direction <= Direction::backward))) {
    if (const auto found = search_sparse(context, line.source(), key, match, direction)) return *found;
    if (const auto found = search_lazily(context, line.source(), key, match, direction)) return *found;
  }
  if (direction == Direction::ascending) return halve(context, line, key, match, 1);
  if (direction == Direction::descending) return halve(context, line, key, match, -1);
  return search_unsorted(context, line, key, match, backward);
}

}  // namespace sheaf
