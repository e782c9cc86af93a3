// Formulas, patterns and typed input: what is read can be written, and reads back the same.
#include <cfloat>
#include <cmath>

#include "engine/formats/encoding.h"
#include "engine/formats/input.h"
#include "engine/formats/sheet/formula_layout.h"
#include "engine/syntax/printer.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/pattern.h"
#include "engine/value/locale/typed_input.h"
#include "functions/catalog.h"
#include "tests/fuzz/targets.h"

namespace sheaf::fuzz {
namespace {

std::string flat(const Formula& formula) { return print_flat(formula, formula.root()); }

std::string laid_out(const Formula& formula) {
  std::string text;
  lay_out(formula, standard_functions(), 30, text);
  return text;
}

FormulaPtr read_back(const std::string& printed, const Formula& original) {
  FormulaPtr copy = parse_or_spoil(printed, {original.origin, original.decimal_comma});
  require(copy->fault.empty(), "a printed formula parses", printed);
  require(copy->nodes.size() == original.nodes.size() && flat(*copy) == flat(original), "printing keeps the tree",
          printed);
  return copy;
}

}  // namespace

void formula(std::string_view text) {
  constexpr Position kOrigin{2, 2};
  for (const bool decimal_comma : {false, true}) {
    const auto parsed = parse_formula(text, {kOrigin, decimal_comma});
    if (const auto* error = std::get_if<SyntaxError>(&parsed)) {
      require(error->offset <= text.size() && is_utf8(error->message), "a fault has a place and a cause");
      continue;
    }
    const Formula& formula = *std::get<FormulaPtr>(parsed);
    for (const Value& literal : formula.literals) require_sound(literal);
    read_back(flat(formula), formula);
    const std::string lines = laid_out(formula);
    require(laid_out(*read_back(lines, formula)) == lines, "the layout is its own fixed point", lines);
    for (const Position cell : {Position{0, 0}, Position{40, 30}})
      same_when_filled(formula, *parse_or_spoil(source_at(formula, cell), {cell, decimal_comma}));
  }
}

// A pattern, and on a second line a number to show besides the usual ones.
void pattern(std::string_view text) {
  const size_t end = std::min(text.find('\n'), text.size());
  const Pattern compiled(text.substr(0, end));
  const double own = std::strtod(std::string(text.substr(end)).c_str(), nullptr);
  const Locale& locale = sample_conventions()[text.size() % sample_conventions().size()].locale();
  for (const double number : {own, 0.0, -1.5, 0.999'999'9, 46'082.75, 1e19, -DBL_MAX, DBL_TRUE_MIN})
    if (std::isfinite(number)) require_sound(compiled.show(number, locale));
  require_sound(compiled.show("é"));
}

void input(std::string_view text) {
  for (const Conventions& conventions : sample_conventions()) {
    require_sound(parse_input(text, conventions));
    const Value value = read_input(text, conventions);
    require_sound(value);
    const std::string written = write_input(value, conventions);
    require(same_but_for_format(value, read_input(written, conventions)), "a written input reads back", written);
  }
}

}  // namespace sheaf::fuzz
