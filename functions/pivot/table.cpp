// Calculates a pivot table and lays it out. Rows are grouped by QUERY's Ranking, once for each depth of each axis, and
// every total summarises source rows, not the cells that the table shows.
#include <fmt/format.h>

#include <map>
#include <numeric>

#include "engine/run/helpers.h"
#include "engine/value/coerce.h"
#include "engine/value/key_set.h"
#include "engine/value/locale/conventions.h"
#include "functions/pivot/keys.h"
#include "functions/pivot/pivot.h"
#include "functions/query/column.h"

namespace sheaf::pivot {
namespace {

using query::Ranking;
using query::Rows;

// The source rows that agree in an axis's first `depth` keys. The one group of depth 0 holds them all.
struct Group {
  size_t depth = 0;
  uint32_t rank = 0;
};

// A row or a column of the table.
struct Line {
  Group group;
  size_t first_shown = 0;  // of its keys; those before it are shown on an earlier line
  bool is_total = false;
};

struct Tree {
  const Value& key(Group group, size_t field) const { return keys[field].labels[key_index(group, field)]; }
  uint32_t key_index(Group group, size_t field) const {
    return keys[field].of_row[(*kept)[first_rows[group.depth][group.rank]]];
  }

  const Axis* axis;
  const Rows* kept;
  std::vector<Keys> keys;                    // by field, as is the next
  std::vector<std::vector<bool>> collapsed;  // by key
  std::vector<Ranking> rankings;             // of the kept rows, by depth, as is the next
  std::vector<Rows> first_rows;
  std::vector<Line> lines;
};

// The values of all pairs of a row group of one depth and a column group of another that have source rows.
struct Crossings {
  std::vector<std::pair<uint32_t, uint32_t>> ranks;  // in order
  std::vector<Value> values;                         // a pair's summaries together
};

template <class Number>
query::DataColumn as_column(size_t count, Number number) {
  query::DataColumn column;
  column.cells.resize(count);
  for (size_t i = 0; i < count; ++i) column.cells[i] = number(i);
  return column;
}

Value median_of(const Table& cells, std::span<const uint32_t> rows) {
  std::vector<double> numbers;
  Format format;
  for (const uint32_t row : rows) {
    const Value cell = cells.borrow(int(row), 0);
    if (cell.is_error()) return cells.at(int(row), 0);
    if (cell.is_number() && numbers.empty()) format = cell.format();
    if (cell.is_number()) numbers.push_back(cell.number());
  }
  if (numbers.empty()) return num_error("there is no number to take the median of");
  std::ranges::sort(numbers);
  return {std::midpoint(numbers[(numbers.size() - 1) / 2], numbers[numbers.size() / 2]), format};
}

class Pivot {
 public:
  Pivot(Context& context, const Table& source, const Definition& definition)
      : context_(context), source_(source), definition_(definition), summaries_(definition.summaries) {}

  Value run() {
    if (source_.count() == 0) return na_error("the source is empty");
    if (summaries_.empty() && definition_.key_columns() == 0)
      return value_error("there are no rows, columns or values");
    // Blank rows are a key, and one of them stands for all that the source ends in.
    row_count_ = std::min(source_.rows() - 1, source_.filled_size().rows);
    for (const Summary& summary : summaries_) {
      if (summary.method == Summary::Method::lambda) require_lambda(summary.lambda, summary.fields.size());
      inputs_.emplace_back();
      for (const Field& field : summary.fields) inputs_.back().push_back(cells_of(field));
    }
    filter();
    group(rows_, definition_.rows);
    group(columns_, definition_.columns);
    list_lines(rows_);
    list_lines(columns_);
    return lay_out();
  }

 private:
  static void require_lambda(const Value& lambda, size_t parameters) {
    if (Value refusal = check_lambda(lambda, parameters); refusal.is_error()) throw Refusal{refusal};
  }

  std::string header(int column) const { return display_text(source_.at(0, column), context_.conventions()); }

