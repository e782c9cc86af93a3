// Finds how a CSV file is laid out from its first lines, which vote: a title or a ragged row is outvoted.
#pragma once

#include <string_view>

#include "engine/formats/csv/csv.h"

namespace sheaf {

// Takes a first line such as "sep=;" off the text. `comma_is_decimal` is what the locale says.
CsvDialect find_dialect(std::string_view& text, std::string_view path, bool comma_is_decimal);

// The length of the start of the text that is made of whole records, whatever the separator.
size_t whole_records(std::string_view text);

}  // namespace sheaf
