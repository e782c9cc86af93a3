#include "apps/cli/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unicode/utf8.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "engine/formats/document.h"
#include "engine/value/unicode.h"

namespace sheaf::cli {
namespace {

struct Stream {
  FILE* file;
  bool is_terminal = isatty(fileno(file)) != 0;
  bool has_colour = is_terminal && variable("NO_COLOR").empty() && variable("TERM") != "dumb";

  static std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
  }
};

struct Terminal {
  std::mutex mutex;
  Stream out{stdout};
  Stream err{stderr};
  bool shows_transient = false;
  bool in_mid_line = false;
};

Terminal& terminal() {
  static Terminal one;
  return one;
}

// Moves past one character. Negative for bytes that are not UTF-8.
UChar32 next_character(std::string_view text, size_t& offset) {
  UChar32 character = 0;
  U8_NEXT(text, offset, text.size(), character);
  return character;
}

// With the two that override the direction of text, and so could show the next cell's digits backward.
bool is_control(UChar32 character) {
  return character < 0x20 || (character >= 0x7f && character < 0xa0) || character == 0x202d || character == 0x202e;
}

std::string spell_controls(std::string_view text, bool keep_layout) {
  std::string shown;
  for (size_t offset = 0; offset < text.size();) {
    const size_t start = offset;
    const UChar32 character = next_character(text, offset);
    const std::string_view bytes = text.substr(start, offset - start);
    if (character == '\n' || character == '\t') {
      shown += keep_layout ? bytes : character == '\n' ? "\\n" : "\\t";
    } else if (character < 0) {
      for (const char byte : bytes) shown += fmt::format("\\x{:02x}", uint8_t(byte));
    } else if (is_control(character)) {
      shown += fmt::format("\\u{:04x}", character);
    } else {
      shown += bytes;
    }
  }
  return shown;
}

std::string dressed(const Stream& stream, std::string_view text, Style style) {
  static constexpr int kCodes[] = {0, 1, 2, 31, 32, 33, 34, 35, 36};
  std::string safe = spell_controls(text, true);
  if (style == Style::plain || !stream.has_colour || text.empty()) return safe;
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[int(style)], safe);
}

void put(const Stream& stream, std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stream.file); }

void erase_transient(Terminal& terminal) {
  if (std::exchange(terminal.shows_transient, false)) put(terminal.err, "\r\x1b[K");
}

void check_output() {
  if (!std::ferror(stdout)) return;
  std::clearerr(stdout);
  throw FileError("standard output", std::strerror(errno));
}

std::optional<Size> size_of(const Stream& stream) {
  if (!stream.is_terminal) return std::nullopt;
  winsize size{};
  if (ioctl(fileno(stream.file), TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return Size{24, 80};
  return Size{size.ws_row, size.ws_col};
}

}  // namespace

void print(std::string_view text, Style style) {
  if (text.empty()) return;
  Terminal& all = terminal();
  const std::lock_guard lock(all.mutex);
  if (all.out.is_terminal) {
    erase_transient(all);
    put(all.out, dressed(all.out, text, style));
    all.in_mid_line = !text.ends_with('\n');
  } else {
    put(all.out, text);
  }
  check_output();
}

void print_line(std::string_view text, Style style) {
  print(text, style);
  print("\n");
}

void print_report(std::string_view lines, Style style) {
  if (lines.ends_with('\n')) lines.remove_suffix(1);
  print_line(spell_controls(lines, true), style);
}

void flush_output() {
  std::fflush(stdout);
  check_output();
}

void print_note(std::string_view text, Style style) {
  Terminal& all = terminal();
  const std::lock_guard lock(all.mutex);
  erase_transient(all);
  std::fflush(stdout);
  if (text.ends_with('\n')) text.remove_suffix(1);
  put(all.err, dressed(all.err, text, style) + '\n');
}

void print_transient(std::string_view text) {
  Terminal& all = terminal();
  const std::lock_guard lock(all.mutex);
  erase_transient(all);
  const std::optional<Size> size = size_of(all.err);
  if (!size || text.empty() || all.in_mid_line || Stream::variable("TERM") == "dumb") return;
  put(all.err, dressed(all.err, cut_to_width(visible(text), size->columns - 1), Style::dim));
  all.shows_transient = true;
}

void clear_screen() {
  if (terminal().out.is_terminal) put(terminal().out, "\x1b[H\x1b[2J");
}

std::optional<Size> terminal_size() { return size_of(terminal().out); }

std::string visible(std::string_view text) { return spell_controls(text, false); }

std::string cut_to_width(std::string_view text, size_t width) {
  if (display_width(text) <= width) return std::string(text);
  size_t end = 0;
  for (size_t offset = 0, used = 0; offset < text.size(); end = offset) {
    next_character(text, offset);
    used += display_width(text.substr(end, offset - end));
    if (used >= width) break;
  }
  return fmt::format("{}…", text.substr(0, end));
}

}  // namespace sheaf::cli