  int column_of(const Field& field) const {
    if (field.position >= source_.columns())
      throw Refusal{
          value_error(fmt::format("the source has no {}, as it has {} columns", field.header, source_.columns()))};
    if (field.position >= 0) return field.position;
    const int filled = source_.filled_size().columns;
    for (const bool ignores_case : {false, true})
      for (int column = 0; column < filled; ++column)
        if (ignores_case ? equal_ignoring_case(header(column), field.header) : header(column) == field.header)
          return column;
    throw Refusal{value_error(fmt::format("the source's first row has no header {}", describe(field.header)))};
  }

  Table cells_of(const Field& field) const { return source_.part(1, column_of(field), {row_count_, 1}); }

  Value call(const Value& lambda, std::span<const Value> arguments) const {
    context_.poll();
    std::vector<Input> inputs;
    inputs.reserve(arguments.size());
    for (const Value& argument : arguments) inputs.emplace_back(Input::Kind::uniform, argument);
    const Value result = tabulate(context_, lambda, {1, 1}, inputs);
    return result.is_array() ? result.array().at(0) : result;
  }

  void filter() {
    kept_.resize(row_count_);
    std::iota(kept_.begin(), kept_.end(), 0);
    for (const Filter& filter : definition_.filters) {
      const Keys keys(cells_of(filter), filter, context_);
      std::vector<bool> hidden = keys.among(filter.hidden);
      if (filter.hidden.empty()) require_lambda(filter.lambda, 1);
      for (size_t i = 0; i < hidden.size() && filter.hidden.empty(); ++i) {
        const Value verdict = to_boolean(call(filter.lambda, {&keys.labels[i], 1}));
        if (verdict.is_error() && !keys.labels[i].is_error()) throw Refusal{verdict};
        hidden[i] = verdict.is_error() || !verdict.boolean();
      }
      std::erase_if(kept_, [&](uint32_t row) { return hidden[keys.of_row[row]]; });
    }
  }

  void group(Tree& tree, const Axis& axis) {
    tree.axis = &axis;
    tree.kept = &kept_;
    tree.rankings.emplace_back(kept_.size());
    for (const AxisField& field : axis.fields) {
      if (field.order_value >= int(summaries_.size()))
        throw Refusal{
            value_error(fmt::format("there is no value {} to order {} by", field.order_value + 1, field.header))};
      const Keys& keys = tree.keys.emplace_back(cells_of(field), field, context_);
      tree.collapsed.push_back(keys.among(field.collapsed));
      Ranking finer = tree.rankings.back();
      finer.refine(as_column(kept_.size(), [&](size_t i) { return keys.of_row[kept_[i]]; }));
      tree.rankings.push_back(std::move(finer));
    }
    for (const Ranking& ranking : tree.rankings) tree.first_rows.push_back(ranking.first_rows());
  }

  Value summarise(size_t index, std::span<const uint32_t> rows) const {
    const Summary& summary = summaries_[index];
    const std::vector<Table>& inputs = inputs_[index];
    if (summary.method == Summary::Method::median) return median_of(inputs[0], rows);
    if (summary.method == Summary::Method::count_unique) {
      KeySet distinct(1, LetterCase::matters);
      for (const uint32_t row : rows)
        if (const Value cell = inputs[0].borrow(int(row), 0); !cell.is_blank()) distinct.add(cell);
      return distinct.size();
    }
    if (summary.method == Summary::Method::lambda) {
      std::vector<Value> arguments;
      arguments.reserve(inputs.size());
      for (const Table& cells : inputs)
        arguments.push_back(
            make_array(int64_t(rows.size()), 1, [&](int i, int) { return cells.borrow(int(rows[i]), 0); }));
      return call(summary.lambda, arguments);
    }
    StatisticOfCells statistic;
    for (const uint32_t row : rows) statistic.add(inputs[0].borrow(int(row), 0));
    return statistic.result(summary.statistic);
  }

