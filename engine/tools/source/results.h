// A calculated workbook's results, placed in its source: what an editor shows beside the text.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/tools/source/finding.h"
#include "engine/tools/source/symbols.h"

namespace sheaf {

struct ValueHint {
  const char* after = nullptr;  // the end of a formula in the file
  std::string value;
};

class SourceResults {
 public:
  // Calculates the cells, the names and the expectations, so that nothing later takes long. Both must outlive it.
  SourceResults(Document& document, const Source& source);

  const std::vector<Finding>& failed_expectations() const { return failed_; }
  // On one short line. Of an address or a named range; "" for other symbols.
  std::string value_of(const Occurrence& symbol) const;
  // For each formula of a cell or a name that ends in this part of the file.
  std::vector<ValueHint> hints(std::string_view part) const;

 private:
  std::string shown(const Value& value) const;
  std::string shown_in(const Range& cells) const;
  std::string value_of(const NamedRange& range) const;

  Workbook& workbook_;
  const Source& source_;
  std::vector<Finding> failed_;
  std::map<std::pair<std::string, int>, std::string> names_;  // by name and scope
};

}  // namespace sheaf
