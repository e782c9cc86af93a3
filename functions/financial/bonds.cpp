// Bonds that pay a coupon once, twice or four times a year. Prices are for a face value of 100.
#include <algorithm>
#include <cmath>

#include "engine/builtin/builtin.h"
#include "engine/value/dates.h"
#include "functions/financial/rate_solver.h"
#include "functions/financial/securities.h"

namespace sheaf {
namespace {

struct Frequency {
  static Value coerce(const Value& argument, Context& context) {
    Value count = coerce_by_rule(argument, context, kAnyNumber, true);
    if (count.is_error() || count.number() == 1 || count.number() == 2 || count.number() == 4) return count;
    return num_error("there must be 1, 2 or 4 payments a year");
  }
  static constexpr Parameter kParameter{Passing::scalar, coerce};
  static Frequency from(const Value& value, Context& /*context*/) { return {int(value.number())}; }

  int per_year;
};

// Sheets takes no text for ACCRINT's redemption, even if it spells a number.
Value to_redemption(const Value& argument, Context& context) {
  return argument.is_text() ? value_error("text is not a number") : Positive::coerce(argument, context);
}
constexpr Parameter kRedemption{Passing::scalar, to_redemption};

// Coupon dates, numbered from an anchor date, which is number 0. Period n runs from date n up to date n + 1.
class Schedule {
 public:
  Schedule(int64_t anchor, Frequency frequency, Basis basis)
      : anchor_(civil_date(anchor)), per_year_(frequency.per_year), basis_(int(basis.value_or(0))) {}

  // Each keeps the anchor's day where its month has it. Unlike Excel, Sheets does so at the end of a month too.
  int64_t date(int number) const { return add_months(anchor_, number * 12 / per_year_); }
  int period_of(int64_t day) const {
    const CivilDate civil = civil_date(day);
    const int period = ((civil.year - anchor_.year) * 12 + civil.month - anchor_.month) * per_year_ / 12;
    return date(period) > day ? period - 1 : period;
  }

  double days(int64_t start, int64_t end) const {
    return double(basis_ == 0 || basis_ == 4 ? days_360(start, end, basis_ == 4) : end - start);
  }
  double length(int period) const {
    return basis_ == 1 ? days(date(period), date(period + 1)) : (basis_ == 3 ? 365.0 : 360.0) / per_year_;
  }
  // By basis 0, Sheets takes a coupon at the end of February for the 30th, even when that is the day itself.
  double days_gone(int64_t day) const {
    const int64_t last = date(period_of(day));
    const CivilDate civil = civil_date(day);
    const bool ends_february = civil.month == 2 && civil.day == days_in_month(civil.year, 2);
    return basis_ == 0 && last == day && ends_february ? civil.day - 30 : days(last, day);
  }
  double days_left(int64_t day) const {
    const int period = period_of(day);
    return basis_ == 0 ? length(period) - days_gone(day) : days(day, date(period + 1));
  }

  // The periods for which interest has accrued. After the anchor, Sheets counts back from the next coupon date,
  // and measures by the period that ends at the anchor.
  double periods_between(int64_t issue, int64_t settlement) const {
    const int first = period_of(issue);
    const int last = std::max(period_of(settlement - 1), first);
    if (first == last) return days(issue, settlement) / length(first);
    const double tail =
        last < 0 ? days(date(last), settlement) / length(last) : 1 - days(settlement, date(last + 1)) / length(-1);
    return days(issue, date(first + 1)) / length(first) + (last - first - 1) + tail;
  }

 private:
  CivilDate anchor_;
  int per_year_;
  int basis_;
};

// A bond as its buyer sees it on the day of settlement. Times are in periods, and yields for one period.
struct Bond {
  Bond(int64_t settlement, int64_t maturity, double rate, double redemption, Frequency frequency, Basis basis)
      : coupon(100 * rate / frequency.per_year), redemption(redemption) {
    const Schedule schedule(maturity, frequency, basis);
    const int period = schedule.period_of(settlement);
    coupons = -period;
    wait = schedule.days_left(settlement) / schedule.length(period);
    accrued = coupon * schedule.days_gone(settlement) / schedule.length(period);
  }

  // What the payments to come are worth, each multiplied by weight(time).
  template <class Weight>
  double worth(double yield, Weight weight) const {
    double discount = std::pow(1 + yield, -wait);
    double total = 0;
    for (int i = 0; i < coupons; ++i) {
      total += (i + 1 == coupons ? coupon + redemption : coupon) * discount * weight(wait + i);
      discount /= 1 + yield;
    }
    return total;
  }
  double worth(double yield) const {
    return worth(yield, [](double /*time*/) { return 1; });
  }

  // Interest within the last period is simple, not compound.
  double price(double yield) const {
    return (coupons == 1 ? (coupon + redemption) / (1 + yield * wait) : worth(yield)) - accrued;
  }
  Value yield(const Context& context, double clean_price) const {
    if (coupons == 1) return ((coupon + redemption) / (clean_price + accrued) - 1) / wait;
    const auto balance = [&](double yield) { return price(yield) - clean_price; };
    return solve_for_rate(context, balance, coupon / 100);
  }

