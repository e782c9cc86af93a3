// What the tools that work on a .sheet file's text must know, so as to change neither its look nor its meaning.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/formats/sheet/statement.h"
#include "engine/value/locale/conventions.h"

namespace sheaf {

// \n or \r\n, as the first line has it, or else \r if there are only those.
std::string_view line_end_of(std::string_view bytes);

// The text, which has \n for its line ends, with the BOM and the line ends of the file's old bytes.
std::string in_style_of(std::string_view old_bytes, std::string_view text);

// The name in a header, or the value of a setting.
std::string unquoted_body(const Statement& statement);

// The header that starts a section for that sheet, with its line end.
std::string header_for(std::string_view sheet);

bool is_setting(const Statement& statement, std::string_view key);
bool is_sheet_setting(const Statement& statement);
bool names_a_file(const Statement& statement);
// The parts of a statement that are formulas, without their `=`. Those in a table still have their escapes.
std::vector<std::string_view> formulas_in(const Statement& statement);

// That of the file's own `set locale`, for which it is spelt whatever an option says.
std::optional<Locale> stated_locale(const Source& source);

}  // namespace sheaf
