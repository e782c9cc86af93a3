// All output goes through here, so that no control character in a user's text reaches a terminal, and colour and
// progress appear only on one. Any thread may print.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/value/range.h"

namespace sheaf::cli {

enum class Style { plain, bold, dim, red, green, yellow, blue, magenta, cyan };

// Results, to standard output. Throws FileError if it cannot be written.
void print(std::string_view text, Style style = Style::plain);
void print_line(std::string_view text = "", Style style = Style::plain);
// Lines that only people read. Their control characters are spelt out in a pipe too, which may end at a terminal.
void print_report(std::string_view lines, Style style = Style::plain);
void flush_output();

// All else, to standard error, as whole lines.
void print_note(std::string_view text, Style style = Style::plain);
// Shows a line on standard error until the next output. An empty one takes it away.
void print_transient(std::string_view text);
void clear_screen();

// The size of the terminal, if standard output is one.
std::optional<Size> terminal_size();

// The text on one line, with control characters and bytes that are not UTF-8 spelt out: \n, \u001b, \xff.
std::string visible(std::string_view text);
// At most that many columns of the text, ending in an ellipsis if it is cut.
std::string cut_to_width(std::string_view text, size_t width);

}  // namespace sheaf::cli
