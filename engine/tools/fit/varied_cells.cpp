#include "engine/tools/fit/varied_cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/value/coerce.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/number_text.h"
#include "engine/value/locale/typed_input.h"

namespace sheaf {
namespace {

constexpr size_t kMaxVariables = 10'000;

struct DelimitedText {
  std::vector<double> numbers;
  std::vector<std::string> gaps;
  char decimal_mark = '.';
};

// The adam library's vectors have commas between their items and decimal points in every locale. So a text with commas
// and no other delimiter is read that way, as it would otherwise hold one number at most.
char decimal_mark_of(std::string_view text, const Conventions& conventions) {
  const bool has_only_commas =
      text.find(',') != std::string_view::npos && text.find_first_of(";| \t\n") == std::string_view::npos;
  return has_only_commas ? '.' : conventions.locale().decimal_mark;
}

// Has no numbers unless all items are numbers.
DelimitedText read_delimited(std::string_view text, const Conventions& conventions) {
  const char decimal_mark = decimal_mark_of(text, conventions);
  const std::string_view delimiters = decimal_mark == ',' ? ";| \t\n" : ";| \t\n,";
  DelimitedText read{.decimal_mark = decimal_mark};
  for (size_t end = 0;;) {
    const size_t start = text.find_first_not_of(delimiters, end);
    read.gaps.emplace_back(text.substr(end, start - end));
    if (start == std::string_view::npos) return read;
    end = std::min(text.find_first_of(delimiters, start), text.size());
    std::string item(text.substr(start, end - start));
    std::replace(item.begin(), item.end(), decimal_mark, conventions.locale().decimal_mark);
    const std::optional<Value> number = parse_number(item, conventions);
    if (!number) return {};
    read.numbers.push_back(number->number());
  }
}

}  // namespace

VariedCells::VariedCells(Workbook& workbook, const FitRequest& request) : workbook_(workbook) {
  std::set<Cell> seen;
  for (const Range& range : request.vary) {
    for (Cell cell = range.corner(); cell.row <= range.bottom; ++cell.row) {
      for (cell.column = range.left; cell.column <= range.right; ++cell.column) {
        if (seen.insert(cell).second) add(cell, request.bounds);
      }
    }
  }
  for (const FitBounds& bounds : request.bounds) {
    const auto is_bounded = [&](const Range& range) { return !bounds.cells || bounds.cells->overlaps(range); };
    if (std::none_of(request.vary.begin(), request.vary.end(), is_bounded)) {
      throw FitError(fmt::format("{} has bounds but is not varied", workbook.address(*bounds.cells)));
    }
  }
}

VariedCells::~VariedCells() {
  for (const Varied& varied : cells_) workbook_.set_value(varied.cell, varied.original);
}

void VariedCells::add(Cell cell, std::span<const FitBounds> bounds) {
  const std::string address = workbook_.address(Range::of(cell));
  const auto refuse = [&](std::string_view cause) {
    throw FitError(fmt::format("cannot vary {}: {}", address, cause));
  };
  if (workbook_.formula(cell)) refuse("it holds a formula");
  const Value input = workbook_.input(cell);
  if (const auto spill = input.is_blank() ? workbook_.spill_at(cell) : std::nullopt) {
    refuse(fmt::format("the formula in {} spills into it", workbook_.address(Range::of(spill->corner()))));
  }

  DelimitedText held;
  if (input.is_text()) held = read_delimited(input.text(), workbook_.conventions());
  if (input.is_number() || input.is_blank()) held.numbers = {input.is_blank() ? 0 : input.number()};
  if (held.numbers.empty()) refuse(fmt::format("{} is not a number or a list of numbers", describe(input)));
  if (variables_.size() + held.numbers.size() > kMaxVariables) {
    refuse(fmt::format("a fit varies at most {} numbers", kMaxVariables));
  }

  FitBounds own;
  for (const FitBounds& given : bounds) {
    if (given.cells && !given.cells->contains(cell)) continue;
    own.low = std::max(own.low, given.low);
    own.high = std::min(own.high, given.high);
  }
  if (own.low > own.high) refuse("its lower bound is above its upper bound");

  cells_.push_back({cell, input, input, variables_.size(), std::move(held.gaps), held.decimal_mark});
  for (size_t i = 0; i < held.numbers.size(); ++i) {
    variables_.push_back({held.numbers.size() == 1 ? address : fmt::format("item {} of {}", i + 1, address),
                          std::clamp(held.numbers[i], own.low, own.high), own.low, own.high});
  }
}

Value VariedCells::input_at(const Varied& varied, std::span<const double> point) const {
  if (varied.gaps.empty()) return {point[varied.first], varied.original.format()};
  std::string text = varied.gaps[0];
  for (size_t i = 1; i < varied.gaps.size(); ++i) {
    std::string number = exact_number(point[varied.first + i - 1]);
    std::replace(number.begin(), number.end(), '.', varied.decimal_mark);
    text.append(number).append(varied.gaps[i]);
  }
  return text;
}

std::vector<CellInput> VariedCells::inputs_at(std::span<const double> point) const {
  std::vector<CellInput> inputs;
  inputs.reserve(cells_.size());
  for (const Varied& varied : cells_) inputs.push_back({varied.cell, input_at(varied, point)});
  return inputs;
}

void VariedCells::move_to(std::span<const double> point) {
  for (Varied& varied : cells_) {
    Value input = input_at(varied, point);
    if (identical(input, varied.current)) continue;
    workbook_.set_value(varied.cell, input);
    varied.current = std::move(input);
  }
}

}  // namespace sheaf
