// Files: any bytes load or are refused, and what loads can be calculated, saved and loaded again.
#include "engine/formats/load.h"
#include "engine/formats/save.h"
#include "engine/formats/xlsx/zip.h"
#include "engine/syntax/parser.h"
#include "engine/tools/source/fmt.h"
#include "engine/value/locale/conventions.h"
#include "functions/catalog.h"
#include "tests/fuzz/targets.h"

namespace sheaf::fuzz {
namespace {

constexpr std::string_view kPartMark = "\n@@";

// No real file is ever read.
std::string made_up_file(const std::string& path) {
  if (path == "b.sheet") return "function TWICE(x) = 2 * x\n";
  if (path == "b.csv") return "id,amount\n007,1.5\n";
  throw FileError(path, "there is no such file");
}

LoadOptions load_options() { return {.read_file = made_up_file, .calculation = bounded_options()}; }

void require_same_inputs(const Workbook& original, const Workbook& copy) {
  require(copy.sheet_count() >= original.sheet_count(), "saving keeps sheets");
  for (int sheet = 0; sheet < original.sheet_count(); ++sheet) {
    original.for_each_input(sheet, [&](Cell cell, const Value& value) {
      require(same_but_for_format(value, copy.input(cell)), "saving keeps inputs", original.address(Range::of(cell)));
    });
  }
}

void save_and_load(Document& document, const std::string& path) {
  std::string bytes;
  try {
    bytes = save(document, path).bytes;
  } catch (const FileError&) {
    return;
  }
  if (!file_type(path)) return;
  try {
    // Loading an xlsx file calculates it.
    LoadOptions options{.locale = document.workbook.conventions().locale().name, .calculation = bounded_options()};
    options.calculation.max_cells = CalculationOptions().max_cells;
    const Document copy = load_bytes(bytes, path, standard_functions(), options);
    if (file_type(path) != FileType::csv) require_same_inputs(document.workbook, copy.workbook);
  } catch (const FileError& error) {
    require(false, "a saved file loads", error.what());
  }
}

// So that saving an xlsx file has something to patch.
void edit(Workbook& workbook, size_t choice) {
  const auto some_cell = [&] {
    choice = choice * 31 + 7;
    return Cell{0, int(choice / 5 % 4), int(choice / 20 % 6)};
  };
  try {
    workbook.set_value(some_cell(), "a<b");
    workbook.set_value(some_cell(), {});
    workbook.set_value(some_cell(), Value(46'000, kDateFormat));
    workbook.set_formula(Range::of(some_cell()), parse_or_spoil("SEQUENCE(2, 2) + SUM(Z1:Z)"));
  } catch (const LimitError&) {
    return;
  }
}

// Whether it loaded.
bool exercise(std::string_view bytes, const std::string& path, const LoadOptions& options) {
  constexpr int64_t kLargestAreaSaved = 5'000;
  std::optional<Document> document;
  try {
    document.emplace(load_bytes(bytes, path, standard_functions(), options));
  } catch (const FileError&) {
    return false;
  }
  Workbook& workbook = document->workbook;
  int64_t area = 0;
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    workbook.for_each_value(sheet, [](Cell, const Value& value) { require_sound(value); });
    area += workbook.used_size(sheet).count();
  }
  for (const Expectation& expectation : document->expectations)
    require_sound(workbook.evaluate(expectation.actual, {expectation.sheet, true}));
  // One format for each input, as saving takes far longer than loading.
  constexpr const char* kCopies[] = {"c.sheet", "c.xlsx", "c.sheet", "c.csv", "c.json"};
  const std::string copy = kCopies[bytes.size() % std::size(kCopies)];
  if (document->original && copy == "c.xlsx") edit(workbook, bytes.size());
  if (area <= kLargestAreaSaved) save_and_load(*document, copy);
  return true;
}

// Each part is a line `@@NAME` and then its content.
std::string zipped(std::string_view parts) {
  xlsx::ZipWriter zip;
  for (size_t mark = parts.find(kPartMark); mark != std::string_view::npos;) {
    const size_t start = mark + kPartMark.size();
    mark = parts.find(kPartMark, start);
    const std::string_view part = parts.substr(start, mark - start);
    const std::string_view name = part.substr(0, part.find('\n'));
    zip.start(std::string(name));
    zip.write(part.substr(std::min(name.size() + 1, part.size())));
  }
  return zip.finish();
}

bool is_parts(std::string_view bytes) { return bytes.starts_with(kPartMark); }

}  // namespace

void sheet_file(std::string_view bytes) {
  if (!exercise(bytes, "a.sheet", load_options())) return;
  const auto formatted = [](std::string_view text) {
    return format_sheet(text, "a.sheet", 40, standard_functions(), load_options());
  };
  try {
    const std::string once = formatted(bytes);
    require(formatted(once) == once, "formatting twice changes nothing", once);
  } catch (const FileError& error) {
    require(false, "a file that loads can be formatted", error.what());
  }
}

void csv_file(std::string_view bytes) {
  LoadOptions options = load_options();
  if (bytes.size() % 3 == 1) options.locale = "de-DE";
  if (bytes.size() % 7 == 1) options.encoding = "windows-1252";
  exercise(bytes, bytes.size() % 4 == 1 ? "a.tsv" : "a.csv", options);
}

// The parts of a sound archive, or else the file itself.
void xlsx_file(std::string_view bytes) {
  exercise(is_parts(bytes) ? zipped(bytes) : std::string(bytes), "a.xlsx", load_options());
}

// Most changes to bytes only spoil the XML, so this one adds an element, or changes an attribute or a text.
std::string mutate_xlsx(std::string_view bytes, Random& random) {
  if (!is_parts(bytes) || random() % 4 == 0) return "";
  if (random() % 50 == 0) return zipped(bytes);
  if (random() % 5 == 0) {
    const auto some_tag = [&] { return std::min(bytes.find('<', random() % bytes.size()), bytes.size()); };
    const std::string_view from = bytes.substr(some_tag());
    if (from.starts_with("</")) return "";
    const std::string_view tag = from.substr(0, std::min(from.find("/>"), from.find('>')));
    return std::string(bytes).insert(some_tag(), std::string(tag) + "/>");
  }
  const auto some_value = [&] {
    size_t start = random() % bytes.size();
    while (++start < bytes.size()) {
      const bool is_attribute = bytes.substr(start - 2 * (start > 1)).starts_with("=\"");
      if (is_attribute || (bytes[start - 1] == '>' && bytes[start] != '<' && bytes[start] != '\n'))
        return bytes.substr(start, bytes.find(is_attribute ? '"' : '<', start) - start);
    }
    return bytes.substr(bytes.size());
  };
  constexpr const char* kExtremes[] = {"",        "0",          "-1",         "65536", "1e308",       "1e999", "nan",
                                       "1048577", "2147483647", "4294967296", "A:A",   "A1:ZZZ99999", "C3:A1", "ZZZ1"};
  const std::string_view old = some_value();
  std::string value(random() % 3 == 0 ? kExtremes[random() % std::size(kExtremes)] : some_value());
  if (random() % 2 == 0) value = mutate_bytes(old, old.size() + 30);
  return std::string(bytes).replace(old.data() - bytes.data(), old.size(), value);
}

}  // namespace sheaf::fuzz
