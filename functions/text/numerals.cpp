// Numbers spelt in other ways: Roman numerals and Thai words.
#include "engine/builtin/builtin.h"
#include "engine/value/coerce.h"
#include "engine/value/digits.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

constexpr std::string_view kRomanLetters = "IVXLCDM";
constexpr int kRomanValues[] = {1, 5, 10, 50, 100, 500, 1000};
constexpr NumberRule kRomanRange{.low = 1, .high = 3999, .error = ErrorKind::value};
constexpr NumberRule kRelaxations{.low = 0, .high = 4, .error = ErrorKind::value};

// Classically only the next lower power of ten is subtracted from a letter. Each relaxation admits one letter more.
std::string to_roman(int number, int relaxation) {
  std::string numeral;
  for (int letter = int(kRomanLetters.size()) - 1; letter >= 0; --letter) {
    numeral.append(number / kRomanValues[letter], kRomanLetters[letter]);
    number %= kRomanValues[letter];
    const int classic = (letter - 1) / 2 * 2;
    for (int lower = std::max(classic - relaxation, 0); letter > 0 && lower <= classic; ++lower) {
      const int difference = kRomanValues[letter] - kRomanValues[lower];
      if (number < difference) continue;
      numeral += {kRomanLetters[lower], kRomanLetters[letter]};
      number -= difference;
      break;
    }
  }
  return numeral;
}

// TRUE asks for the classic form, and FALSE for the shortest.
struct Relaxation {
  static Value coerce(const Value& argument, Context& context) {
    if (argument.is_boolean()) return argument.boolean() ? kRelaxations.low : kRelaxations.high;
    return coerce_by_rule(argument, context, kRelaxations, true);
  }
  static constexpr Parameter kParameter{Passing::scalar, coerce};
  static Relaxation from(const Value& value, Context& /*context*/) { return {int(value.number())}; }

  int level;
};

Value not_roman(std::string_view numeral) { return value_error(describe(numeral) + " is not a Roman numeral"); }

Value from_roman(std::string_view numeral) {
  while (numeral.starts_with(' ')) numeral.remove_prefix(1);
  while (numeral.ends_with(' ')) numeral.remove_suffix(1);
  const bool negative = numeral.starts_with('-');
  const std::string letters = to_upper(numeral.substr(negative ? 1 : 0));
  for (const char letter : kRomanLetters) {
    if (letters.find(std::string(4, letter)) != std::string::npos) return not_roman(numeral);
  }
  int64_t total = 0;
  int largest = 0;
  for (auto letter = letters.rbegin(); letter != letters.rend(); ++letter) {
    const size_t index = kRomanLetters.find(*letter);
    if (index == std::string_view::npos) return not_roman(numeral);
    const int value = kRomanValues[index];
    total += value < largest ? -value : value;
    largest = std::max(largest, value);
  }
  if (double(total) > kRomanRange.high) return not_roman(numeral);
  return negative ? -total : total;
}

// Thai names six places and then counts millions. 10, 20 and a final 1 have words of their own. Zero is empty.
std::string thai_words(std::string_view digits) {
  constexpr std::string_view kDigits[] = {"", "หนึ่ง", "สอง", "สาม", "สี่", "ห้า", "หก", "เจ็ด", "แปด", "เก้า"};
  constexpr std::string_view kPlaces[] = {"", "สิบ", "ร้อย", "พัน", "หมื่น", "แสน"};
  std::string words;
  for (size_t i = 0; i < digits.size(); ++i) {
    const size_t power = digits.size() - 1 - i;
    const size_t place = power % std::size(kPlaces);
    const int digit = digits[i] - '0';
    std::string_view name = kDigits[digit];
    if (place == 1 && digit == 1) name = "";
    if (place == 1 && digit == 2) name = "ยี่";
    if (place == 0 && digit == 1 && !words.empty()) name = "เอ็ด";
    if (digit != 0) words.append(name).append(kPlaces[place]);
    if (place == 0 && power > 0) words += "ล้าน";
  }
  return words;
}

std::string baht_text(double amount) {
  Digits digits(amount);
  digits.round_to_places(2);
  const std::string baht = thai_words(digits.whole());
  const std::string satang = thai_words((digits.fraction() + "00").substr(0, 2));
  if (baht.empty() && satang.empty()) return "ศูนย์บาทถ้วน";
  return (amount < 0 ? "ลบ" : "") + (baht.empty() ? "" : baht + "บาท") + (satang.empty() ? "ถ้วน" : satang + "สตางค์");
}

constexpr Builtin kFunctions[] = {
    {"ROMAN(number, [relaxation])",
     "A number from 1 to 3999 in Roman numerals. Relaxations 1 to 4 give shorter forms.",
     {"ROMAN(1994)", "MCMXCIV"},
     [](Checked<int64_t, kRomanRange> number, Opt<Relaxation> relaxation) {
       return to_roman(int(number), relaxation ? relaxation->level : 0);
     }},
    {"ARABIC(numeral)",
     "The value of a Roman numeral.",
     {R"(ARABIC("MCMXCIV"))", "1994"},
     [](std::string_view numeral) { return from_roman(numeral); },
     {Trait::xlsx_prefixed}},
    {"BAHTTEXT(amount)",
     "An amount of baht and satang in Thai words.",
     {"BAHTTEXT(21)", "ยี่สิบเอ็ดบาทถ้วน"},
     [](double amount) { return baht_text(amount); },
     {Trait::xlsx_prefixed}},
};

}  // namespace

Family numeral_functions() { return {"text", kFunctions}; }

}  // namespace sheaf
