#include "functions/catalog.h"

#include "engine/builtin/builtin.h"
#include "engine/builtin/operators.h"

namespace sheaf {

// A file of built-ins defines one of these for each family in which Sheets lists its functions. They are declared here,
// so that a new file recompiles no other.
Family frequency_functions();
Family loop_functions();
Family matrix_functions();
Family paired_sum_functions();
Family regression_functions();
Family reshape_functions();
Family database_functions();
Family calendar_functions();
Family workday_functions();
Family complex_functions();
Family digit_functions();
Family step_functions();
Family filter_functions();
Family annuity_functions();
Family bond_functions();
Family cash_flow_functions();
Family depreciation_functions();
Family money_market_functions();
Family array_mode_functions();
Family query_functions();
Family service_functions();
Family sparkline_functions();
Family info_functions();
Family binding_functions();
Family logical_functions();
Family choice_functions();
Family lookup_functions();
Family pivot_functions();
Family reference_functions();
Family complex_math_functions();
Family conditional_math_functions();
Family elementary_functions();
Family identity_matrix_functions();
Family log_gamma_functions();
Family math_totals();
Family random_functions();
Family rounding_functions();
Family sequence_functions();
Family step_math_functions();
Family subtotal_functions();
Family whole_number_functions();
Family between_functions();
Family conversion_functions();
Family unit_functions();
Family conditional_statistical_functions();
Family continuous_distribution_functions();
Family discrete_distribution_functions();
Family inference_functions();
Family moment_functions();
Family order_functions();
Family paired_functions();
Family statistical_totals();
Family number_text_functions();
Family numeral_functions();
Family regex_functions();
Family text_editing_functions();
Family text_joining_functions();
Family text_position_functions();
Family array_literal_functions();
Family coin_functions();
Family validation_functions();
Family web_functions();

const BuiltinRegistry& standard_functions() {
  static const BuiltinRegistry table = [] {
    const Family families[] = {
        frequency_functions(),
        loop_functions(),
        matrix_functions(),
        paired_sum_functions(),
        regression_functions(),
        reshape_functions(),
        database_functions(),
        calendar_functions(),
        workday_functions(),
        complex_functions(),
        digit_functions(),
        step_functions(),
        filter_functions(),
        annuity_functions(),
        bond_functions(),
        cash_flow_functions(),
        depreciation_functions(),
        money_market_functions(),
        array_mode_functions(),
        query_functions(),
        service_functions(),
        sparkline_functions(),
        info_functions(),
        binding_functions(),
        logical_functions(),
        choice_functions(),
        lookup_functions(),
        pivot_functions(),
        reference_functions(),
        complex_math_functions(),
        conditional_math_functions(),
        elementary_functions(),
        identity_matrix_functions(),
        log_gamma_functions(),
        math_totals(),
        random_functions(),
        rounding_functions(),
        sequence_functions(),
        step_math_functions(),
        subtotal_functions(),
        whole_number_functions(),
        between_functions(),
        {"operator", operator_builtins()},
        conversion_functions(),
        unit_functions(),
        conditional_statistical_functions(),
        continuous_distribution_functions(),
        discrete_distribution_functions(),
        inference_functions(),
        moment_functions(),
        order_functions(),
        paired_functions(),
        statistical_totals(),
        number_text_functions(),
        numeral_functions(),
        regex_functions(),
        text_editing_functions(),
        text_joining_functions(),
        text_position_functions(),
        array_literal_functions(),
        coin_functions(),
        validation_functions(),
        web_functions(),
    };
    BuiltinRegistry all;
    all.add(families);
    return all;
  }();
  return table;
}

}  // namespace sheaf
