// PIVOTTABLE and GETPIVOTDATA.
#include "functions/pivot/pivot.h"

#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"

namespace sheaf {
namespace {

Value pivot_table(Context& context, const AnyTable& source, Rest<AnyTable> clauses) {
  pivot::Definition definition;
  try {
    for (size_t i = 0; i < clauses.size(); ++i) {
      Value clause = clauses[i].count() == 1 ? clauses[i].at(0) : Value();
      if (clause.is_error()) return clause;
      if (!clause.is_text())
        return value_error(fmt::format(R"(argument {} must be a clause, such as "rows Region")", i + 2));
      Value* lambda = definition.add(clause.text());
      if (!lambda) continue;
      if (++i == clauses.size() || !clauses[i].to_value().is_lambda())
        return value_error(fmt::format("a LAMBDA must follow the clause {}", describe(clause)));
      *lambda = clauses[i].to_value();
    }
    if (const auto size = definition.unknown_size) {
      Value error = attributed(na_error("this pivot table cannot be reproduced: " + definition.unknown_cause));
      return make_array(size->rows, size->columns, [&](int, int) { return error; });
    }
    if (source.is_single_value() && source.at(0).is_error()) return source.at(0);
    return pivot::lay_out(context, source, definition);
  } catch (const pivot::Refusal& refusal) {
    return refusal.error;
  }
}

constexpr Builtin kFunctions[] = {
    {"PIVOTTABLE(source, clauses...)",
     "A pivot table, laid out as in Sheets, which has no such function. The source's first row holds its headers. A "
     "clause is a text such as \"rows Region\", \"columns Day by month\" or \"sum Sales\".",
     {R"(PIVOTTABLE({"k", "n"; "a", 1; "b", 2; "a", 3}, "rows k", "sum n"))",
      "{k, SUM of n; a, 4; b, 2; Grand Total, 6}"},
     [](Context& context, const AnyTable& source, Rest<AnyTable> clauses) {
       return pivot_table(context, source, clauses);
     },
     {.traits = Trait::spills | Trait::only_in_sheets, .shape = ResultShape::array}},

    {"GETPIVOTDATA(value_name, cell, [field], [item...])",
     "A value of the pivot table that covers the cell, for pairs of a source header and a key. A field that is left "
     "out means its total.",
     {R"(GETPIVOTDATA("SUM of price", B2))", "#REF!"},
     [](Context& context, std::string_view value_name, Raw cell, Rest<std::string_view, Value> pairs) {
       if (!cell->is_range()) return cell->is_error() ? *cell : ref_error("cell must be a cell of a pivot table");
       std::vector<std::pair<std::string_view, Value>> keys;
       for (size_t i = 0; i < pairs.size(); ++i) keys.emplace_back(pairs.get<0>(i), pairs.get<1>(i));
       return pivot::look_up(context, value_name, cell->range().corner(), keys);
     }},
};

}  // namespace

Family pivot_functions() { return {"lookup", kFunctions}; }

}  // namespace sheaf
