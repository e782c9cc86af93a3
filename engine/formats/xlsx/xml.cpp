#include "engine/formats/xlsx/xml.h"

#include <expat.h>
#include <fmt/format.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <charconv>
#include <cmath>

#include "engine/formats/scan.h"

namespace sheaf::xlsx {
namespace {

constexpr int kMaxDepth = 100;
constexpr size_t kEscapeSize = 7;

std::string_view without_prefix(const char* name) {
  const char* end = name;
  for (; *end != 0; ++end)
    if (*end == ':') name = end + 1;
  return {name, end};
}

struct Parse {
  const OnOpen& open;
  const OnClose& close;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser{XML_ParserCreate(nullptr), XML_ParserFree};
  std::string text;
  int depth = 0;
  size_t since_tag = 0;  // bytes
  std::exception_ptr failure;

  // An exception must not pass through expat.
  template <class Step>
  static void guarded(void* self, Step step) {
    Parse& parse = *static_cast<Parse*>(self);
    if (parse.failure) return;
    try {
      step(parse);
    } catch (...) {
      parse.failure = std::current_exception();
      XML_StopParser(parse.parser.get(), XML_FALSE);
    }
  }

  static void on_open(void* self, const char* name, const char** attributes) {
    guarded(self, [&](Parse& parse) {
      if (++parse.depth > kMaxDepth) throw Damage("the file is damaged: its XML is nested too deeply");
      parse.open(without_prefix(name), Attributes(attributes));
      parse.text.clear();
      parse.since_tag = 0;
    });
  }
  static void on_close(void* self, const char* name) {
    guarded(self, [&](Parse& parse) {
      --parse.depth;
      if (parse.close) parse.close(without_prefix(name), parse.text);
      parse.text.clear();
    });
  }
  static void on_text(void* self, const char* text, int size) {
    guarded(self, [&](Parse& parse) { parse.text.append(text, size); });
  }
  static void on_doctype(void* self, const char*, const char*, const char*, int) {
    guarded(self, [](Parse&) {
      throw Damage("its XML has a DOCTYPE, whose entities could expand without end, and no workbook needs one");
    });
  }
};

// The UTF-16 unit of the _xHHHH_ that the text starts with.
std::optional<UChar32> escaped_unit(std::string_view text) {
  if (text.size() < kEscapeSize || !text.starts_with("_x") || text[kEscapeSize - 1] != '_') return {};
  uint16_t unit = 0;
  const char* const end = text.data() + kEscapeSize - 1;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? std::optional(unit) : std::nullopt;
}

// The closing _ may come from escaping the next character.
bool looks_escaped(std::string_view text) {
  return text.starts_with("_x") && escaped_unit(std::string(text.substr(0, kEscapeSize - 1)) + '_');
}

std::string escape(std::string_view text, std::string_view as_numbers) {
  std::string escaped;
  while (!text.empty()) {
    const char c = text[0];
    if (text.starts_with("\uFFFE") || text.starts_with("\uFFFF")) {
      escaped += scan::take(text, 3) == "\uFFFE" ? "_xFFFE_" : "_xFFFF_";
      continue;
    }
    if (c == '&' || c == '<' || c == '>')
      escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : "&gt;";
    else if (as_numbers.find(c) != std::string_view::npos)
      escaped += fmt::format("&#{};", int(c));
    else if ((uint8_t(c) < ' ' && c != '\n' && c != '\t') || looks_escaped(text))
      escaped += fmt::format("_x{:04X}_", int(c));
    else
      escaped += c;
    text.remove_prefix(1);
  }
  return escaped;
}

}  // namespace

std::optional<std::string_view> Attributes::find(std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2)
    if (name[0] == ':' ? std::string_view(*pair).ends_with(name) : **pair == name[0] && *pair == name) return pair[1];
  return {};
}

int Attributes::integer(std::string_view name, int if_absent) const {
  const std::string_view text = (*this)[name];
  std::from_chars(text.data(), text.data() + text.size(), if_absent);
  return if_absent;
}

void read_xml(ZipReader& archive, std::string_view part, const OnOpen& open, const OnClose& close) {
  Parse parse{open, close};
  XML_Parser parser = parse.parser.get();
  XML_SetUserData(parser, &parse);
  XML_SetElementHandler(parser, Parse::on_open, Parse::on_close);
  XML_SetCharacterDataHandler(parser, Parse::on_text);
  XML_SetStartDoctypeDeclHandler(parser, Parse::on_doctype);
  const auto feed = [&](std::string_view bytes) {
    parse.since_tag += bytes.size();
    if (parse.since_tag > kLongestXmlPiece)
      throw Damage(fmt::format("{} has a tag or a text of over {} MB", part, kLongestXmlPiece >> 20));
    if (XML_Parse(parser, bytes.data(), int(bytes.size()), bytes.empty()) == XML_STATUS_OK) return;
    if (parse.failure) std::rethrow_exception(parse.failure);
    throw Damage(fmt::format("the file is damaged: {}, line {}: {}", part, XML_GetCurrentLineNumber(parser),
                             XML_ErrorString(XML_GetErrorCode(parser))));
  };
  archive.read(part, feed);
  feed("");
}

std::string decode_escapes(std::string_view text) {
  std::string plain;
  while (true) {
    plain += scan::take(text, text.find("_x"));
    if (text.empty()) return plain;
    const auto unit = escaped_unit(text);
    const std::string_view taken = scan::take(text, unit ? kEscapeSize : 1);
    if (!unit) {
      plain += taken;
      continue;
    }
    UChar32 character = U16_IS_SURROGATE(*unit) ? 0xFFFD : *unit;
    if (const auto trail = escaped_unit(text); U16_IS_LEAD(*unit) && trail && U16_IS_TRAIL(*trail)) {
      character = U16_GET_SUPPLEMENTARY(*unit, *trail);
      text.remove_prefix(kEscapeSize);
    }
    char bytes[U8_MAX_LENGTH];
    size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, character);
    plain.append(bytes, size);
  }
}

std::string escape(std::string_view text) { return escape(text, ""); }

std::string attribute(std::string_view name, std::string_view value) {
  return fmt::format(" {}=\"{}\"", name, escape(value, "\"\n\t"));
}

std::optional<double> to_number(std::string_view text) {
  text = scan::trim(text);
  scan::skip(text, "+");
  double number = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_valid = fault == std::errc() && end == text.data() + text.size() && std::isfinite(number);
  return is_valid ? std::optional(number + 0.0) : std::nullopt;
}

}  // namespace sheaf::xlsx
