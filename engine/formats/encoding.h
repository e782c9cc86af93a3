// Bytes become text here: as UTF-8, or as a BOM or the user says. Nothing is guessed.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sheaf {

bool is_utf8(std::string_view bytes);

// Valid UTF-8 without a BOM: a view of `bytes` if they are that already, or else of `storage`. Throws FileError.
// `first_line` numbers the lines in its message.
std::string_view decode(std::string_view bytes, const std::optional<std::string>& encoding, const std::string& path,
                        std::string& storage, int first_line = 1);

// With \n for each \r\n and each lone \r.
std::string with_line_feeds(std::string_view text);

// What the first bytes show a file to be, as in "a PDF document", if it is of a known kind that is no table or .sheet
// file.
std::optional<std::string_view> foreign_kind(std::string_view bytes);

}  // namespace sheaf
