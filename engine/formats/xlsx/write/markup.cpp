#include "engine/formats/xlsx/write/markup.h"

#include <expat.h>
#include <fmt/format.h>

#include <charconv>
#include <memory>

#include "engine/formats/scan.h"
#include "engine/formats/xlsx/xml.h"
#include "engine/value/assert.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;
constexpr size_t kNone = string_view::npos;

[[noreturn]] void malformed() { throw Damage("its XML is damaged"); }

bool is_in_name(char c) { return uint8_t(c) > ' ' && c != '>' && c != '/' && c != '='; }

// Takes all up to the end of the next start or end tag, and gives that tag, or nothing if there is none.
string_view take_tag(string_view& xml) {
  while (true) {
    scan::take_while(xml, [](char c) { return c != '<'; });
    if (xml.size() < 2) return {};
    if (xml[1] != '!' && xml[1] != '?') break;
    const string_view closer = xml[1] == '?' ? "?>" : xml.starts_with("<!--") ? "-->" : "]]>";
    const size_t end = xml.find(closer, closer == "-->" ? 4 : 2);
    if (end == kNone) malformed();
    xml.remove_prefix(end + closer.size());
  }
  for (size_t at = 1; at < xml.size(); ++at) {
    const char c = xml[at];
    if (c == '>') return scan::take(xml, at + 1);
    if (c != '"' && c != '\'') continue;
    while (++at < xml.size() && xml[at] != c) {
    }
  }
  malformed();
}

bool is_end_tag(string_view tag) { return tag[1] == '/'; }
bool is_empty_tag(string_view tag) { return tag[tag.size() - 2] == '/'; }

string_view name_of(string_view tag) {
  tag.remove_prefix(1);
  return scan::take_while(tag, is_in_name);
}

struct Attribute {
  string_view whole;  // with the space before it
  string_view value;
};

std::optional<Attribute> locate(string_view tag, string_view wanted) {
  tag.remove_prefix(1 + name_of(tag).size());
  while (true) {
    const string_view space = scan::take_while(tag, scan::is_space);
    const string_view name = scan::take_while(tag, is_in_name);
    scan::take_while(tag, [](char c) { return c != '"' && c != '\''; });
    if (name.empty() || tag.empty()) return {};
    const char quote = scan::take(tag, 1)[0];
    const string_view value = scan::take_while(tag, [&](char c) { return c != quote; });
    const string_view closer = scan::take(tag, 1);
    if (wanted[0] == ':' ? name.ends_with(wanted) : name == wanted)
      return Attribute{scan::spanning(space, closer), value};
  }
}

}  // namespace

std::optional<string_view> find_attribute(string_view tag, string_view name) {
  const auto found = locate(tag, name);
  return found ? std::optional(found->value) : std::nullopt;
}

void set_attribute(std::string& tag, string_view name, std::optional<string_view> value) {
  if (const auto found = locate(tag, name))
    replace(tag, value ? found->value : found->whole, value.value_or(""));
  else if (value)
    tag.insert(tag.size() - (is_empty_tag(tag) ? 2 : 1), fmt::format(" {}=\"{}\"", name, *value));
}

int Element::integer(string_view attribute, int if_absent) const {
  const string_view text = (*this)[attribute];
  std::from_chars(text.data(), text.data() + text.size(), if_absent);
  return if_absent;
}

std::optional<Element> Element::child(string_view child_name) const {
  for (string_view rest = inner; auto next = take_element(rest);)
    if (next->name == child_name) return next;
  return {};
}

std::optional<Element> take_start(string_view& xml) {
  const string_view tag = take_tag(xml);
  if (tag.empty()) return {};
  if (is_end_tag(tag)) {
    xml = scan::spanning(tag, xml);
    return {};
  }
  const string_view name = name_of(tag);
  const size_t prefix = name.rfind(':') + 1;
  return Element{tag, tag, tag.substr(tag.size()), name.substr(0, prefix), name.substr(prefix)};
}

