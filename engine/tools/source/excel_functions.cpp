#include "engine/tools/source/excel_functions.h"

#include <utility>

#include "engine/value/unicode.h"

namespace sheaf {

std::string_view sheets_spelling(std::string_view excel_function) {
  static constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {"AGGREGATE", "SUBTOTAL, or the function itself over FILTER(range, ISNUMBER(range))"},
      {"ANCHORARRAY", "the range that the formula spills into"},
      {"ARRAYTOTEXT", R"(TEXTJOIN(", ", FALSE, array))"},
      {"DROP", "CHOOSEROWS(array, SEQUENCE(ROWS(array) - n, 1, n + 1)), or CHOOSECOLS likewise"},
      {"EXPAND", "MAKEARRAY(rows, columns, LAMBDA(r, c, IFERROR(INDEX(array, r, c), padding)))"},
      {"FILTERXML", "IMPORTXML(url, xpath)"},
      {"FORECAST.ETS", "FORECAST or TREND, which fit a straight line"},
      {"GROUPBY", R"(QUERY(data, "select Col1, sum(Col2) group by Col1"))"},
      {"ISOMITTED", "ISBLANK(argument), and call with an empty argument"},
      {"NUMBERVALUE", "VALUE(text), after SUBSTITUTE for other separators"},
      {"PERCENTOF", "SUM(part) / SUM(whole)"},
      {"PIVOTBY", R"(QUERY(data, "select Col1, sum(Col3) group by Col1 pivot Col2"))"},
      {"REGEXTEST", "REGEXMATCH(text, pattern)"},
      {"SORTBY", "SORT(array, by, ascending), where ascending is TRUE or FALSE"},
      {"STOCKHISTORY", "GOOGLEFINANCE(ticker, attribute, start, end)"},
      {"TAKE", "ARRAY_CONSTRAIN(array, rows, columns), or CHOOSEROWS to count from the end"},
      {"TEXTAFTER", "MID(text, FIND(delimiter, text) + LEN(delimiter), LEN(text))"},
      {"TEXTBEFORE", "LEFT(text, FIND(delimiter, text) - 1)"},
      {"TEXTSPLIT", "SPLIT(text, delimiter, FALSE, FALSE)"},
      {"TRANSLATE", "GOOGLETRANSLATE(text, from, to)"},
      {"TRIMRANGE", R"(FILTER(range, range <> ""), or TOCOL(range, 1))"},
      {"VALUETOTEXT", "TO_TEXT(value)"},
      {"WEBSERVICE", "IMPORTDATA(url)"},
  };
  for (const auto& [name, spelling] : kSpellings) {
    if (equal_ignoring_case(name, excel_function)) return spelling;
  }
  return "";
}

}  // namespace sheaf
