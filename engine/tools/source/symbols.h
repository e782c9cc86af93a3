// What the names and addresses in a .sheet file stand for, and where else they stand. All parts of the file are views
// into its text, which may be broken. Only the workbook's definitions are read, and nothing is calculated.
#pragma once

#include "engine/edit/outline.h"
#include "engine/syntax/rewriter.h"

namespace sheaf {

enum class SymbolKind : uint8_t { variable, parameter, function, builtin, range, sheet, cells };

// One place where a name or an address is written.
struct Occurrence {
  SymbolKind kind = SymbolKind::cells;
  std::string_view text;
  bool is_definition = false;
  Meaning meaning;               // of a function, a built-in or a named range
  std::string_view declaration;  // of a variable or a parameter
  std::string_view value;        // of a LET name
  Range cells;                   // of an address, or with just the sheet of a sheet's name
  Range covered;                 // by an address, in all the cells of its fill

  // Addresses count as one symbol where they overlap.
  bool is_of(const Occurrence& symbol) const;
};

// Unknown names are left out.
std::vector<Occurrence> occurrences_in(const Workbook& workbook, const PlacedStatement& statement);
std::optional<Occurrence> occurrence_at(const Workbook& workbook, const Source& source, size_t offset);
// In the order of the statements, with the definitions.
std::vector<Occurrence> occurrences_of(const Workbook& workbook, const Source& source, const Occurrence& symbol);

// Where a symbol is defined. A built-in, an empty cell and a function of a bundled library have neither of these.
struct Definition {
  std::optional<std::string_view> here;
  std::optional<SourcePlace> elsewhere;
};
Definition definition_of(const Workbook& workbook, const Source& source, const Occurrence& symbol);

// The edits that give a variable, a parameter, a named function, a named range or a sheet another name. Throws
// FileError if that is no name, or would change what a name means. Formulas that do not parse stay as they are.
std::vector<TextEdit> rename_symbol(const Workbook& workbook, const Source& source, const Occurrence& symbol,
                                    std::string_view name);

// An entry of a file's table of contents.
struct Heading {
  SymbolKind kind = SymbolKind::cells;
  std::string_view name;
  std::string_view whole;         // its statement, or all that belongs to its sheet
  std::vector<Heading> headings;  // of a sheet
};
// The sheets, definitions, formulas and tables.
std::vector<Heading> headings_of(const Workbook& workbook, const Source& source);

// A workbook with the sheets, definitions and locale of another, and no cells. It is all that the functions here and
// completion need, so they can serve one thread while another calculates.
Workbook definitions_of(const Workbook& workbook);

}  // namespace sheaf