void take_rest(Element& element, string_view& xml) {
  if (element.is_one_tag()) return;
  string_view last;
  for (int depth = 1; depth > 0;) {
    last = take_tag(xml);
    if (last.empty()) malformed();
    depth += is_end_tag(last) ? -1 : is_empty_tag(last) ? 0 : 1;
  }
  element.inner = scan::spanning(element.inner, last.substr(0, 0));
  element.whole = scan::spanning(element.tag, last);
}

std::optional<Element> take_element(string_view& xml) {
  std::optional<Element> element = take_start(xml);
  if (element) take_rest(*element, xml);
  return element;
}

Element root_of(string_view part) {
  Element root = take_root_start(part);
  take_rest(root, part);
  return root;
}

Element take_root_start(string_view& part) {
  scan::skip_byte_order_marks(part);
  const string_view declaration = part.starts_with("<?xml") ? part.substr(0, part.find("?>") + 1) : "<a";
  const string_view encoding = find_attribute(declaration, "encoding").value_or("UTF-8");
  const bool is_utf8 =
      part.substr(0, 4).find('\0') == kNone && is_ascii(encoding) && equal_ignoring_case(encoding, "UTF-8");
  if (!is_utf8) throw Damage("its XML is not in UTF-8");
  const auto root = take_start(part);
  if (!root) malformed();
  return *root;
}

std::string unescaped(string_view written) {
  if (written.find_first_of("&<\r") == kNone) return decode_escapes(written);
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser{XML_ParserCreate(nullptr), XML_ParserFree};
  const std::string element = fmt::format("<a>{}</a>", written);
  std::string text;
  text.reserve(written.size());  // so that nothing can throw through expat
  XML_SetUserData(parser.get(), &text);
  XML_SetCharacterDataHandler(parser.get(), [](void* self, const char* piece, int size) {
    static_cast<std::string*>(self)->append(piece, size);
  });
  if (XML_Parse(parser.get(), element.data(), int(element.size()), XML_TRUE) != XML_STATUS_OK) malformed();
  return decode_escapes(text);
}

std::string element_with(string_view tag, string_view inner) {
  std::string element;
  element.reserve(2 * tag.size() + inner.size());
  element = tag.substr(0, tag.size() - (is_empty_tag(tag) ? 2 : 1));
  if (inner.empty()) return element + "/>";
  return std::move(element.append(">").append(inner).append("</").append(name_of(tag)).append(">"));
}

void replace(std::string& part, string_view piece, string_view text) {
  SHEAF_ASSERT(piece.data() >= part.data() && piece.data() + piece.size() <= part.data() + part.size());
  part.replace(size_t(piece.data() - part.data()), piece.size(), text);
}

void set_attribute(std::string& part, const Element& element, string_view name, std::optional<string_view> value) {
  std::string tag(element.tag);
  set_attribute(tag, name, value);
  replace(part, element.tag, tag);
}

void append_child(std::string& part, const Element& parent, string_view child) {
  replace(part, parent.whole, element_with(parent.tag, std::string(parent.inner).append(child)));
}

void declare_own_namespace(std::string& part) {
  string_view rest = part;
  const string_view old = take_tag(rest);
  if (find_attribute(old, "xmlns:sheaf")) return;
  std::string tag(old);
  set_attribute(tag, "xmlns:sheaf", "urn:sheaf:1");
  if (const auto ignorable = find_attribute(old, ":Ignorable")) {
    set_attribute(tag, ":Ignorable", fmt::format("{} sheaf", *ignorable));
  } else {
    set_attribute(tag, "xmlns:mc", "http://schemas.openxmlformats.org/markup-compatibility/2006");
    set_attribute(tag, "mc:Ignorable", "sheaf");
  }
  replace(part, old, tag);
}

}  // namespace sheaf::xlsx
