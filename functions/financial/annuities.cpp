// Loans and savings with equal payments, and compound interest. Money paid out is negative.
//
// (1 + rate)^n is computed just so, as Sheets does, although that loses digits for a tiny rate.
#include <cmath>

#include "engine/builtin/builtin.h"
#include "engine/value/decimal.h"
#include "functions/arguments.h"
#include "functions/financial/rate_solver.h"

namespace sheaf {
namespace {

Value money(double amount) { return {amount + 0.0, kCurrencyFormat}; }

// The parameter that Sheets calls end_or_beginning: payments fall at the start of a period unless it is 0.
using Timing = Opt<double>;
bool in_advance(Timing timing) { return timing.value_or(0) != 0; }

// What 1 grows to, and what a payment of 1 in every period grows to.
struct Growth {
  Growth(double rate, double periods, Timing timing)
      : of_sum(std::pow(1 + rate, periods)),
        of_payments(rate == 0 ? periods : (in_advance(timing) ? 1 + rate : 1) * (of_sum - 1) / rate) {}

  double of_sum;
  double of_payments;
};

double present_value(double rate, double periods, double payment, double future, Timing timing) {
  const Growth backward(rate, -periods, timing);
  return payment * backward.of_payments - future * backward.of_sum;
}

struct Loan {
  double payment() const {
    const Growth growth(rate, periods, timing);
    return -(present * growth.of_sum + future) / growth.of_payments;
  }
  // From the payments still to come, which unlike those made so far do not cancel against the principal.
  double balance_after(double payments) const {
    if (payments == 0) return present;
    return present_value(rate, periods - payments, payment(), future, timing) / (in_advance(timing) ? 1 + rate : 1);
  }
  double interest(double period) const {
    return period == 1 && in_advance(timing) ? 0 : -rate * balance_after(period - 1);
  }

