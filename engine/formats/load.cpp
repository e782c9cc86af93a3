#include "engine/formats/load.h"

#include <fmt/format.h>

#include <filesystem>

#include "engine/builtin/context.h"
#include "engine/formats/csv/table.h"
#include "engine/formats/encoding.h"
#include "engine/formats/input.h"
#include "engine/formats/loading.h"
#include "engine/formats/read_scope.h"
#include "engine/formats/xlsx/xlsx.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

namespace fs = std::filesystem;

constexpr size_t kNone = std::string_view::npos;

std::string normal_path(const fs::path& path) { return path.lexically_normal().string(); }

FileType known_type(const std::string& path) {
  if (const auto type = file_type(path)) return *type;
  throw FileError(path, "the file's name must end in .sheet, .xlsx, .csv or .tsv");
}

Document start(const BuiltinRegistry& functions, const LoadOptions& options) {
  Document document{Workbook(functions)};
  document.workbook.set_options(options.calculation);
  if (options.locale) Loading{document, options}.set_locale(*options.locale);
  return document;
}

}  // namespace

std::optional<FileType> file_type(std::string_view path) {
  static constexpr std::pair<std::string_view, FileType> kEndings[] = {{".sheet", FileType::sheet},
                                                                       {".xlsx", FileType::xlsx},
                                                                       {".xlsm", FileType::xlsx},
                                                                       {".csv", FileType::csv},
                                                                       {".tsv", FileType::tsv}};
  const std::string_view ending = path.substr(std::min(path.rfind('.'), path.size()));
  for (const auto& [known, type] : kEndings)
    if (is_ascii(ending) && equal_ignoring_case(ending, known)) return type;
  return {};
}

void poll_loading(const Workbook& workbook) {
  if (workbook.options().control->stop.load(std::memory_order_relaxed)) throw Interrupted{};
}

std::string resolve_path(std::string_view written, const std::string& from) {
  // A path such as "data\sales.csv" is no JSON string, and is taken as it stands.
  const bool is_quoted = written.size() > 1 && written.starts_with('"') && written.ends_with('"');
  const std::string path =
      unquote(written).value_or(std::string(written.substr(is_quoted, written.size() - 2 * is_quoted)));
  const fs::path folder = fs::path(from).parent_path();
  const fs::path joined = folder / path;
  if (std::find(joined.begin(), joined.end(), "..") == joined.end()) return normal_path(joined);
  // From a folder that is reached through a link, `..` leads to the parent of the real one.
  std::error_code missing;
  const fs::path real_folder = fs::canonical(folder, missing);
  if (missing) return normal_path(joined);
  std::string real = normal_path(real_folder / path);
  const bool is_same = fs::weakly_canonical(real, missing) == fs::weakly_canonical(normal_path(joined), missing);
  return is_same ? normal_path(joined) : real;
}

std::string_view sheet_text(std::string_view bytes, const std::string& path, const LoadOptions& options,
                            std::string& storage) {
  // The option is mostly meant for a CSV file, and must not garble the UTF-8 file that names it.
  std::string_view text;
  try {
    text = decode(bytes, {}, path, storage);
  } catch (const FileError&) {
    if (!options.encoding) throw;
    text = decode(bytes, options.encoding, path, storage);
  }
  if (text.find('\r') == kNone) return text;
  return storage = with_line_feeds(text);
}

std::string Loading::read(const std::string& path) {
  if (!options.read_file) throw FileError(path, "this workbook may not read other files");
  // The system would end the path there, and open another file than the one that the host allowed.
  if (path.find('\0') != kNone) throw FileError("", "a path cannot hold a NUL character");
  if (path != workbook_path) require_readable(path, workbook_path, options.allow_read);
  if (std::find(document.files.begin(), document.files.end(), path) == document.files.end())
    document.files.push_back(path);
  return options.read_file(path);
}

void Loading::add_file(std::string_view bytes, const std::string& path) {
  const Entry entry(*this, path);
  std::string storage;
  try {
    switch (known_type(path)) {
      case FileType::sheet:
        read_sheet(*this, {path, sheet_text(bytes, path, options, storage)});
        break;
      case FileType::xlsx:
        xlsx::read(*this, bytes, path);
        break;
      case FileType::csv:
      case FileType::tsv:
        add_table(decode(bytes, options.encoding, path, storage), path, {document.workbook.add_sheet("Sheet1")});
    }
  } catch (const LimitError& error) {
    throw FileError(path, error.what());
  }
}

Range Loading::add_table(std::string_view text, const std::string& path, Cell corner) {
  const Range cells = Range::of(corner, read_csv_table(text, path, corner, document));
  if (cells.size().count() == 0) return cells;
  file_tables.emplace_back(cells, path);
  document.file_tables.push_back(cells);
  return cells;
}

void Loading::set_locale(std::string_view name) {
  if (!document.workbook.set_locale(options.locale ? *options.locale : name))
    throw FileError("", fmt::format("there is no locale \"{}\"; a locale is named like en-GB or de-DE", name));
  document.locale_is_stated = true;
}

void Loading::leave_out(std::string_view what) {
  std::vector<std::string>& list = document.left_out;
  if (std::find(list.begin(), list.end(), what) == list.end()) list.emplace_back(what);
}

Loading::Entry::Entry(Loading& loading, const std::string& path) : chain_(loading.chain) {
  const std::string key = normal_path(path);
  if (auto link = std::find(chain_.begin(), chain_.end(), key); link != chain_.end()) {
    std::string circle;
    for (; link != chain_.end(); ++link) circle += *link + " -> ";
    throw FileError("", "files use or include each other in a circle: " + circle + key);
  }
  if (chain_.size() >= kMaxFileDepth)
    throw FileError("", fmt::format("a chain of uses and includes may be {} files long at most", kMaxFileDepth));
  if (++loading.files_entered > kMaxFilesInLoad)
    throw FileError("", fmt::format("a workbook may use and include {} files at most", kMaxFilesInLoad));
  chain_.push_back(key);
}

Document load(const std::string& path, const BuiltinRegistry& functions, const LoadOptions& options) {
  Document document = start(functions, options);
  Loading loading{document, options, path};
  loading.add_file(loading.read(path), path);
  return document;
}

Document load_bytes(std::string_view bytes, const std::string& path, const BuiltinRegistry& functions,
                    const LoadOptions& options) {
  Document document = start(functions, options);
  Loading{document, options, path}.add_file(bytes, path);
  return document;
}

int apply_statements(Document& document, std::string_view text, const std::string& path, int sheet,
                     const LoadOptions& options) {
  Loading loading{document, options, path};
  std::string storage;
  return read_sheet(loading, {path, sheet_text(text, path, options, storage)}, sheet);
}

}  // namespace sheaf
