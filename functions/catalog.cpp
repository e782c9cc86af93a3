#include "functions/catalog.h"

#include "engine/builtin/builtin.h"
#include "engine/builtin/operators.h"

namespace sheaf {

// A file of built-ins defines one of these for each family in which Sheets lists its functions. They are declared here,
// so that a new file recompiles no other.
using Builtins = std::span<const Builtin>;
Builtins frequency_functions();
Builtins loop_functions();
Builtins matrix_functions();
Builtins paired_sum_functions();
Builtins regression_functions();
Builtins reshape_functions();
Builtins database_functions();
Builtins calendar_functions();
Builtins workday_functions();
Builtins complex_functions();
Builtins digit_functions();
Builtins step_functions();
Builtins filter_functions();
Builtins annuity_functions();
Builtins bond_functions();
Builtins cash_flow_functions();
Builtins depreciation_functions();
Builtins money_market_functions();
Builtins array_mode_functions();
Builtins query_functions();
Builtins service_functions();
Builtins sparkline_functions();
Builtins info_functions();
Builtins binding_functions();
Builtins logical_functions();
Builtins choice_functions();
Builtins lookup_functions();
Builtins reference_functions();
Builtins complex_math_functions();
Builtins conditional_math_functions();
Builtins elementary_functions();
Builtins identity_matrix_functions();
Builtins log_gamma_functions();
Builtins math_totals();
Builtins random_functions();
Builtins rounding_functions();
Builtins sequence_functions();
Builtins step_math_functions();
Builtins subtotal_functions();
Builtins whole_number_functions();
Builtins between_functions();
Builtins conversion_functions();
Builtins unit_functions();
Builtins conditional_statistical_functions();
Builtins continuous_distribution_functions();
Builtins discrete_distribution_functions();
Builtins inference_functions();
Builtins moment_functions();
Builtins order_functions();
Builtins paired_functions();
Builtins statistical_totals();
Builtins number_text_functions();
Builtins numeral_functions();
Builtins regex_functions();
Builtins text_editing_functions();
Builtins text_joining_functions();
Builtins text_position_functions();
Builtins array_literal_functions();
Builtins coin_functions();
Builtins web_functions();

const BuiltinRegistry& standard_functions() {
  static const BuiltinRegistry table = [] {
    const BuiltinRegistry::Family families[] = {
        {"array", frequency_functions()},
        {"array", loop_functions()},
        {"array", matrix_functions()},
        {"array", paired_sum_functions()},
        {"array", regression_functions()},
        {"array", reshape_functions()},
        {"database", database_functions()},
        {"date", calendar_functions()},
        {"date", workday_functions()},
        {"engineering", complex_functions()},
        {"engineering", digit_functions()},
        {"engineering", step_functions()},
        {"filter", filter_functions()},
        {"financial", annuity_functions()},
        {"financial", bond_functions()},
        {"financial", cash_flow_functions()},
        {"financial", depreciation_functions()},
        {"financial", money_market_functions()},
        {"google", array_mode_functions()},
        {"google", query_functions()},
        {"google", service_functions()},
        {"google", sparkline_functions()},
        {"info", info_functions()},
        {"logical", binding_functions()},
        {"logical", logical_functions()},
        {"lookup", choice_functions()},
        {"lookup", lookup_functions()},
        {"lookup", reference_functions()},
        {"math", complex_math_functions()},
        {"math", conditional_math_functions()},
        {"math", elementary_functions()},
        {"math", identity_matrix_functions()},
        {"math", log_gamma_functions()},
        {"math", math_totals()},
        {"math", random_functions()},
        {"math", rounding_functions()},
        {"math", sequence_functions()},
        {"math", step_math_functions()},
        {"math", subtotal_functions()},
        {"math", whole_number_functions()},
        {"operator", between_functions()},
        {"operator", operator_builtins()},
        {"parser", conversion_functions()},
        {"parser", unit_functions()},
        {"statistical", conditional_statistical_functions()},
        {"statistical", continuous_distribution_functions()},
        {"statistical", discrete_distribution_functions()},
        {"statistical", inference_functions()},
        {"statistical", moment_functions()},
        {"statistical", order_functions()},
        {"statistical", paired_functions()},
        {"statistical", statistical_totals()},
        {"text", number_text_functions()},
        {"text", numeral_functions()},
        {"text", regex_functions()},
        {"text", text_editing_functions()},
        {"text", text_joining_functions()},
        {"text", text_position_functions()},
        {"undocumented", array_literal_functions()},
        {"undocumented", coin_functions()},
        {"web", web_functions()},
    };
    BuiltinRegistry all;
    all.add(families);
    return all;
  }();
  return table;
}

}  // namespace sheaf
