// Depreciation of an asset. All is in closed form, so a long life costs no time.
#include <algorithm>
#include <cmath>

#include "engine/builtin/builtin.h"
#include "engine/value/decimal.h"
#include "functions/financial/securities.h"

namespace sheaf {
namespace {

constexpr NumberRule kMonths{.low = 1, .high = 12};
constexpr NumberRule kCountablePeriods{.low = 0, .high = 0x1p52};

Value beyond_life() { return num_error("the period must lie within the asset's life"); }
Value salvage_above_cost() { return num_error("the salvage value must not be above the cost"); }

// A book value that falls by the same share in each period, but never below the salvage value.
struct Decline {
  double book(double period) const { return std::max(cost * std::pow(1 - std::min(rate, 1.0), period), salvage); }
  double during(double period) const { return book(period) - book(period + 1); }
  double straight_line(double period) const { return period < life ? (book(period) - salvage) / (life - period) : 0; }

  // Over the first `periods`. With `switches`, it turns to a straight line once that is steeper.
  double total(double periods, bool switches) const {
    double turn = std::floor(periods);
    // Once this holds it goes on holding, so the first such period can be found by bisection.
    const auto has_turned = [&](double at) { return book(at + 1) <= salvage || straight_line(at) > during(at); };
    for (double low = 0; switches && low < turn;) {
      const double middle = std::floor((low + turn) / 2);
      if (has_turned(middle)) {
        turn = middle;
      } else {
        low = middle + 1;
      }
    }
    const double slope = std::max(during(turn), switches ? straight_line(turn) : 0);
    return std::min(book(0) - book(turn) + slope * (periods - turn), book(0) - salvage);
  }

  double cost;
  double salvage;
  double life;
  double rate;
};

// Unlike VDB, DDB lets a rate above 1 carry the book value below zero, so that the next period's amount is negative.
double double_decline(const Decline& decline, double period) {
  const double before = decline.cost * std::pow(1 - decline.rate, period - 1);
  const double after = decline.cost * std::pow(1 - decline.rate, period);
  return after < decline.salvage ? std::max(before - decline.salvage, 0.0) : before - after;
}

// If it may switch, Sheets starts afresh from the book value at `start`, which shows when that is within a period.
double variable_decline(Decline decline, double start, double end, bool switches) {
  if (!switches) return decline.total(end, false) - decline.total(start, false);
  decline.cost -= decline.total(start, switches);
  decline.life -= start;
  return decline.total(end - start, switches);
}

Value fixed_decline(double cost, double salvage, double life, double period, double months) {
  if (period < 1 || period > life) return beyond_life();
  const double share = cost == 0 ? 0 : 1 - std::pow(salvage / cost, 1 / life);
  if (!std::isfinite(share)) return share;
  const double rate = round_decimal(share, 3);
  const double first = cost * rate * months / 12;
  const double whole_period = (cost - first) * std::pow(1 - rate, period - 2) * rate;
  return {period == 1 ? first : whole_period, kCurrencyFormat};
}

// Period 0 is the part of a year from the purchase on.
double prorated_line(double cost, double salvage, double first_years, double period, double rate) {
  const double yearly = cost * rate;
  if (period == 0) return std::min(yearly * first_years, cost - salvage);
  const double years_before = first_years + std::max(std::floor(period), 1.0) - 1;
  return std::max(std::min(cost - salvage - yearly * years_before, yearly), 0.0);
}

constexpr Builtin kFunctions[] = {
    {"SLN(cost, salvage, life)",
     "The depreciation in each period, by the straight-line method.",
     {"SLN(900, 100, 4)", "$200.00"},
     [](double cost, double salvage, double life) {
       return life == 0 ? div0_error("the life must not be 0") : Value((cost - salvage) / life, kCurrencyFormat);
     }},
    {"SYD(cost, salvage, life, period)",
     "The depreciation in one period, by the sum of the years' digits.",
     {"SYD(900, 100, 4, 1)", "$320.00"},
     [](double cost, NonNegative salvage, Positive life, Positive period) -> Value {
       if (period > life) return beyond_life();
       return {(cost - salvage) * (life - period + 1) * 2 / (life * (life + 1)), kCurrencyFormat};
     }},
    {"DB(cost, salvage, life, period, [month])",
     "The depreciation in one period, by a fixed declining balance.",
     {"DB(800, 100, 3, 2)", "$200.00"},
     [](NonNegative cost, NonNegative salvage, Positive life, Integer period,
        Defaulted<Checked<int64_t, kMonths>> month) {
       return fixed_decline(cost, salvage, life, double(period), double(month.value_or(12)));
     }},
    {"DDB(cost, salvage, life, period, [factor])",
     "The depreciation in one period, by a double declining balance.",
     {"DDB(800, 100, 4, 2)", "$200.00"},
     [](NonNegative cost, NonNegative salvage, Positive life, Positive period, Defaulted<Positive> factor) -> Value {
       if (period > life) return beyond_life();
       const Decline decline{cost, salvage, life, factor.value_or(2) / life};
       return {double_decline(decline, std::ceil(period)), kCurrencyFormat};
     }},
    {"VDB(cost, salvage, life, start_period, end_period, [factor], [no_switch])",
     "The depreciation over a span of periods, by a declining balance that turns to a straight line.",
     {"VDB(800, 0, 4, 2, 4)", "200"},
     [](NonNegative cost, NonNegative salvage, Positive life, NonNegative start, Checked<double, kCountablePeriods> end,
        Defaulted<Positive> factor, Opt<bool> no_switch) -> Value {
       if (start > end) return num_error("the start period must not be after the end period");
       if (end > life) return beyond_life();
       if (salvage > cost) return salvage_above_cost();
       return variable_decline({cost, salvage, life, factor.value_or(2) / life}, start, end,
                               !no_switch.value_or(false));
     }},
    {"AMORLINC(cost, purchase_date, first_period_end, salvage, period, rate, [day_count_convention])",
     "The straight-line depreciation in one period, prorated in the period of purchase, which is period 0.",
     {"AMORLINC(800, DATE(2025, 7, 1), DATE(2026, 1, 1), 100, 0, 25%)", "100"},
     [](Positive cost, Date purchase, Date first_end, NonNegative salvage, NonNegative period, Positive rate,
        Basis basis) -> Value {
       if (purchase > first_end) return num_error("the purchase must not be after the end of the first period");
       if (salvage > cost) return salvage_above_cost();
       return prorated_line(cost, salvage, years_between(purchase, first_end, basis), period, rate);
     }},
};

}  // namespace

Family depreciation_functions() { return {"financial", kFunctions}; }

}  // namespace sheaf
