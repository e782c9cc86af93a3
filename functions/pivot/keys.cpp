#include "functions/pivot/keys.h"

#include <fmt/format.h>

#include <limits>

#include "engine/value/coerce.h"
#include "engine/value/dates.h"
#include "engine/value/error.h"
#include "engine/value/key_set.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/locale/pattern.h"
#include "functions/query/column.h"

namespace sheaf::pivot {
namespace {

// A group's label, and the value by which it is put in order.
struct Group {
  Value label;
  Value order;
};

class Grouping {
 public:
  Grouping(const Field& field, const KeySet& cells, const Conventions& conventions)
      : field_(field), conventions_(conventions), pattern_(field.date_part ? field.date_part->pattern : "") {
    for (const NamedGroup& group : field.groups)
      for (const Value& member : group.members)
        if (members_.add(member) == int(names_.size())) names_.emplace_back(group.name);
    for (int index = 0; field.buckets && index < cells.size(); ++index) {
      const Value& cell = cells.key(index)[0];
      are_whole_ = are_whole_ && (!cell.is_number() || is_whole(cell.number()));
    }
  }

  // What is no number stays as it is among dates and buckets.
  Group of(const Value& cell) const {
    if (const int member = names_.empty() ? KeySet::kAbsent : members_.find(cell); member != KeySet::kAbsent)
      return {names_[member], names_[member]};
    if (cell.is_number() && field_.buckets) return bucket_of(cell.number());
    if (cell.is_number() && field_.date_part && std::abs(cell.number()) < kFarthestSerial)
      return part_of(cell.number());
    return {cell, cell};
  }

 private:
  static bool is_whole(double number) { return number == std::floor(number); }

  Group part_of(double serial) const {
    const DatePart& part = *field_.date_part;
    const double seconds = std::round(serial * kSecondsPerDay);
    const double day = std::floor(seconds / kSecondsPerDay);
    const int64_t number = part.number(int64_t(day), int64_t(seconds - day * kSecondsPerDay));
    if (!part.pattern.empty()) return {pattern_.show(seconds / kSecondsPerDay, conventions_.locale()), number};
    return {part.label ? part.label(number) : std::to_string(number), number};
  }

  // The last bucket includes its upper end. Among whole numbers, any other is named by the last one that it holds.
  Group bucket_of(double number) const {
    const auto [width, first, last] = *field_.buckets;
    const auto text = [&](double bound) { return plain_number(bound, conventions_.locale().decimal_mark); };
    constexpr double kFarthest = std::numeric_limits<double>::max();
    if (first && number < *first) return {"< " + text(*first), -kFarthest};
    if (last && number > *last) return {"> " + text(*last), kFarthest};
    const double start = first.value_or(0);
    double index = std::floor((number - start) / width);
    if (equal(start + (index + 1) * width, number)) ++index;
    if (last && equal(start + index * width, *last)) --index;
    const double low = start + index * width;
    if (!std::isfinite(low + width)) return {number, number};
    const double high =
        last && low + width >= *last ? *last : low + width - (are_whole_ && is_whole(low) && is_whole(width));
    return {fmt::format("{} - {}", text(low), text(high)), low};
  }

  const Field& field_;
  const Conventions& conventions_;
  const Pattern pattern_;
  KeySet members_;
  std::vector<Value> names_;  // of each member's group
  bool are_whole_ = true;
};

int rank_of_type(const Value& value) {
  return value.is_blank() ? 0 : value.is_number() ? 1 : value.is_text() ? 2 : value.is_boolean() ? 3 : 4;
}

// The order of comes_before, by QUERY's faster way to sort.
query::Rows in_order(const std::vector<Group>& groups) {
  query::TextColumnBuilder texts;
  query::DataColumn types, numbers;
  std::vector<double> text_cells;
  for (const auto& [label, order] : groups) {
    types.cells.push_back(rank_of_type(order));
    numbers.cells.push_back(order.is_error() ? int(order.error().kind) : order.is_text() ? 0 : order.number());
    text_cells.push_back(order.is_text() ? texts.cell_for(order) : query::kNull);
  }
  query::Ranking ranking(groups.size());
  ranking.refine(types);
  ranking.refine(numbers);
  ranking.refine(query::alphabetical_places(texts.finish(std::move(text_cells))));
  return ranking.sorted_rows();
}

}  // namespace

bool comes_before(const Value& a, const Value& b) {
  if (rank_of_type(a) != rank_of_type(b)) return rank_of_type(a) < rank_of_type(b);
  if (a.is_error()) return a.error().kind < b.error().kind;
  return a.is_text() ? collate(a.text(), b.text()) < 0 : a.number() < b.number();
}

Keys::Keys(const Table& cells, const Field& field, Context& context)
    : of_row(cells.rows()), are_date_parts(field.date_part != nullptr) {
  context.poll();
  KeySet distinct;
  for (int row = 0; row < cells.rows(); ++row) {
    const Value cell = cells.borrow(row, 0);
    of_row[row] = cell.is_text() && cell.text().empty() ? distinct.add(Value()) : distinct.add(cell);
  }

  const Grouping grouping(field, distinct, context.conventions());
  KeySet names;
  std::vector<Group> groups;
  std::vector<uint32_t> group_of(distinct.size());
  for (int index = 0; index < distinct.size(); ++index) {
    Group group = grouping.of(distinct.key(index)[0]);
    group_of[index] = names.add(group.label);
    if (group_of[index] == groups.size()) groups.push_back(std::move(group));
  }

  std::vector<uint32_t> places(groups.size());
  for (const uint32_t group : in_order(groups)) {
    places[group] = uint32_t(labels.size());
    labels.push_back(std::move(groups[group].label));
  }
  for (uint32_t& key : of_row) key = places[group_of[key]];
}

std::vector<bool> Keys::among(const std::vector<Value>& list) const {
  KeySet listed;
  for (const Value& key : list) {
    listed.add(key);
    // The label of a year or an hour is text, though it is written as a number.
    if (are_date_parts && key.is_plain_number()) listed.add(Value(plain_number(key.number())));
  }
  std::vector<bool> found(labels.size());
  for (size_t i = 0; i < labels.size() && !list.empty(); ++i) found[i] = listed.find(labels[i]) != KeySet::kAbsent;
  return found;
}

}  // namespace sheaf::pivot
