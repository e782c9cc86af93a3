// Reads text as Sheets reads what is typed into a cell.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/value/value.h"

namespace sheaf {

class Conventions;
struct Locale;

// A number, percent, amount of money, date or time, with the format that it was written in.
std::optional<Value> parse_number(std::string_view text, const Conventions& conventions);

// Whether it starts with a word that no number or date starts with. This is quick, and may miss some.
bool starts_with_plain_word(std::string_view text, const Locale& locale);

// Also booleans, error codes and the apostrophe that forces text. "" is blank, and all else is text, never a formula.
Value parse_input(std::string_view text, const Conventions& conventions);

// The same two for text in a formula. Where dates have full stops, they also read "3.7" as a day and month, as Sheets
// does. In a file that is far more likely a number with the wrong decimal mark, and stays text.
std::optional<Value> text_to_number(std::string_view text, const Conventions& conventions);
Value text_to_value(std::string_view text, const Conventions& conventions);

// What to type to get exactly this number back. It brings the format too where some spelling does.
std::string number_as_input(double number, Format format, const Conventions& conventions);

}  // namespace sheaf