  double rate;
  double periods;
  double present;
  double future;
  Timing timing;
};

enum class Part { interest, principal };

Value part_of_payment(Part part, const Loan& loan, double period) {
  if (period < 1 || period > loan.periods) return num_error("the period must be from 1 to the number of periods");
  return money(part == Part::interest ? loan.interest(period) : loan.payment() - loan.interest(period));
}

// Sheets adds the interest of the whole periods within the span. For the principal it steps from the first period,
// fraction and all, until it has reached the last.
Value part_of_payments(Part part, const Loan& loan, double first, double last) {
  if (first < 1 || first > last || std::floor(last) > loan.periods) {
    return num_error("the first and last periods must be in order, and from 1 to the number of periods");
  }
  if (part == Part::interest) first = std::ceil(first);
  const double count = (part == Part::interest ? std::floor(last) - first : std::ceil(to_15_digits(last - first))) + 1;
  const double principal = loan.balance_after(first - 1 + count) - loan.balance_after(first - 1);
  return part == Part::principal ? principal : loan.payment() * count - principal;
}

double number_of_periods(double rate, double payment, double present, double future, Timing timing) {
  if (rate == 0) return -(present + future) / payment;
  if (in_advance(timing)) payment *= 1 + rate;
  return std::log((payment - future * rate) / (payment + present * rate)) / std::log(1 + rate);
}

Value annuity_rate(const Context& context, double periods, double payment, double present, double future, Timing timing,
                   double guess) {
  // Unlike Growth, this must stay smooth as the rate passes 0.
  const auto balance = [&](double rate) {
    const double exponent = periods * std::log1p(rate);
    const double payments = rate == 0 ? periods : (in_advance(timing) ? 1 + rate : 1) * std::expm1(exponent) / rate;
    return present * std::exp(exponent) + payment * payments + future;
  };
  return solve_for_rate(context, balance, guess, kPercentDecimalFormat);
}

constexpr Builtin kFunctions[] = {
    {"FV(rate, number_of_periods, payment_amount, [present_value], [end_or_beginning])",
     "What a sum and a series of equal payments grow to.",
     {"FV(10%, 2, -100)", "$210.00"},
     [](double rate, double periods, double payment, Opt<double> present, Timing timing) {
       const Growth growth(rate, periods, timing);
       return money(-(present.value_or(0) * growth.of_sum + payment * growth.of_payments));
     }},
    {"PV(rate, number_of_periods, payment_amount, [future_value], [end_or_beginning])",
     "What a series of equal payments and a final sum are worth now.",
     {"PV(10%, 2, -121)", "$210.00"},
     [](double rate, double periods, double payment, Opt<double> future, Timing timing) {
       return money(present_value(rate, periods, payment, future.value_or(0), timing));
     }},
    {"PMT(rate, number_of_periods, present_value, [future_value], [end_or_beginning])",
     "The equal payment that pays off a loan or reaches a goal.",
     {"PMT(10%, 2, -210)", "$121.00"},
     [](double rate, double periods, double present, Opt<double> future, Timing timing) {
       if (periods == 0) return num_error("the number of periods must not be 0");
       return money(Loan{rate, periods, present, future.value_or(0), timing}.payment());
     }},
    {"NPER(rate, payment_amount, present_value, [future_value], [end_or_beginning])",
     "How many equal payments pay off a loan or reach a goal.",
     {"NPER(10%, 121, -210)", "2"},
     [](double rate, double payment, double present, Opt<double> future, Timing timing) {
       const double periods = number_of_periods(rate, payment, present, future.value_or(0), timing);
       return std::isfinite(periods) ? Value(periods) : num_error("these payments never reach the future value");
     }},
    {"RATE(number_of_periods, payment_per_period, present_value, [future_value], [end_or_beginning], [rate_guess])",
     "The rate of interest for each period of a series of equal payments.",
     {"RATE(2, 121, -210)", "10.00%"},
     [](Context& context, Positive periods, double payment, double present, Opt<double> future, Timing timing,
        Defaulted<double> guess) {
       return annuity_rate(context, periods, payment, present, future.value_or(0), timing, guess.value_or(0.1));
     }},

    {"IPMT(rate, period, number_of_periods, present_value, [future_value], [end_or_beginning])",
     "The interest within one of a loan's equal payments.",
     {"IPMT(10%, 2, 2, -210)", "$11.00"},
     [](double rate, double period, double periods, double present, Opt<double> future, Timing timing) {
       return part_of_payment(Part::interest, {rate, periods, present, future.value_or(0), timing}, period);
     }},
    {"PPMT(rate, period, number_of_periods, present_value, [future_value], [end_or_beginning])",
     "The principal within one of a loan's equal payments.",
     {"PPMT(10%, 2, 2, -210)", "$110.00"},
     [](double rate, double period, double periods, double present, Opt<double> future, Timing timing) {
       return part_of_payment(Part::principal, {rate, periods, present, future.value_or(0), timing}, period);
     }},
    {"CUMIPMT(rate, number_of_periods, present_value, first_period, last_period, end_or_beginning)",
     "The interest paid on a loan over a span of periods.",
     {"CUMIPMT(10%, 2, 210, 1, 2, 0)", "-32"},
     [](Positive rate, Positive periods, Positive present, double first, double last, double timing) {
       return part_of_payments(Part::interest, {rate, periods, present, 0, timing}, first, last);
     }},
    {"CUMPRINC(rate, number_of_periods, present_value, first_period, last_period, end_or_beginning)",
     "The principal paid on a loan over a span of periods.",
     {"CUMPRINC(10%, 2, 210, 1, 1, 0)", "-100"},
     [](Positive rate, Positive periods, Positive present, double first, double last, double timing) {
       return part_of_payments(Part::principal, {rate, periods, present, 0, timing}, first, last);
     }},
    {"ISPMT(rate, period, number_of_periods, present_value)",
     "The interest in one period, counted from 0, of a loan whose principal is repaid in equal parts.",
     {"ISPMT(10%, 1, 4, 200)", "-15"},
     [](double rate, double period, double periods, double present) {
       return periods == 0 ? div0_error() : Value(present * rate * (period / periods - 1) + 0.0);
     }},

    {"EFFECT(nominal_rate, periods_per_year)",
     "The effective annual rate for a nominal one.",
     {"EFFECT(20%, 2)", "0.21"},
     [](Positive rate, Natural periods) { return std::pow(1 + rate / double(periods), double(periods)) - 1; }},
    {"NOMINAL(effective_rate, periods_per_year)",
     "The nominal annual rate for an effective one.",
     {"NOMINAL(21%, 2)", "0.2"},
     [](Positive rate, Natural periods) { return double(periods) * (std::pow(1 + rate, 1 / double(periods)) - 1); }},
    {"PDURATION(rate, present_value, future_value)",
     "How many periods a sum needs to grow to another.",
     {"PDURATION(10%, 100, 121)", "2"},
     [](Positive rate, Positive present, Positive future) { return std::log(future / present) / std::log(1 + rate); },
     {Trait::xlsx_prefixed}},
    {"RRI(number_of_periods, present_value, future_value)",
     "The rate at which a sum grows to another.",
     {"RRI(2, 100, 121)", "0.1"},
     [](NonNegative periods, double present, double future) -> Value {
       if (periods == 0) return div0_error("the number of periods must not be 0");
       if (present == 0) return num_error("the present value must not be 0");
       return std::pow(future / present, 1 / periods) - 1;
     },
     {Trait::xlsx_prefixed}},
};

}  // namespace

Family annuity_functions() { return {"financial", kFunctions}; }

}  // namespace sheaf
