// XML as bytes, for changing one element and leaving every other byte as it is. A parser cannot do that, as it forgets
// how things were spelt. All views point into the text that was searched.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sheaf::xlsx {

// Of a start tag, with its entities as written. A name that starts with a colon matches under any prefix.
std::optional<std::string_view> find_attribute(std::string_view tag, std::string_view name);
// Replaces the attribute, or adds it at the end, or removes it if there is no value. The value is escaped already.
void set_attribute(std::string& tag, std::string_view name, std::optional<std::string_view> value);

struct Element {
  std::string_view whole;
  std::string_view tag;  // the start tag
  std::string_view inner;
  std::string_view prefix;  // with its colon, if there is one
  std::string_view name;

  std::string_view operator[](std::string_view attribute) const { return find_attribute(tag, attribute).value_or(""); }
  int integer(std::string_view attribute, int if_absent = 0) const;
  bool is_one_tag() const { return tag[tag.size() - 2] == '/'; }
  std::optional<Element> child(std::string_view child_name) const;
};

// Takes the next element from the front of `xml`, with all that it holds. If an end tag comes first, `xml` is left at
// that. These throw Damage.
std::optional<Element> take_element(std::string_view& xml);
// The same in steps, so that a large element is scanned only once: its start tag, and then what is left of it.
std::optional<Element> take_start(std::string_view& xml);
void take_rest(Element& element, std::string_view& xml);

// Both refuse a part that is not in UTF-8.
Element root_of(std::string_view part);
Element take_root_start(std::string_view& part);

// What an element holds, or an attribute's value, without entities, CDATA marks and xlsx's own escapes.
std::string unescaped(std::string_view written);

// The element that has this start tag, which may be that of an empty one, and this content.
std::string element_with(std::string_view tag, std::string_view inner);

// These change a part, after which no view of it is valid.
void replace(std::string& part, std::string_view piece, std::string_view text);
void set_attribute(std::string& part, const Element& element, std::string_view name,
                   std::optional<std::string_view> value);
void append_child(std::string& part, const Element& parent, std::string_view child);
// Lets the part hold sheaf's attributes, and tells other programs to ignore them.
void declare_own_namespace(std::string& part);

}  // namespace sheaf::xlsx
