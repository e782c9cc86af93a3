// One load in progress: what the readers of a file, and of the files that it names, share.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/formats/load.h"
#include "engine/formats/sheet/statement.h"

namespace sheaf {

inline constexpr int kMaxIterations = 10'000;  // as in Sheets

// The named functions that a file or a bundled library offers, those that it uses included.
struct Module {
  struct Function {
    NamedFunction definition;
    std::string home;  // the key of the module that defines it
  };
  std::vector<Function> functions;
  std::set<std::string> uses;  // keys, at any distance
};

struct Loading {
  Document& document;
  const LoadOptions& options;
  std::string workbook_path;              // of the outermost file, whose folder says which others may be read
  std::map<std::string, Module> modules;  // by path, or by a library's name
  std::vector<std::string> chain;         // the files being read, outermost first
  int files_entered = 0;
  std::vector<std::pair<Range, std::string>> file_tables;  // the cells and path of each CSV file read so far

  // These throw FileError.
  std::string read(const std::string& path);
  // Adds a whole file of any format to the document.
  void add_file(std::string_view bytes, const std::string& path);
  // Puts the fields of a CSV file from `corner` on, and gives the cells that they cover.
  Range add_table(std::string_view text, const std::string& path, Cell corner);
  void set_locale(std::string_view name);
  void leave_out(std::string_view what);

  // Holds a file's place in the chain. Throws FileError for a circle or a limit.
  class Entry {
   public:
    Entry(Loading& loading, const std::string& path);
    Entry(const Entry&) = delete;
    ~Entry() { chain_.pop_back(); }

   private:
    std::vector<std::string>& chain_;
  };
};

// Throws Interrupted once the workbook's Control says to stop, so that a long load ends as a calculation does.
void poll_loading(const Workbook& workbook);

// The file that `written`, with or without its quotes, names from within the file `from`.
std::string resolve_path(std::string_view written, const std::string& from);

// The text of a .sheet file, with \n for every line end. A view of `bytes` or of `storage`.
std::string_view sheet_text(std::string_view bytes, const std::string& path, const LoadOptions& options,
                            std::string& storage);

// Defined in sheet/reader.cpp. What stands before any header belongs to `first_section`, or else to Sheet1. Gives the
// last section.
int read_sheet(Loading& loading, const Source& source, std::optional<int> first_section = {});

}  // namespace sheaf
