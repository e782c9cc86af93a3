// The formulas of earlier loads, for a host that loads nearly the same text again and again, as an editor does. One
// load may use it at a time.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/formats/input.h"

namespace sheaf {

class FormulaCache {
 public:
  // Gives what read_formula does. A formula that has only moved in its file is copied, and not parsed.
  std::variant<FormulaPtr, SyntaxError> read(std::string_view text, const Conventions& conventions, Position origin,
                                             const SourcePlace& place);
  // Forgets those that were not read since the last sweep.
  void sweep();

  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    FormulaPtr formula;
    char decimal_mark = '.';  // of the conventions, which the formula need not follow
    bool was_read = false;
  };

  boost::unordered_flat_map<size_t, Entry> entries_;  // by a hash of the text and the origin
};

}  // namespace sheaf
