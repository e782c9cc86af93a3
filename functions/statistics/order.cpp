// Ranks, percentiles, modes and frequencies: what depends on the order of numbers.
#include <fmt/format.h>

#include <numeric>

#include "engine/builtin/builtin.h"
#include "engine/builtin/index_demand.h"
#include "engine/run/select/sparse.h"
#include "engine/value/decimal.h"
#include "engine/value/locale/number_text.h"
#include "functions/statistics/distributions.h"
#include "functions/statistics/samples.h"

namespace sheaf {
namespace {

// Numbers that can be asked about their order. Until they are sorted, each question takes a pass.
class Ordered {
 public:
  explicit Ordered(const Numbers& numbers) : numbers_(numbers.begin(), numbers.end()), format_(numbers.format) {}
  Ordered(const Table& table, Context& context) {
    if (table.is_single_value() && !table.borrow(0, 0).is_blank()) {
      take(coerce_to_number(table.borrow(0, 0), context));
    } else {
      table.for_each([this](const Value& value) { return take(value); });
    }
  }

  void sort() {
    std::sort(numbers_.begin(), numbers_.end());
    is_sorted_ = true;
  }

  const Value& error() const { return error_; }  // the table's first, or blank
  size_t size() const { return numbers_.size(); }
  Format format() const { return format_; }

  // The number that has `index` others before it.
  double at(size_t index) {
    if (!is_sorted_) select(ptrdiff_t(index));
    return numbers_[index] + 0.0;  // 0 and -0 may stand in either order
  }

  // The same between two numbers.
  double interpolated(double position) {
    const auto index = size_t(position);
    const double low = at(index);
    return position > double(index) ? low + (position - double(index)) * (at(index + 1) - low) : low;
  }

  struct Standing {
    size_t below = 0;
    size_t equal = 0;
  };

  Standing standing(double value) {
    if (is_sorted_) {
      const auto [first, last] = std::equal_range(numbers_.begin(), numbers_.end(), value);
      return {size_t(first - numbers_.begin()), size_t(last - first)};
    }
    Standing standing;
    for (const double number : numbers_) {
      standing.below += number < value;
      standing.equal += number == value;
    }
    return standing;
  }

 private:
  // Near either end, one pass that keeps the few best has branches that the processor foresees.
  void select(ptrdiff_t index) {
    const ptrdiff_t few = std::ssize(numbers_) / 64;
    const ptrdiff_t from_end = std::ssize(numbers_) - index;
    if (index < few) {
      std::partial_sort(numbers_.begin(), numbers_.begin() + index + 1, numbers_.end());
    } else if (from_end <= few) {
      std::partial_sort(numbers_.rbegin(), numbers_.rbegin() + from_end, numbers_.rend(), std::greater());
    } else {
      std::nth_element(numbers_.begin(), numbers_.begin() + index, numbers_.end());
    }
  }

  bool take(const Value& value) {
    if (value.is_error()) error_ = value;
    if (value.is_number()) {
      if (numbers_.empty()) format_ = value.format();
      numbers_.push_back(value.number());
    }
    return !value.is_error();
  }

  std::vector<double> numbers_;
  Format format_;
  Value error_;
  bool is_sorted_ = false;
};

// A parameter: the numbers of a table, kept and sorted if it is asked about again and again.
class Data {
 public:
  static constexpr Parameter kParameter{Passing::table};
  static Data from(const Value& value, Context& context) { return {value, context}; }

  // answer(Ordered&), or the table's first error.
  template <class Answer>
  Value ask(Answer answer) const {
    const auto ask_of = [&](Ordered& numbers) {
      return numbers.error().is_error() ? numbers.error() : Value(answer(numbers));
    };
    const auto kept = table_.count() >= kFewestCellsToIndex ? context_.cached<Kept>(table_) : nullptr;
    if (!kept || !kept->demand.is_due()) {
      Ordered numbers(table_, context_);
      return ask_of(numbers);
    }
    if (!kept->numbers) kept->numbers.emplace(table_, context_).sort();
    return ask_of(*kept->numbers);
  }

 private:
  struct Kept {
    IndexDemand<6> demand;
    std::optional<Ordered> numbers;
  };

  Data(const Value& value, Context& context)
      : compacted_(is_deferred(value) ? compacted(context, value, Skipped::non_numbers) : Value()),
        table_(compacted_.is_blank() ? value : compacted_, context.cells()),
        context_(context) {}

