// Securities that pay once, at maturity, and prices quoted in fractions. Interest is simple.
#include <cmath>

#include "engine/builtin/builtin.h"
#include "engine/value/dates.h"
#include "functions/financial/securities.h"

namespace sheaf {
namespace {

// A function of two amounts and of the years from settlement to maturity.
template <double (*kFormula)(double, double, double years)>
constexpr auto kOverTerm = [](Date settlement, Date maturity, Positive first, Positive second, Basis basis) -> Value {
  if (settlement >= maturity) return settled_too_late();
  return kFormula(first, second, years_between(settlement, maturity, basis));
};

double discount_rate(double price, double redemption, double years) {
  return (redemption - price) / redemption / years;
}
double interest_rate(double price, double redemption, double years) { return (redemption - price) / price / years; }
double discounted(double discount, double redemption, double years) { return redemption * (1 - discount * years); }
double received(double investment, double discount, double years) { return investment / (1 - discount * years); }

// For a face value of 100: what is paid at maturity, and the interest that the buyer owes the seller.
struct Note {
  double proceeds;
  double accrued;
  double years;
};

template <class Quote, double (*kFormula)(const Note&, double quote)>
constexpr auto kOfNote =
    [](Date settlement, Date maturity, Date issue, NonNegative rate, Quote quote, Basis basis) -> Value {
  if (settlement >= maturity) return settled_too_late();
  if (issue > settlement) return num_error("the issue must not be after the settlement");
  return kFormula({100 * (1 + rate * years_between(issue, maturity, basis)),
                   100 * rate * years_between(issue, settlement, basis), years_between(settlement, maturity, basis)},
                  quote);
};

double note_price(const Note& note, double yield) { return note.proceeds / (1 + yield * note.years) - note.accrued; }
double note_yield(const Note& note, double price) {
  return interest_rate(price + note.accrued, note.proceeds, note.years);
}

constexpr NumberRule kBillDiscount{.low = 0, .high = 1, .excludes_low = true, .excludes_high = true};
using Discount = Checked<double, kBillDiscount>;

template <class Quote, double (*kFormula)(double quote, double days)>
constexpr auto kOfBill = [](Date settlement, Date maturity, Quote quote) -> Value {
  if (settlement >= maturity) return settled_too_late();
  const CivilDate start = civil_date(settlement);
  if (maturity > serial_of(start.year + 1, start.month, start.day)) {
    return num_error("the maturity must be within a year of the settlement");
  }
  return kFormula(quote, double(maturity - settlement));
};

double bill_price(double discount, double days) { return discounted(discount, 100, days / 360); }
double bill_yield(double price, double days) { return interest_rate(price, 100, days / 360); }

// Beyond half a year, the bond that the bill is compared with has paid a coupon, which earns interest.
double bond_equivalent_yield(double discount, double days) {
  const double years = days / 365;
  const double gain = 100 / bill_price(discount, days) - 1;
  if (days <= 182) return gain / years;
  return 2 * gain / (years + std::sqrt(years * years + (2 * years - 1) * gain));
}

// In 1.02 for 1 2/16, the numerator takes as many decimal places as the unit needs.
template <bool kToDecimal>
constexpr auto kConvertPrice = [](double price, NonNegative fractional_unit) -> Value {
  const double unit = std::trunc(fractional_unit);
  if (unit == 0) return div0_error("the unit must be at least 1");
  const double scale = std::pow(10, std::ceil(std::log10(unit)));
  const double whole = std::trunc(price);
  return whole + (kToDecimal ? (price - whole) * scale / unit : (price - whole) * unit / scale);
};

constexpr Builtin kFunctions[] = {
    {"DISC(settlement, maturity, price, redemption, [day_count_convention])",
     "The discount rate of a security with a given price.",
     {"DISC(DATE(2025, 1, 1), DATE(2027, 1, 1), 80, 100)", "0.1"},
     kOverTerm<discount_rate>},
    {"PRICEDISC(settlement, maturity, discount, redemption, [day_count_convention])",
     "The price of a security with a given discount rate.",
     {"PRICEDISC(DATE(2025, 1, 1), DATE(2027, 1, 1), 10%, 100)", "80"},
     kOverTerm<discounted>},
    {"YIELDDISC(settlement, maturity, price, redemption, [day_count_convention])",
     "The annual yield of a security that pays no interest but is redeemed for more than its price.",
     {"YIELDDISC(DATE(2025, 1, 1), DATE(2027, 1, 1), 80, 100)", "0.125"},
     kOverTerm<interest_rate>,
     {.aliases = "INTRATE"}},
    {"RECEIVED(settlement, maturity, investment, discount, [day_count_convention])",
     "What an investment in a discounted security pays at maturity.",
     {"RECEIVED(DATE(2025, 1, 1), DATE(2027, 1, 1), 80, 10%)", "100"},
     kOverTerm<received>},

    {"ACCRINTM(issue, maturity, rate, redemption, [day_count_convention])",
     "The interest of a security that pays it all at maturity.",
     {"ACCRINTM(DATE(2025, 1, 1), DATE(2027, 1, 1), 4%, 500)", "40"},
     [](Date issue, Date maturity, Positive rate, Positive redemption, Basis basis) -> Value {
       if (issue > maturity) return num_error("the issue must not be after the maturity");
       return redemption * rate * years_between(issue, maturity, basis);
     }},
    {"PRICEMAT(settlement, maturity, issue, rate, yield, [day_count_convention])",
     "The price of a security that pays interest at maturity, for a face value of 100.",
     {"PRICEMAT(DATE(2026, 1, 1), DATE(2027, 1, 1), DATE(2025, 1, 1), 10%, 25%)", "86"},
     kOfNote<NonNegative, note_price>},
    {"YIELDMAT(settlement, maturity, issue, rate, price, [day_count_convention])",
     "The annual yield of a security that pays interest at maturity.",
     {"YIELDMAT(DATE(2026, 1, 1), DATE(2027, 1, 1), DATE(2025, 1, 1), 10%, 86)", "0.25"},
     kOfNote<Positive, note_yield>},

    {"TBILLPRICE(settlement, maturity, discount)",
     "The price of a US Treasury bill, for a face value of 100.",
     {"TBILLPRICE(DATE(2025, 1, 1), DATE(2025, 4, 1), 8%)", "98"},
     kOfBill<Discount, bill_price>},
    {"TBILLYIELD(settlement, maturity, price)",
     "The yield of a US Treasury bill with a given price.",
     {"TBILLYIELD(DATE(2025, 1, 1), DATE(2025, 4, 1), 80)", "1"},
     kOfBill<Positive, bill_yield>},
    {"TBILLEQ(settlement, maturity, discount)",
     "The yield of the bond that is equivalent to a US Treasury bill.",
     {"TBILLEQ(DATE(2025, 1, 1), DATE(2025, 4, 1), 8%)", "0.08276643991"},
     kOfBill<Discount, bond_equivalent_yield>},

    {"DOLLARDE(fractional_price, unit)",
     "Converts a price quoted as a fraction, such as 7.03 for 7 3/16, to a decimal.",
     {"DOLLARDE(7.03, 16)", "7.1875"},
     kConvertPrice<true>},
    {"DOLLARFR(decimal_price, unit)",
     "Converts a decimal price to a quote as a fraction, such as 7.03 for 7 3/16.",
     {"DOLLARFR(7.1875, 16)", "7.03"},
     kConvertPrice<false>},
};

}  // namespace

Family money_market_functions() { return {"financial", kFunctions}; }

}  // namespace sheaf