  Crossings cross(size_t row_depth, size_t column_depth) const {
    context_.poll();
    const Rows& row_ranks = rows_.rankings[row_depth].ranks;
    const Rows& column_ranks = columns_.rankings[column_depth].ranks;
    Ranking both = rows_.rankings[row_depth];
    if (column_depth > 0) both.refine(as_column(kept_.size(), [&](size_t i) { return column_ranks[i]; }));
    const Rows sorted = both.sorted_rows();
    Crossings crossings;
    Rows rows;
    for (size_t next = 0; next < sorted.size(); rows.clear()) {
      const uint32_t first = sorted[next];
      for (; next < sorted.size() && both.ranks[sorted[next]] == both.ranks[first]; ++next)
        rows.push_back(kept_[sorted[next]]);
      crossings.ranks.emplace_back(row_ranks[first], column_ranks[first]);
      for (size_t i = 0; i < summaries_.size(); ++i) crossings.values.push_back(summarise(i, rows));
    }
    return crossings;
  }

  // Blank where no source row lies in both groups.
  Value total(Group row, Group column, size_t summary) {
    auto found = crossings_.find({row.depth, column.depth});
    if (found == crossings_.end())
      found = crossings_.emplace(std::pair(row.depth, column.depth), cross(row.depth, column.depth)).first;
    const auto& [ranks, values] = found->second;
    const auto place = std::ranges::lower_bound(ranks, std::pair(row.rank, column.rank));
    if (place == ranks.end() || *place != std::pair(row.rank, column.rank)) return {};
    return values[size_t(place - ranks.begin()) * summaries_.size() + summary];
  }

  Value shown(Group row, Group column, size_t index) {
    using Share = Summary::Share;
    const Summary& summary = summaries_[index];
    Value value = total(row, column, index);
    if (value.is_number() && summary.share != Share::none) {
      Value whole = total(summary.share == Share::of_row ? row : Group(),
                          summary.share == Share::of_column ? column : Group(), index);
      if (whole.is_error()) return whole;
      if (!whole.is_number() || whole.number() == 0) return div0_error("the total of a percentage is 0");
      value = Value(value.number() / whole.number(), kPercentDecimalFormat);
    }
    return value.is_number() && formats_[index] ? Value(value.number(), *formats_[index]) : value;
  }

  // Ties in an order by value go by key, in the same direction.
  std::vector<Group> children(const Tree& tree, Group parent) {
    const Rows& firsts = tree.first_rows[parent.depth + 1];
    const Rows& parents = tree.rankings[parent.depth].ranks;
    std::vector<std::pair<Value, Group>> ordered;
    const AxisField& field = tree.axis->fields[parent.depth];
    auto first = std::ranges::partition_point(firsts, [&](uint32_t row) { return parents[row] < parent.rank; });
    for (; first != firsts.end() && parents[*first] == parent.rank; ++first) {
      const Group child{parent.depth + 1, uint32_t(first - firsts.begin())};
      const bool is_row = &tree == &rows_;
      ordered.emplace_back(field.order_value < 0
                               ? Value()
                               : total(is_row ? child : Group(), is_row ? Group() : child, field.order_value),
                           child);
    }
    if (field.order_value >= 0) std::ranges::stable_sort(ordered, comes_before, &std::pair<Value, Group>::first);
    std::vector<Group> groups;
    groups.reserve(ordered.size());
    for (const auto& [value, child] : ordered) groups.push_back(child);
    if (field.is_descending) std::ranges::reverse(groups);
    return groups;
  }

  void list_lines(Tree& tree, Group parent, size_t first_shown) {
    const size_t field = parent.depth;
    for (const Group child : children(tree, parent)) {
      if (child.depth == tree.keys.size()) {
        tree.lines.push_back({child, first_shown});
      } else if (tree.collapsed[field][tree.key_index(child, field)]) {
        tree.lines.push_back({child, first_shown, true});
      } else {
        list_lines(tree, child, first_shown);
        if (tree.axis->fields[field].has_subtotals) tree.lines.push_back({child, field, true});
      }
      first_shown = field;
    }
  }

  void list_lines(Tree& tree) {
    if (!tree.keys.empty()) list_lines(tree, {}, 0);
    if (tree.keys.empty() || tree.axis->has_total) tree.lines.push_back({.is_total = true});
  }