  Value compacted_;
  Table table_;
  Context& context_;
};

enum class Ends { included, excluded };
enum class Ties { best, averaged };

Value no_numbers() { return num_error("there are no numbers"); }

Value nth(const Data& data, int64_t n, bool ascending) {
  return data.ask([=](Ordered& numbers) -> Value {
    if (size_t(n) > numbers.size())
      return num_error(fmt::format("n is {}, but the count of numbers is {}", n, numbers.size()));
    return {numbers.at(ascending ? n - 1 : numbers.size() - n), numbers.format()};
  });
}

Value percentile(const Data& data, double share, Ends ends) {
  return data.ask([=](Ordered& numbers) -> Value {
    if (numbers.size() == 0) return no_numbers();
    const auto last = double(numbers.size() - 1);
    if (ends == Ends::included) return {numbers.interpolated(share * last), numbers.format()};
    const double rank = share * (last + 2);
    if (compare_numbers(rank, 1) < 0 || compare_numbers(rank, last + 1) > 0) {
      return num_error("there are too few numbers for a percentile so near an end");
    }
    return {numbers.interpolated(std::clamp(rank - 1, 0.0, last)), numbers.format()};
  });
}

Value rank(double value, const Data& data, bool ascending, Ties ties) {
  return data.ask([=](Ordered& numbers) -> Value {
    const auto [below, equal] = numbers.standing(value);
    if (equal == 0) return na_error(fmt::format("{} is not in the data", plain_number(value)));
    const auto ahead = double(ascending ? below : numbers.size() - below - equal);
    return ahead + (ties == Ties::averaged ? double(equal + 1) / 2 : 1);
  });
}

Value percent_rank(const Data& data, double value, int64_t digits, Ends ends) {
  return data.ask([=](Ordered& numbers) -> Value {
    const auto [below, equal] = numbers.standing(value);
    if (equal == 0 && (below == 0 || below == numbers.size())) {
      return na_error(fmt::format("{} is outside the range of the data", plain_number(value)));
    }
    if (numbers.size() == 1) return 1;
    auto position = double(below);
    if (equal == 0) {
      const double next = numbers.at(below);
      position -= (next / 2 - value / 2) / (next / 2 - numbers.at(below - 1) / 2);  // halved, so as not to overflow
    }
    const auto count = double(numbers.size());
    const double share = ends == Ends::included ? position / (count - 1) : (position + 1) / (count + 1);
    if (!(share > 0)) return share;
    return round_decimal(share,
                         int(digits < 1 ? 3 : std::min<int64_t>(digits, 15)) - 1 - int(std::floor(std::log10(share))));
  });
}

Value median(const Numbers& values) {
  if (values.empty()) return no_numbers();
  Ordered numbers(values);
  const double upper = numbers.at(values.size() / 2);
  return {values.size() % 2 == 1 ? upper : std::midpoint(numbers.at(values.size() / 2 - 1), upper), values.format};
}

Value trimmed_mean(const NumberList& values, double share) {
  if (values.empty()) return no_numbers();
  std::vector<double> sorted(values.begin(), values.end());
  std::sort(sorted.begin(), sorted.end());
  const size_t cut = std::min(size_t(to_15_digits(share * double(sorted.size())) / 2), (sorted.size() - 1) / 2);
  const auto kept = std::span(sorted).subspan(cut, sorted.size() - 2 * cut);
  return {sum_of(kept) / double(kept.size()), values.format};
}

// Each number with its position, in the order of the numbers, and of the positions among equals.
std::vector<std::pair<double, size_t>> sorted_with_positions(std::span<const double> numbers) {
  std::vector<std::pair<double, size_t>> sorted;
  sorted.reserve(numbers.size());
  for (const double number : numbers) sorted.emplace_back(number, sorted.size());
  std::sort(sorted.begin(), sorted.end());
  return sorted;
}

// A column of the commonest numbers, in the order in which they first occur.
Value modes(const Numbers& values) {
  const auto sorted = sorted_with_positions(values);
  std::vector<size_t> counts(values.size());  // at each number's first position
  for (size_t i = 0, first = 0; i < sorted.size(); ++i) {
    if (sorted[i].first != sorted[first].first) first = i;
    ++counts[sorted[first].second];
  }
  const size_t most = counts.empty() ? 0 : *std::max_element(counts.begin(), counts.end());
  if (most < 2) return na_error("no number occurs more than once");
  std::vector<double> commonest;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == most) commonest.push_back(values[i]);
  }
  return array_of({int(commonest.size()), 1}, commonest, values.format);
}

Value ascending_modes(const Numbers& values) {
  Value all = modes(values);
  if (all.is_error()) return all;
  std::vector<double> sorted(all.array().numbers().begin(), all.array().numbers().end());
  std::sort(sorted.begin(), sorted.end());
  return array_of(all.array().size(), sorted, values.format);
}

// Booleans count as 0 and 1, and text does not count.
Value frequencies(Context& context, const Table& data, std::span<const double> classes) {
  if (Value refusal = check_array_size(int64_t(classes.size()) + 1, 1); refusal.is_error()) return refusal;
  const auto bounds = sorted_with_positions(classes);
  std::vector<double> counts(classes.size() + 1);
  Value error;
  data.for_each([&](const Value& element) {
    const Value value = data.is_single_value() ? coerce_to_number(element, context) : element.borrow();
    if (value.is_error()) error = value;
    if (!value.is_number() && !value.is_boolean()) return !value.is_error();
    const auto bound = std::lower_bound(bounds.begin(), bounds.end(), std::pair(value.number(), size_t{0}));
    ++counts[bound == bounds.end() ? classes.size() : bound->second];
    return true;
  });
  return error.is_error() ? error : array_of({int(counts.size()), 1}, counts);
}

