// CONVERT and its units.
#include <cmath>

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/decimal.h"

namespace sheaf {
namespace {

enum class Quantity : uint8_t {
  mass,
  length,
  duration,
  pressure,
  force,
  energy,
  power,
  magnetism,
  temperature,
  volume,
  area,
  information,
  speed
};
using enum Quantity;

struct Unit {
  std::string_view names;  // separated by spaces
  Quantity quantity;
  double size;
  int prefix_power = 0;  // 1 if it takes a prefix, 2 or 3 if that is squared or cubed with it, and 0 if it takes none
  double freezing = 0;   // what a temperature scale reads at 0 °C
};

constexpr double square(double x) { return x * x; }
constexpr double cube(double x) { return x * x * x; }

constexpr double kPound = 453.59237;
constexpr double kInch = 0.0254;
constexpr double kFoot = 0.3048;
constexpr double kYard = 0.9144;
constexpr double kMile = 1609.344;
constexpr double kNauticalMile = 1852;
constexpr double kSurveyFoot = 1200.0 / 3937;
constexpr double kLightYear = 9'460'730'472'580'800;
constexpr double kPoundForce = 4.4482216152605;
constexpr double kHorsepower = 550 * kFoot * kPoundForce;
constexpr double kGallon = 3.785411784e-3;
constexpr double kImperialGallon = 4.54609e-3;

// Sizes are in grams, bits and otherwise SI units.
constexpr Unit kUnits[] = {
    {"g", mass, 1, 1},
    {"u", mass, 1.6605390666e-24, 1},
    {"grain", mass, kPound / 7000},
    {"ozm", mass, kPound / 16},
    {"lbm", mass, kPound},
    {"stone", mass, 14 * kPound},
    {"sg", mass, 1000 * kPoundForce / kFoot},
    {"cwt shweight", mass, 100 * kPound},
    {"uk_cwt lcwt hweight", mass, 112 * kPound},
    {"ton", mass, 2000 * kPound},
    {"uk_ton LTON brton", mass, 2240 * kPound},

    {"m", length, 1, 1},
    {"ang", length, 1e-10, 1},
    {"Picapt Pica", length, kInch / 72},
    {"pica", length, kInch / 6},
    {"in", length, kInch},
    {"ft", length, kFoot},
    {"yd", length, kYard},
    {"ell", length, 45 * kInch},
    {"mi", length, kMile},
    {"survey_mi", length, 5280 * kSurveyFoot},
    {"Nmi", length, kNauticalMile},
    {"ly", length, kLightYear, 1},
    {"parsec pc", length, 3.0856775814913673e16, 1},

    {"sec s", duration, 1, 1},
    {"mn min", duration, 60},
    {"hr", duration, 3600},
    {"day d", duration, 86'400},
    {"yr", duration, 365.25 * 86'400},

    {"Pa p", pressure, 1, 1},
    {"mmHg", pressure, 133.322, 1},
    {"Torr", pressure, 101'325.0 / 760},
    {"psi", pressure, kPoundForce / square(kInch)},
    {"atm at", pressure, 101'325, 1},

    {"N", force, 1, 1},
    {"dyn dy", force, 1e-5, 1},
    {"pond", force, 9.80665e-3, 1},
    {"lbf", force, kPoundForce},

    {"J", energy, 1, 1},
    {"eV ev", energy, 1.602176634e-19, 1},
    {"e", energy, 1e-7, 1},
    {"c", energy, 4.184, 1},
    {"cal", energy, 4.1868, 1},
    {"flb", energy, kFoot* kPoundForce},
    {"BTU btu", energy, 1055.05585262},
    {"Wh wh", energy, 3600, 1},
    {"HPh hh", energy, 3600 * kHorsepower},

    {"W w", power, 1, 1},
    {"PS", power, 735.49875},
    {"HP h", power, kHorsepower},

    {"T", magnetism, 1, 1},
    {"ga", magnetism, 1e-4, 1},

    {"C cel", temperature, 1},
    {"F fah", temperature, 5.0 / 9, 0, 32},
    {"K kel", temperature, 1, 1, 273.15},
    {"Rank", temperature, 5.0 / 9, 0, 491.67},
    {"Reau", temperature, 1.25},

    {"m3", volume, 1, 3},
    {"ang3", volume, 1e-30, 3},
    {"l L lt", volume, 1e-3, 1},
    {"tsp", volume, kGallon / 768},
    {"tspm", volume, 5e-6},
    {"tbs", volume, kGallon / 256},
    {"oz", volume, kGallon / 128},
    {"cup", volume, kGallon / 16},
    {"pt us_pt", volume, kGallon / 8},
    {"qt", volume, kGallon / 4},
    {"gal", volume, kGallon},
    {"uk_pt", volume, kImperialGallon / 8},
    {"uk_qt", volume, kImperialGallon / 4},
    {"uk_gal", volume, kImperialGallon},
    {"bushel", volume, 2150.42 * cube(kInch)},
    {"barrel", volume, 42 * kGallon},
    {"MTON", volume, 40 * cube(kFoot)},
    {"GRT regton", volume, 100 * cube(kFoot)},
    {"Picapt3 Pica3", volume, cube(kInch / 72)},
    {"in3", volume, cube(kInch)},
    {"ft3", volume, cube(kFoot)},
    {"yd3", volume, cube(kYard)},
    {"mi3", volume, cube(kMile)},
    {"Nmi3", volume, cube(kNauticalMile)},
    {"ly3", volume, cube(kLightYear)},

    {"m2", area, 1, 2},
    {"ang2", area, 1e-20, 2},
    {"ar", area, 100, 1},
    {"ha", area, 10'000},
    {"Morgen", area, 2500},
    {"uk_acre", area, 43'560 * square(kFoot)},
    {"us_acre", area, 43'560 * square(kSurveyFoot)},
    {"Picapt2 Pica2", area, square(kInch / 72)},
    {"in2", area, square(kInch)},
    {"ft2", area, square(kFoot)},
    {"yd2", area, square(kYard)},
    {"mi2", area, square(kMile)},
    {"Nmi2", area, square(kNauticalMile)},
    {"ly2", area, square(kLightYear)},

    {"bit", information, 1, 1},
    {"byte", information, 8, 1},

    {"m/s m/sec", speed, 1, 1},
    {"m/h", speed, 1.0 / 3600, 1},
    {"mph", speed, kMile / 3600},
    {"kn", speed, kNauticalMile / 3600},
    {"admkn", speed, 6080 * kFoot / 3600},
};

struct Prefix {
  std::string_view name;
  double factor;
};

// Those that end in i are for information only.
constexpr Prefix kPrefixes[] = {
    {"Y", 1e24},    {"Z", 1e21},    {"E", 1e18},    {"P", 1e15},    {"T", 1e12},    {"G", 1e9},
    {"M", 1e6},     {"k", 1e3},     {"h", 1e2},     {"da", 1e1},    {"e", 1e1},     {"d", 1e-1},
    {"c", 1e-2},    {"m", 1e-3},    {"u", 1e-6},    {"n", 1e-9},    {"p", 1e-12},   {"f", 1e-15},
    {"a", 1e-18},   {"z", 1e-21},   {"y", 1e-24},   {"ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30},
    {"Ti", 0x1p40}, {"Pi", 0x1p50}, {"Ei", 0x1p60}, {"Zi", 0x1p70}, {"Yi", 0x1p80},
};

const Unit* find_bare_unit(std::string_view name) {
  for (const Unit& unit : kUnits) {
    for (std::string_view rest = unit.names; !rest.empty();) {
      const std::string_view candidate = rest.substr(0, rest.find(' '));
      if (candidate == name) return &unit;
      rest.remove_prefix(std::min(candidate.size() + 1, rest.size()));
    }
  }
  return nullptr;
}

std::optional<Unit> find_unit(std::string name) {
  if (name.ends_with("^2") || name.ends_with("^3")) name.erase(name.size() - 2, 1);
  if (const Unit* unit = find_bare_unit(name)) return *unit;
  for (const Prefix& prefix : kPrefixes) {
    const Unit* unit = name.starts_with(prefix.name) ? find_bare_unit(name.substr(prefix.name.size())) : nullptr;
    if (!unit || unit->prefix_power == 0 || (prefix.name.ends_with('i') && unit->quantity != information)) continue;
    Unit scaled = *unit;
    scaled.size *= std::pow(prefix.factor, unit->prefix_power);
    scaled.freezing /= prefix.factor;
    return scaled;
  }
  return std::nullopt;
}

// A unit's name is looked up once, however many values are converted.
std::optional<Unit> unit_named(std::string_view name, Context& context) {
  const auto unit = context.cached<std::optional<Unit>>(name);
  if (!*unit) *unit = find_unit(std::string(name));
  return *unit;
}

double convert(double value, const Unit& from, const Unit& to) {
  // Between scales with one zero, such as K and mK, going by way of 0 °C would lose digits.
  if (compare_numbers(from.freezing * from.size, to.freezing * to.size) == 0) return value * from.size / to.size;
  return (value - from.freezing) * from.size / to.size + to.freezing;
}

constexpr Builtin kFunctions[] = {
    {"CONVERT(value, from_unit, to_unit)",
     "Converts between units of one quantity, such as m, ft and mi, kg and lbm, C and F, or l and gal.",
     {R"(CONVERT(3, "ft", "cm"))", "91.44"},
     [](Context& context, double value, std::string_view from_name, std::string_view to_name) -> Value {
       const std::optional<Unit> from = unit_named(from_name, context);
       const std::optional<Unit> to = unit_named(to_name, context);
       if (!from || !to) return na_error("there is no unit " + describe(from ? to_name : from_name));
       if (from->quantity != to->quantity) {
         return na_error(describe(from_name) + " and " + describe(to_name) + " measure different things");
       }
       return convert(value, *from, *to);
     }},
};

}  // namespace

Family unit_functions() { return {"parser", kFunctions}; }

}  // namespace sheaf
