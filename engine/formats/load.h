// Opens a workbook of any format. The engine reads no file by itself: the host's Loader does.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/formats/document.h"

namespace sheaf {

class FormulaCache;

// A library of named functions that is built into the program.
struct Library {
  std::string_view name;
  std::string_view text;
};

// The files of sheets/lib.
std::span<const Library> bundled_libraries();

inline constexpr size_t kMaxFileDepth = 32;   // files that use or include one another in a chain
inline constexpr int kMaxFilesInLoad = 1000;  // uses and includes in all

enum class FileType : uint8_t { sheet, xlsx, csv, tsv };

// By the path's ending, in any case.
std::optional<FileType> file_type(std::string_view path);

// Gives a file's bytes, or throws FileError.
using Loader = std::function<std::string(const std::string& path)>;

struct LoadOptions {
  Loader read_file;                     // without one, no file can be named
  std::optional<std::string> locale;    // overrides the file's own
  std::optional<std::string> encoding;  // of text files without a BOM
  CalculationOptions calculation;
  // Loads all statements of a .sheet file that have no fault, and lists the faults in Document::faults.
  bool recovers = false;
  std::vector<std::string> allow_read;          // folders whose files may be named, besides those of read_scope.h
  std::shared_ptr<FormulaCache> formula_cache;  // if any, the formulas of .sheet files are read through it
};

// By the path's ending: .sheet, .xlsx, .csv or .tsv. Throws FileError. Calculates nothing.
Document load(const std::string& path, const BuiltinRegistry& functions, const LoadOptions& options);

// The same for bytes in hand. `path` names them in messages, and relative paths start from it.
Document load_bytes(std::string_view bytes, const std::string& path, const BuiltinRegistry& functions,
                    const LoadOptions& options);

// Applies more .sheet statements, which replace what was there, and adds their expectations. What stands before any
// header belongs to `sheet`. Gives the sheet that the text ends in. Throws FileError.
int apply_statements(Document& document, std::string_view text, const std::string& path, int sheet,
                     const LoadOptions& options);

}  // namespace sheaf