constexpr NumberRule kQuartile{.low = 0, .high = 4};
constexpr NumberRule kInnerQuartile{.low = 1, .high = 3};

constexpr Builtin kFunctions[] = {
    {"LARGE(data, n)",
     "The nth largest number.",
     {"LARGE({4, 9, 7}, 2)", "7"},
     [](const Data& data, Natural n) { return nth(data, n, false); }},
    {"SMALL(data, n)",
     "The nth smallest number.",
     {"SMALL({4, 9, 7}, 1)", "4"},
     [](const Data& data, Natural n) { return nth(data, n, true); }},
    {"MEDIAN(values...)",
     "The middle number, or the mean of the middle two.",
     {"MEDIAN(1, 3, 4, 90)", "3.5"},
     [](Numbers values) { return median(values); }},
    {"TRIMMEAN(data, exclude_proportion)",
     "The mean without a share of the numbers, half of it from each end.",
     {"TRIMMEAN({1, 3, 4, 90}, 0.5)", "3.5"},
     [](NumberList data, ProbabilityBelowOne share) { return trimmed_mean(data, share); }},

    {"PERCENTILE(data, percentile)",
     "The value at a percentile from 0 to 1, by interpolation.",
     {"PERCENTILE({10, 20, 40}, 0.75)", "30"},
     [](const Data& data, Probability share) { return percentile(data, share, Ends::included); },
     {.aliases = "PERCENTILE.INC"}},
    {"PERCENTILE.EXC(data, percentile)",
     "The value at a percentile, with 0 and 1 lying beyond the data.",
     {"PERCENTILE.EXC({10, 20, 40}, 0.75)", "40"},
     [](const Data& data, OpenProbability share) { return percentile(data, share, Ends::excluded); }},
    {"QUARTILE(data, quartile_number)",
     "The value at a quartile from 0 to 4.",
     {"QUARTILE({10, 20, 40}, 1)", "15"},
     [](const Data& data, Checked<int64_t, kQuartile> quartile) {
       return percentile(data, quartile / 4.0, Ends::included);
     },
     {.aliases = "QUARTILE.INC"}},
    {"QUARTILE.EXC(data, quartile_number)",
     "The value at a quartile from 1 to 3, as PERCENTILE.EXC counts.",
     {"QUARTILE.EXC({10, 20, 40}, 1)", "10"},
     [](const Data& data, Checked<int64_t, kInnerQuartile> quartile) {
       return percentile(data, quartile / 4.0, Ends::excluded);
     }},

    {"RANK(value, data, [is_ascending])",
     "A value's place in the data, from the largest down. Ties share the best place.",
     {"RANK(7, {7, 9, 7, 4})", "2"},
     [](double value, const Data& data, Opt<bool> ascending) {
       return rank(value, data, ascending.value_or(false), Ties::best);
     },
     {.aliases = "RANK.EQ"}},
    {"RANK.AVG(value, data, [is_ascending])",
     "As RANK, but ties share the mean of their places.",
     {"RANK.AVG(7, {7, 9, 7, 4})", "2.5"},
     [](double value, const Data& data, Opt<bool> ascending) {
       return rank(value, data, ascending.value_or(false), Ties::averaged);
     }},
    {"PERCENTRANK(data, value, [significant_digits])",
     "The percentile at which a value lies, from 0 to 1.",
     {"PERCENTRANK({10, 20, 40}, 30)", "0.75"},
     [](const Data& data, double value, Opt<Integer> digits) {
       return percent_rank(data, value, digits.value_or(3), Ends::included);
     },
     {.aliases = "PERCENTRANK.INC"}},
    {"PERCENTRANK.EXC(data, value, [significant_digits])",
     "The percentile of a value, as PERCENTILE.EXC counts.",
     {"PERCENTRANK.EXC({10, 20, 40}, 40)", "0.75"},
     [](const Data& data, double value, Opt<Integer> digits) {
       return percent_rank(data, value, digits.value_or(3), Ends::excluded);
     }},

    {"MODE(values...)",
     "The commonest number. Of several, the one that comes first.",
     {"MODE(4, 9, 9, 7)", "9"},
     [](Numbers values) {
       const Value all = modes(values);
       return all.is_error() ? all : all.array().at(0);
     },
     {.aliases = "MODE.SNGL"}},
    {"MODE.MULT(values...)",
     "A column of the commonest numbers, from the least up.",
     {"MODE.MULT(4, 4, 9, 9, 7)", "{4; 9}"},
     [](Numbers values) { return ascending_modes(values); },
     {Trait::spills}},
};

constexpr Builtin kArrayFunctions[] = {
    {"FREQUENCY(data, classes)",
     "A column that counts the numbers up to each class's bound, and then those above all.",
     {"FREQUENCY({1, 5, 6, 7, 20}, {5, 10})", "{2; 2; 1}"},
     [](Context& context, const Table& data, NumberList classes) { return frequencies(context, data, classes); },
     {.traits = Trait::spills, .shape = ResultShape::array}},
};

}  // namespace

Family order_functions() { return {"statistical", kFunctions}; }
Family frequency_functions() { return {"array", kArrayFunctions}; }

}  // namespace sheaf
