// The parts of an xlsx file being patched. Those that are not changed are copied without being unpacked.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "engine/formats/xlsx/zip.h"
#include "engine/value/format.h"

namespace sheaf {
class Conventions;
}

namespace sheaf::xlsx {

inline constexpr const char* kContentTypes = "[Content_Types].xml";

// Throws Damage.
class Parts {
 public:
  explicit Parts(std::string_view bytes) : archive_(bytes) {}

  bool contains(const std::string& name) const;
  // The part's text, to read or to change.
  std::string& operator[](const std::string& name);
  // For a large part, which is not kept: takes its text away, and gives it a new one.
  std::string take(const std::string& name);
  void put(const std::string& name, Packed packed) { packed_[ZipReader::key_of(name)] = std::move(packed); }
  // The parts of that type, such as "table", that `owner` refers to in the original.
  std::vector<std::string> related(const std::string& owner, std::string_view type);

  // Adds a part next to the main one, under a free name such as "worksheets/sheet3.xml". Gives its whole name and the
  // id of the relation to it.
  std::pair<std::string, std::string> add(const std::string& main_part, std::string_view stem, std::string_view type,
                                          std::string xml);
  void remove(const std::string& owner, const std::string& name);
  void set_content_type(const std::string& name, std::optional<std::string_view> type);

  std::string finish();

 private:
  ZipReader archive_;
  std::map<std::string, std::string> texts_;  // by key, as are the next two
  std::map<std::string, Packed> packed_;
  std::set<std::string> removed_;
  std::vector<std::string> added_;
};

// The file's styles, to which those that differ from one of them in the number format alone are added.
class Styles {
 public:
  Styles(std::vector<Format> formats, const Conventions& conventions)
      : formats_(std::move(formats)), own_count_(formats_.size()), conventions_(conventions) {}

  Format format_of(int style) const { return size_t(style) < formats_.size() ? formats_[style] : kAutomatic; }
  int with_format(int style, Format format);
  void write(Parts& parts, const std::string& main_part) const;

 private:
  std::vector<Format> formats_;  // by style
  size_t own_count_;             // of the file's own styles
  const Conventions& conventions_;
  std::vector<int> bases_;                        // of each added style
  std::map<std::pair<int, uint16_t>, int> made_;  // by base and format
};

}  // namespace sheaf::xlsx