  Value label(const Tree& tree, const Line& line, size_t field) const {
    if (line.group.depth == 0) return field == 0 ? Value(definition_.total_label) : Value();
    if (field < line.first_shown || field >= line.group.depth) return {};
    const Value& key = tree.key(line.group, field);
    if (!line.is_total || field + 1 < line.group.depth) return key;
    const AxisField& own = tree.axis->fields[field];
    return own.before_subtotal + display_text(key, context_.conventions()) + own.after_subtotal;
  }

  Value title(const AxisField& field) const {
    std::string text = header(column_of(field));
    if (field.date_part) text.append(" - ").append(field.date_part->name);
    if (field.buckets || !field.groups.empty()) text.insert(0, "Grouped ");
    text = field.label.value_or(text);
    return text.empty() ? Value() : Value(text);
  }

  Value name(const Summary& summary) const {
    return summary.label ? *summary.label : fmt::format("{} of {}", summary.name, header(column_of(summary.fields[0])));
  }

  // With a column field, the first row holds the titles of those fields, and each further row of the header their keys.
  Value header_cell(size_t row, size_t column) const {
    const std::vector<AxisField>& across = definition_.columns.fields;
    const std::vector<AxisField>& down = definition_.rows.fields;
    const bool is_last = int(row) + 1 == definition_.header_rows();
    if (int(column) < definition_.key_columns()) {
      if (down.empty()) return {};
      if (is_last) return title(down[column]);
      return row == 0 && column == 0 && summaries_.size() == 1 ? name(summaries_[0]) : Value();
    }
    column -= definition_.key_columns();
    if (across.empty()) return name(summaries_[column]);
    if (row == 0 && column < across.size()) return title(across[column]);
    if (row == 0) return column == across.size() && summaries_.size() > 1 ? Value(definition_.values_label) : Value();
    const size_t width = std::max<size_t>(summaries_.size(), 1);
    if (column / width >= columns_.lines.size()) return {};
    if (row > across.size()) return name(summaries_[column % width]);
    return column % width == 0 ? label(columns_, columns_.lines[column / width], row - 1) : Value();
  }

  Value body_cell(const Line& line, size_t column) {
    if (int(column) < definition_.key_columns())
      return rows_.keys.empty() && summaries_.size() == 1 ? name(summaries_[0]) : label(rows_, line, column);
    column -= definition_.key_columns();
    if (summaries_.empty() || column / summaries_.size() >= columns_.lines.size()) return {};
    return shown(line.group, columns_.lines[column / summaries_.size()].group, column % summaries_.size());
  }

  Value lay_out() {
    for (const Summary& summary : summaries_)
      formats_.push_back(summary.pattern ? std::optional(context_.conventions().format_for(*summary.pattern))
                                         : std::nullopt);
    const int top = definition_.header_rows();
    const size_t width =
        columns_.keys.empty()
            ? summaries_.size()
            : std::max<size_t>(columns_.lines.size() * std::max<size_t>(summaries_.size(), 1), top - 1);
    return make_array(top + int64_t(rows_.lines.size()), definition_.key_columns() + int64_t(width),
                      [&](int row, int column) {
                        if (column == 0) context_.poll();
                        return row < top ? header_cell(row, column) : body_cell(rows_.lines[row - top], column);
                      });
  }

  Context& context_;
  const Table& source_;
  const Definition& definition_;
  const std::vector<Summary>& summaries_;
  int row_count_ = 0;                       // of the source, below its headers
  std::vector<std::vector<Table>> inputs_;  // by summary, as is the next
  std::vector<std::optional<Format>> formats_;
  Rows kept_;  // the rows that pass the filters
  Tree rows_, columns_;
  std::map<std::pair<size_t, size_t>, Crossings> crossings_;  // by the two depths
};

}  // namespace

Value lay_out(Context& context, const Table& source, const Definition& definition) {
  return Pivot(context, source, definition).run();
}

}  // namespace sheaf::pivot
