// Follows arrays and ranges through formulas, into named functions too, without calculating them. It finds where one
// is cut to a single value for want of ARRAYFORMULA. What may well be a single value is taken for one.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <memory>
#include <set>

#include "engine/grid/reach.h"
#include "engine/grid/rectangle_index.h"

namespace sheaf {

class ShapeChecker {
 public:
  using Report = std::function<void(const Formula& formula, const SyntaxNode& node, std::string message)>;

  ShapeChecker(const Workbook& workbook, Report report) : workbook_(workbook), report_(std::move(report)) {}

  // `cells` hold the formula, unless it stands outside the grid.
  void check(const BoundFormula& bound, std::optional<Range> cells, bool array_mode);
  // As if it were called with single values, unless a formula checked before calls it.
  void check_if_uncalled(const NamedFunction& function);

  // Whether a formula hands the cell, or a cell that copies it, to SPLIT at commas. All must have been checked.
  bool is_split(Cell cell);

 private:
  struct Shape {
    // A lined range is one that people do use for the cell in the formula's own row: a name, or A:A in a fill.
    enum class Kind : uint8_t { single, lined_range, range, array };

    Kind kind = Kind::single;
    Range source;             // the cells that the value is taken from, if any
    bool is_certain = false;  // a single value may otherwise stand for an unknown one

    bool has_source() const { return source.sheet != kNoSheet; }
  };
  using Shapes = boost::container::small_vector<Shape, 4>;
  class Walk;

  Shape call(const NamedFunction& function, const Shapes& arguments, bool array_mode, bool intersects);

  const Workbook& workbook_;
  Report report_;
  // Every function that was called is a key. Most are followed just once, so a body is kept only from the second time
  // on.
  boost::unordered_flat_map<const NamedFunction*, std::unique_ptr<BoundFormula>> bodies_;
  boost::unordered_flat_map<size_t, Shape> results_;  // by a hash of the arguments of `call`
  std::set<Range> split_;
  std::vector<std::pair<Range, Range>> copies_;  // cells with a formula, and the source of its result
  RectangleIndex<bool> split_index_;             // made at the first question
  std::vector<RectangleIndex<bool>::Entry> split_entries_;
  int depth_ = 0;
  int64_t visits_left_ = 0;
};

}  // namespace sheaf
