// Whole numbers in other bases, and their bits.
#include <fmt/format.h>

#include <charconv>
#include <functional>

#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

// A base is named by the bits in one digit. Each has ten digits, and writes negative numbers in two's complement.
enum Base { kBinary = 1, kOctal = 3, kHexadecimal = 4 };
constexpr int kMaxDigits = 10;

constexpr int64_t modulus(Base base) { return int64_t{1} << (base * kMaxDigits); }

Value from_digits(const Value& argument, Base base, const Conventions& conventions) {
  if (!argument.is_text() && !argument.is_number()) return value_error(describe(argument) + " has no digits");
  std::string digits = plain_text(argument, conventions);
  if (base == kHexadecimal && digits.size() > 2 && equal_ignoring_case(digits.substr(0, 2), "0x")) digits.erase(0, 2);
  uint64_t bits = 0;
  const char* end = digits.data() + digits.size();
  if (digits.size() > kMaxDigits || std::from_chars(digits.data(), end, bits, 1 << base).ptr != end) {
    return num_error(
        fmt::format("{} is not a number of at most {} digits in base {}", describe(argument), kMaxDigits, 1 << base));
  }
  const auto number = int64_t(bits);
  return number < modulus(base) / 2 ? number : number - modulus(base);
}

constexpr NumberRule kPlacesRule{.low = 1, .high = kMaxDigits};
using Places = Defaulted<Checked<int64_t, kPlacesRule>>;

Value to_digits(int64_t number, Base base, const Places& places) {
  const int64_t half = modulus(base) / 2;
  if (number < -half || number >= half) {
    return num_error(fmt::format("the number must be from {} to {}, but is {}", -half, half - 1, number));
  }
  char buffer[kMaxDigits];
  const char* end = std::to_chars(buffer, std::end(buffer), number & (modulus(base) - 1), 1 << base).ptr;
  const std::string digits = to_upper({buffer, end});
  if (!places || number < 0) return digits;
  if (*places < int64_t(digits.size())) return num_error(fmt::format("the result needs {} places", digits.size()));
  return fmt::format("{:0>{}}", digits, places->value);
}

template <Base kFrom>
constexpr auto kToDecimal =
    [](Context& context, const Value& digits) { return from_digits(digits, kFrom, context.conventions()); };

template <Base kTo>
constexpr auto kFromDecimal = [](Integer number, Places places) { return to_digits(number, kTo, places); };

template <Base kFrom, Base kTo>
constexpr auto kConvert = [](Context& context, const Value& digits, Places places) {
  const Value number = from_digits(digits, kFrom, context.conventions());
  return number.is_error() ? number : to_digits(int64_t(number.number()), kTo, places);
};

constexpr double kBitsLimit = 0x1p48;
constexpr NumberRule kShiftRule{.low = -53, .high = 53};

bool fits_bits(double number) { return number >= 0 && number < kBitsLimit && number == double(int64_t(number)); }
Value bits_error() { return num_error("bits are those of a whole number from 0 to 2^48 - 1"); }

template <class Operation>
constexpr auto kBitwise = [](double a, double b) -> Value {
  if (!fits_bits(a) || !fits_bits(b)) return bits_error();
  return Operation{}(int64_t(a), int64_t(b));
};

template <int kDirection>
constexpr auto kShift = [](double number, Checked<int64_t, kShiftRule> shift) -> Value {
  if (!fits_bits(number)) return bits_error();
  const int64_t left = kDirection * shift;
  const double shifted = left < 0 ? double(int64_t(number) >> -left) : number * double(int64_t{1} << left);
  return fits_bits(shifted) ? Value(shifted) : num_error("the result has more than 48 bits");
};

constexpr Builtin kFunctions[] = {
    {"BIN2DEC(binary)",
     "The value of up to ten binary digits, in two's complement.",
     {R"(BIN2DEC("1101"))", "13"},
     kToDecimal<kBinary>},
    {"OCT2DEC(octal)",
     "The value of up to ten octal digits, in two's complement.",
     {R"(OCT2DEC("755"))", "493"},
     kToDecimal<kOctal>},
    {"HEX2DEC(hexadecimal)",
     "The value of up to ten hexadecimal digits, in two's complement.",
     {R"(HEX2DEC("C0"))", "192"},
     kToDecimal<kHexadecimal>},
    {"DEC2BIN(number, [places])",
     "A number from -512 to 511 in binary.",
     {"DEC2BIN(13, 6)", "001101"},
     kFromDecimal<kBinary>},
    {"DEC2OCT(number, [places])",
     "A number from -2^29 to 2^29 - 1 in octal.",
     {"DEC2OCT(493)", "755"},
     kFromDecimal<kOctal>},
    {"DEC2HEX(number, [places])",
     "A number from -2^39 to 2^39 - 1 in hexadecimal.",
     {"DEC2HEX(192)", "C0"},
     kFromDecimal<kHexadecimal>},
    {"BIN2OCT(binary, [places])", "From binary to octal.", {R"(BIN2OCT("1101"))", "15"}, kConvert<kBinary, kOctal>},
    {"BIN2HEX(binary, [places])",
     "From binary to hexadecimal.",
     {R"(BIN2HEX("1101"))", "D"},
     kConvert<kBinary, kHexadecimal>},
    {"OCT2BIN(octal, [places])", "From octal to binary.", {R"(OCT2BIN("15"))", "1101"}, kConvert<kOctal, kBinary>},
    {"OCT2HEX(octal, [places])",
     "From octal to hexadecimal.",
     {R"(OCT2HEX("15"))", "D"},
     kConvert<kOctal, kHexadecimal>},
    {"HEX2BIN(hexadecimal, [places])",
     "From hexadecimal to binary.",
     {R"(HEX2BIN("D"))", "1101"},
     kConvert<kHexadecimal, kBinary>},
    {"HEX2OCT(hexadecimal, [places])",
     "From hexadecimal to octal.",
     {R"(HEX2OCT("D"))", "15"},
     kConvert<kHexadecimal, kOctal>},
    {"BITAND(a, b)",
     "The bits that are set in both numbers.",
     {"BITAND(13, 6)", "4"},
     kBitwise<std::bit_and<>>,
     {Trait::xlsx_prefixed}},
    {"BITOR(a, b)",
     "The bits that are set in either number.",
     {"BITOR(13, 6)", "15"},
     kBitwise<std::bit_or<>>,
     {Trait::xlsx_prefixed}},
    {"BITXOR(a, b)",
     "The bits that are set in just one of two numbers.",
     {"BITXOR(13, 6)", "11"},
     kBitwise<std::bit_xor<>>,
     {Trait::xlsx_prefixed}},
    {"BITLSHIFT(number, shift)",
     "Shifts bits to the left, or to the right if the shift is negative.",
     {"BITLSHIFT(13, 2)", "52"},
     kShift<1>,
     {Trait::xlsx_prefixed}},
    {"BITRSHIFT(number, shift)",
     "Shifts bits to the right, or to the left if the shift is negative.",
     {"BITRSHIFT(13, 2)", "3"},
     kShift<-1>,
     {Trait::xlsx_prefixed}},
};

}  // namespace

Family digit_functions() { return {"engineering", kFunctions}; }

}  // namespace sheaf
