// The value and the rate of return of uneven payments, one a period or on given dates.
#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/builtin/builtin.h"
#include "functions/arguments.h"
#include "functions/financial/rate_solver.h"

namespace sheaf {
namespace {

constexpr NumberRule kGrowthRate{.low = -1, .excludes_low = true};
constexpr std::string_view kNeedsBothSigns = "the cash flows must include a positive and a negative amount";

bool has_both_signs(std::span<const double> amounts) {
  return std::any_of(amounts.begin(), amounts.end(), [](double amount) { return amount > 0; }) &&
         std::any_of(amounts.begin(), amounts.end(), [](double amount) { return amount < 0; });
}

// At the time of the first amount.
double value_at_start(std::span<const double> amounts, double rate) {
  const double discount = 1 / (1 + rate);
  double total = 0;
  for (size_t i = amounts.size(); i-- > 0;) total = total * discount + amounts[i];
  return total;
}

Value modified_return(std::span<const double> amounts, double financing_rate, double reinvestment_rate) {
  if (!has_both_signs(amounts)) return div0_error(kNeedsBothSigns);
  const auto periods = double(amounts.size() - 1);
  double costs = 0;
  double gains = 0;
  double period = 0;
  for (const double amount : amounts) {
    if (amount < 0) costs -= amount / std::pow(1 + financing_rate, period);
    if (amount > 0) gains += amount * std::pow(1 + reinvestment_rate, periods - period);
    ++period;
  }
  return {std::pow(gains / costs, 1 / periods) - 1, kPercentDecimalFormat};
}

Value compounded(Context& context, double principal, const Table& rates) {
  Value rate;
  const bool valid = rates.for_each([&](const Value& element) {
    rate = coerce_to_number(element, context);
    if (rate.is_number()) principal *= 1 + rate.number();
    return rate.is_number();
  });
  return valid ? Value(principal) : rate;
}

class DatedFlows {
 public:
  // Gives an error or a blank. A place that is blank in both tables is skipped, so that open ranges work.
  Value read(Context& context, const Table& amounts, const Table& dates) {
    if (amounts.count() != dates.count()) return num_error("there must be as many dates as amounts");
    const int64_t filled = std::max(int64_t{amounts.filled_size().rows} * amounts.columns(),
                                    int64_t{dates.filled_size().rows} * dates.columns());
    for (int64_t i = 0; i < filled; ++i) {
      Value flow[] = {amounts.at(i), dates.at(i)};
      if (flow[0].is_blank() && flow[1].is_blank()) continue;
      if (flow[1].is_blank()) return value_error("an amount has no date");
      for (Value& part : flow) {
        part = coerce_to_spelt_number(part, context);
        if (part.is_error()) return part;
      }
      amounts_.push_back(flow[0].number());
      days_.push_back(std::floor(flow[1].number()));
    }
    return days_.empty() ? num_error("there are no cash flows") : Value();
  }

  std::span<const double> amounts() const { return amounts_; }
  bool starts_with_earliest() const { return std::min_element(days_.begin(), days_.end()) == days_.begin(); }
  double value_on_first_date(double rate) const {
    double total = 0;
    for (size_t i = 0; i < days_.size(); ++i) total += amounts_[i] / std::pow(1 + rate, (days_[i] - days_[0]) / 365);
    return total;
  }

 private:
  std::vector<double> amounts_;
  std::vector<double> days_;
};

constexpr Builtin kFunctions[] = {
    {"NPV(discount, cashflows...)",
     "What payments at the ends of successive periods are worth now.",
     {"NPV(10%, 110, 242)", "$300.00"},
     [](double rate, Numbers amounts) -> Value {
       if (rate == -1) return div0_error("the discount must not be -1");
       return {value_at_start(amounts, rate) / (1 + rate), kCurrencyFormat};
     }},
    {"IRR(cashflow_amounts, [rate_guess])",
     "The rate at which payments in successive periods are worth 0.",
     {"IRR({-300, 110, 242})", "10.00%"},
     [](Context& context, NumberList amounts, Defaulted<double> guess) {
       if (!has_both_signs(amounts)) return num_error(kNeedsBothSigns);
       const auto balance = [&](double rate) { return value_at_start(amounts, rate); };
       return solve_for_rate(context, balance, guess.value_or(0.1), kPercentDecimalFormat);
     }},
    {"MIRR(cashflow_amounts, financing_rate, reinvestment_return_rate)",
     "The rate of return when costs are financed at one rate and gains reinvested at another.",
     {"MIRR({-100, 40, 100}, 5%, 10%)", "20.00%"},
     [](NumberList amounts, double financing, double reinvestment) {
       return modified_return(amounts, financing, reinvestment);
     }},
    {"XNPV(discount, cashflow_amounts, cashflow_dates)",
     "What payments on given dates are worth on the first date.",
     {"XNPV(10%, {-50, 110}, {DATE(2025, 1, 1), DATE(2026, 1, 1)})", "50"},
     [](Context& context, Checked<double, kGrowthRate> rate, const Table& amounts, const Table& dates) -> Value {
       DatedFlows flows;
       if (Value failure = flows.read(context, amounts, dates); failure.is_error()) return failure;
       if (!flows.starts_with_earliest()) return num_error("no date may be before the first");
       return flows.value_on_first_date(rate);
     }},
    {"XIRR(cashflow_amounts, cashflow_dates, [rate_guess])",
     "The annual rate at which payments on given dates are worth 0.",
     {"XIRR({-100, 125}, {DATE(2025, 1, 1), DATE(2026, 1, 1)})", "0.25"},
     [](Context& context, const Table& amounts, const Table& dates, Defaulted<double> guess) {
       DatedFlows flows;
       if (Value failure = flows.read(context, amounts, dates); failure.is_error()) return failure;
       if (!has_both_signs(flows.amounts())) return num_error(kNeedsBothSigns);
       const auto balance = [&](double rate) { return flows.value_on_first_date(rate); };
       return solve_for_rate(context, balance, guess.value_or(0.1));
     }},
    {"FVSCHEDULE(principal, rate_schedule)",
     "What a sum grows to under a series of rates.",
     {"FVSCHEDULE(100, {0.1, 0.2})", "132"},
     [](Context& context, double principal, const Table& rates) { return compounded(context, principal, rates); }},
};

}  // namespace

Family cash_flow_functions() { return {"financial", kFunctions}; }

}  // namespace sheaf
