#include "engine/formats/xlsx/write/parts.h"

#include <fmt/format.h>

#include "engine/formats/xlsx/book.h"
#include "engine/formats/xlsx/write/markup.h"
#include "engine/formats/xlsx/write/package.h"
#include "engine/value/locale/conventions.h"

namespace sheaf::xlsx {
namespace {

using std::string_view;

std::string folder_of(const std::string& part) { return part.substr(0, part.rfind('/') + 1); }

std::string relations_part(const std::string& owner) {
  return fmt::format("{}_rels/{}.rels", folder_of(owner), owner.substr(folder_of(owner).size()));
}

template <class Predicate>
std::optional<Element> find_child(const Element& parent, Predicate is_wanted) {
  for (string_view rest = parent.inner; auto child = take_element(rest);)
    if (is_wanted(*child)) return child;
  return {};
}

// The count is only a hint, so it is kept true where there is one.
void append_counted(std::string& part, string_view list, string_view children, size_t count) {
  append_child(part, *root_of(part).child(list), children);
  const Element parent = *root_of(part).child(list);
  if (!parent["count"].empty()) set_attribute(part, parent, "count", std::to_string(parent.integer("count") + count));
}

}  // namespace

bool Parts::contains(const std::string& name) const {
  return archive_.contains(name) || texts_.contains(ZipReader::key_of(name));
}

std::string& Parts::operator[](const std::string& name) {
  const auto [found, is_new] = texts_.try_emplace(ZipReader::key_of(name));
  if (is_new) found->second = archive_.read_whole(name);
  return found->second;
}

std::string Parts::take(const std::string& name) { return std::exchange((*this)[name], {}); }

std::vector<std::string> Parts::related(const std::string& owner, string_view type) {
  std::vector<std::string> names;
  for (const auto& [id, relation] : relations_of(archive_, owner))
    if (relation.type == type && archive_.contains(relation.part)) names.push_back(relation.part);
  return names;
}

std::pair<std::string, std::string> Parts::add(const std::string& main_part, string_view stem, string_view type,
                                               std::string xml) {
  std::string target, id;
  for (int number = 1; target.empty() || contains(folder_of(main_part) + target); ++number)
    target = fmt::format("{}{}.xml", stem, number);
  std::string& list = (*this)[relations_part(main_part)];
  std::set<string_view> ids;
  const Element root = root_of(list);
  for (string_view rest = root.inner; auto relation = take_element(rest);) ids.insert((*relation)["Id"]);
  for (size_t number = ids.size() + 1; id.empty() || ids.contains(id); ++number) id = fmt::format("rId{}", number);
  append_child(list, root, relation_xml(root.prefix, id, type, target));

  const std::string name = folder_of(main_part) + target;
  texts_[ZipReader::key_of(name)] = std::string(kDeclaration) + std::move(xml);
  added_.push_back(name);
  set_content_type(name, content_type(type));
  return {name, id};
}

void Parts::remove(const std::string& owner, const std::string& name) {
  std::string& list = (*this)[relations_part(owner)];
  for (const auto& relation : relations_of(archive_, owner)) {
    if (relation.second.part != name) continue;
    const auto entry = find_child(root_of(list), [&](const Element& child) { return child["Id"] == relation.first; });
    if (entry) replace(list, entry->whole, "");
  }
  set_content_type(name, {});
  removed_.insert({ZipReader::key_of(name), ZipReader::key_of(relations_part(name))});
}

void Parts::set_content_type(const std::string& name, std::optional<string_view> type) {
  if (!contains(kContentTypes)) return;
  std::string& types = (*this)[kContentTypes];
  const Element root = root_of(types);
  const auto entry = find_child(root, [&](const Element& child) {
    return ZipReader::key_of(child["PartName"]) == ZipReader::key_of('/' + name);
  });
  if (entry && type)
    set_attribute(types, *entry, "ContentType", type);
  else if (entry)
    replace(types, entry->whole, "");
  else if (type)
    append_child(types, root, override_xml(root.prefix, name, *type));
}

std::string Parts::finish() {
  ZipWriter zip;
  std::vector<std::string> names = archive_.names_as_written();
  names.insert(names.end(), added_.begin(), added_.end());
  for (const std::string& name : names) {
    const std::string key = ZipReader::key_of(name);
    if (removed_.contains(key)) continue;
    if (const auto packed = packed_.find(key); packed != packed_.end()) {
      zip.add(name, packed->second);
    } else if (const auto text = texts_.find(key); text != texts_.end()) {
      zip.start(name);
      zip.write(text->second);
    } else {
      zip.copy(archive_, name);
    }
  }
  return zip.finish();
}

int Styles::with_format(int style, Format format) {
  if (format_of(style) == format) return style;
  if (formats_.empty()) formats_.push_back(kAutomatic);
  const auto [found, is_new] = made_.try_emplace({style, format.id()}, int(formats_.size()));
  if (is_new) {
    formats_.push_back(format);
    bases_.push_back(style);
  }
  return found->second;
}

void Styles::write(Parts& parts, const std::string& main_part) const {
  if (bases_.empty()) return;
  const std::vector<std::string> names = parts.related(main_part, "styles");
  if (names.empty()) return void(parts.add(main_part, "styles", "styles", styles_xml(formats_, conventions_)));
  std::string& part = parts[names[0]];
  if (own_count_ == 0) return replace(part, root_of(part).whole, styles_xml(formats_, conventions_));

  const Element root = root_of(part);
  const std::string prefix(root.prefix);
  const auto list = root.child("cellXfs");
  std::vector<Element> own;
  for (string_view rest = list ? list->inner : ""; auto style = take_element(rest);) own.push_back(*style);
  if (own.size() != own_count_) throw Damage("its list of styles is damaged");
  const auto custom = root.child("numFmts");
  int64_t id = kFirstCustomFormat - 1;
  for (string_view rest = custom ? custom->inner : ""; auto pattern = take_element(rest);)
    id = std::max<int64_t>(id, pattern->integer("numFmtId"));

  std::string patterns, styles;
  size_t pattern_count = 0;
  for (size_t i = 0; i < bases_.size(); ++i) {
    const Format format = formats_[own_count_ + i];
    const Element& base = own[size_t(bases_[i]) < own.size() ? bases_[i] : 0];
    if (!format.is_automatic()) {
      patterns += number_format_xml(prefix, ++id, conventions_.pattern_text(format));
      ++pattern_count;
    }
    std::string tag(base.tag);
    set_attribute(tag, "numFmtId", std::to_string(format.is_automatic() ? 0 : id));
    set_attribute(tag, "applyNumberFormat", "1");
    styles += element_with(tag, base.inner);
  }
  if (!custom && pattern_count > 0)
    replace(part, root.inner.substr(0, 0), fmt::format(R"(<{}numFmts count="0"/>)", prefix));
  if (pattern_count > 0) append_counted(part, "numFmts", patterns, pattern_count);
  append_counted(part, "cellXfs", styles, bases_.size());
}

}  // namespace sheaf::xlsx