  double coupon;
  double redemption;
  int coupons;
  double wait;  // until the next coupon
  double accrued;
};

template <auto kAnswer>
constexpr auto kAboutCoupons = [](Date settlement, Date maturity, Frequency frequency, Basis basis) -> Value {
  if (settlement >= maturity) return settled_too_late();
  return kAnswer(Schedule(maturity, frequency, basis), settlement);
};

template <bool kModified>
constexpr auto kDuration =
    [](Date settlement, Date maturity, NonNegative rate, NonNegative yield, Frequency frequency, Basis basis) -> Value {
  if (settlement >= maturity) return settled_too_late();
  const Bond bond(settlement, maturity, rate, 100, frequency, basis);
  const double per_period = yield / frequency.per_year;
  const double periods = bond.worth(per_period, [](double time) { return time; }) / bond.worth(per_period);
  return periods / frequency.per_year / (kModified ? 1 + per_period : 1);
};

double days_before(const Schedule& coupons, int64_t day) { return coupons.days_gone(day); }
double days_after(const Schedule& coupons, int64_t day) { return coupons.days_left(day); }
double days_around(const Schedule& coupons, int64_t day) { return coupons.length(coupons.period_of(day)); }
int coupons_after(const Schedule& coupons, int64_t day) { return -coupons.period_of(day); }
template <int kOffset>
Value coupon_date(const Schedule& coupons, int64_t day) {
  return {double(coupons.date(coupons.period_of(day) + kOffset)), kDateFormat};
}

constexpr Builtin kFunctions[] = {
    {"COUPDAYBS(settlement, maturity, frequency, [day_count_convention])",
     "The days from the last coupon to the settlement.",
     {"COUPDAYBS(DATE(2025, 2, 10), DATE(2030, 7, 1), 2)", "39"},
     kAboutCoupons<days_before>},
    {"COUPDAYS(settlement, maturity, frequency, [day_count_convention])",
     "The days in the coupon period that holds the settlement.",
     {"COUPDAYS(DATE(2025, 2, 10), DATE(2030, 7, 1), 2, 1)", "181"},
     kAboutCoupons<days_around>},
    {"COUPDAYSNC(settlement, maturity, frequency, [day_count_convention])",
     "The days from the settlement to the next coupon.",
     {"COUPDAYSNC(DATE(2025, 2, 10), DATE(2030, 7, 1), 2)", "141"},
     kAboutCoupons<days_after>},
    {"COUPNUM(settlement, maturity, frequency, [day_count_convention])",
     "The number of coupons between the settlement and the maturity.",
     {"COUPNUM(DATE(2025, 2, 10), DATE(2030, 7, 1), 2)", "11"},
     kAboutCoupons<coupons_after>},
    {"COUPPCD(settlement, maturity, frequency, [day_count_convention])",
     "The date of the last coupon on or before the settlement.",
     {"COUPPCD(DATE(2025, 2, 10), DATE(2030, 7, 1), 2)", "1/1/2025"},
     kAboutCoupons<coupon_date<0>>},
    {"COUPNCD(settlement, maturity, frequency, [day_count_convention])",
     "The date of the next coupon after the settlement.",
     {"COUPNCD(DATE(2025, 2, 10), DATE(2030, 7, 1), 2)", "7/1/2025"},
     kAboutCoupons<coupon_date<1>>},

    {"ACCRINT(issue, first_payment, settlement, rate, redemption, frequency, [day_count_convention])",
     "The interest that a bond has accrued from its issue to the settlement.",
     {"ACCRINT(DATE(2025, 1, 1), DATE(2025, 7, 1), DATE(2025, 4, 1), 8%, 500, 2)", "10"},
     [](Date issue, Date first_payment, Date settlement, Positive rate, Passed<kRedemption> redemption,
        Frequency frequency, Basis basis) -> Value {
       if (issue > settlement) return num_error("the issue must not be after the settlement");
       const double periods = Schedule(first_payment, frequency, basis).periods_between(issue, settlement);
       return redemption->number() * rate / frequency.per_year * periods;
     }},
    {"PRICE(settlement, maturity, rate, yield, redemption, frequency, [day_count_convention])",
     "The price of a bond with a given yield, without accrued interest.",
     {"PRICE(DATE(2025, 1, 1), DATE(2027, 1, 1), 0, 25%, 100, 1)", "64"},
     [](Date settlement, Date maturity, NonNegative rate, NonNegative yield, Positive redemption, Frequency frequency,
        Basis basis) -> Value {
       if (settlement >= maturity) return settled_too_late();
       return Bond(settlement, maturity, rate, redemption, frequency, basis).price(yield / frequency.per_year);
     }},
    {"YIELD(settlement, maturity, rate, price, redemption, frequency, [day_count_convention])",
     "The annual yield of a bond with a given price.",
     {"YIELD(DATE(2025, 1, 1), DATE(2027, 1, 1), 0, 64, 100, 1)", "0.25"},
     [](Context& context, Date settlement, Date maturity, NonNegative rate, Positive price, Positive redemption,
        Frequency frequency, Basis basis) -> Value {
       if (settlement >= maturity) return settled_too_late();
       const Value yield = Bond(settlement, maturity, rate, redemption, frequency, basis).yield(context, price);
       return yield.is_error() ? yield : Value(yield.number() * frequency.per_year);
     }},
    {"DURATION(settlement, maturity, rate, yield, frequency, [day_count_convention])",
     "A bond's Macaulay duration: the mean time to its payments in years, weighted by their present values.",
     {"DURATION(DATE(2025, 1, 1), DATE(2027, 1, 1), 25%, 25%, 1)", "1.8"},
     kDuration<false>},
    {"MDURATION(settlement, maturity, rate, yield, frequency, [day_count_convention])",
     "A bond's modified duration: the share of its value that it loses for each unit that its yield rises.",
     {"MDURATION(DATE(2025, 1, 1), DATE(2027, 1, 1), 25%, 25%, 1)", "1.44"},
     kDuration<true>},
};

}  // namespace

Family bond_functions() { return {"financial", kFunctions}; }

}  // namespace sheaf
