#include "engine/tools/test/test.h"

#include <fmt/format.h>

#include "engine/formats/encoding.h"
#include "engine/formats/literal.h"
#include "engine/formats/scan.h"
#include "engine/value/array.h"
#include "engine/value/decimal.h"
#include "engine/value/error.h"
#include "engine/value/locale/number_text.h"

namespace sheaf {
namespace {

constexpr size_t kLongestName = 100;

Size size_of(const Value& value) { return value.is_array() ? value.array().size() : Size{1, 1}; }
Value element(const Value& value, size_t index) { return value.is_array() ? value.array().at(index) : value; }

std::string literal(const Value& value) { return as_literal(value, {.abridged = true}); }

std::string shown(const Workbook& workbook, const Value& value) {
  return value.is_error() ? explain_error(workbook, value) : literal(value);
}

std::string position(Size size, size_t index) {
  return fmt::format("row {}, column {}", index / size.columns + 1, index % size.columns + 1);
}

bool matches(const Value& actual, const Value& expected, std::optional<double> tolerance) {
  if (!actual.is_number() || !expected.is_number()) return identical(actual, expected);
  return compare_numbers(actual.number(), expected.number()) == 0 ||
         (tolerance && std::abs(actual.number() - expected.number()) <= *tolerance);
}

// A mistake on both sides, such as a misspelt name, must not pass as a match.
bool spells(const Formula& formula, ErrorKind kind) {
  return std::ranges::any_of(formula.literals,
                             [&](const Value& value) { return value.is_error() && value.error().kind == kind; });
}

// Each of these two says what is wrong, or nothing.
std::string check_truth(Workbook& workbook, const Expectation& expectation) {
  const Value actual = workbook.evaluate(expectation.actual, {.sheet = expectation.sheet, .array_mode = true});
  const Size size = size_of(actual);
  if (size.count() == 0) return "  expected: TRUE\n  actual:   an empty array";
  for (size_t i = 0; i < size_t(size.count()); ++i) {
    const Value truth = element(actual, i);
    if (truth.is_boolean() && truth.boolean()) continue;
    return fmt::format("  expected: TRUE\n  actual:   {}{}", shown(workbook, truth),
                       size.count() > 1 ? ", at " + position(size, i) : "");
  }
  return "";
}

std::string check_equality(Workbook& workbook, const Expectation& expectation) {
  const Value actual = workbook.evaluate(expectation.actual, {.sheet = expectation.sheet});
  const Value expected = workbook.evaluate(expectation.expected, {.sheet = expectation.sheet});
  const auto both = [&] {
    return fmt::format("  expected: {}{}\n  actual:   {}", literal(expected),
                       expectation.tolerance ? " within " + exact_number(*expectation.tolerance) : "",
                       shown(workbook, actual));
  };
  const Size size = size_of(expected);
  for (size_t i = 0; i < size_t(size.count()); ++i) {
    const Value wanted = element(expected, i);
    if (wanted.is_error() && !spells(*expectation.expected, wanted.error().kind)) {
      return "  the expected side gives an error that it does not spell: " + explain_error(workbook, wanted);
    }
  }
  if (const Size got = size_of(actual); got != size) {
    if (actual.is_error()) return both();
    return fmt::format("{}\n  the size is {} by {}, not {} by {}", both(), got.rows, got.columns, size.rows,
                       size.columns);
  }
  for (size_t i = 0; i < size_t(size.count()); ++i) {
    if (matches(element(actual, i), element(expected, i), expectation.tolerance)) continue;
    if (size.count() == 1) return both();
    return fmt::format("{}\n  at {}: expected {}, actual {}", both(), position(size, i), literal(element(expected, i)),
                       shown(workbook, element(actual, i)));
  }
  return "";
}

std::string on_one_line(std::string_view source) {
  std::string line;
  for (const char character : source) {
    const bool is_space = character == ' ' || character == '\t' || character == '\n' || character == '\r';
    if (!is_space || (!line.empty() && line.back() != ' ')) line += is_space ? ' ' : character;
  }
  if (line.ends_with(' ')) line.pop_back();
  return shortened(line, kLongestName);
}

// XML has no way to write most control characters, U+FFFE, U+FFFF, or a file's name that is not UTF-8.
std::string xml_text(std::string_view text) {
  const bool is_text = is_utf8(text);
  std::string escaped;
  while (!text.empty()) {
    if (const bool is_last = scan::skip(text, "\uffff"); is_last || scan::skip(text, "\ufffe")) {
      escaped += is_last ? "\\uffff" : "\\ufffe";
      continue;
    }
    const char character = scan::take(text, 1)[0];
    if (!is_text && uint8_t(character) >= 0x80) {
      escaped += fmt::format("\\x{:02x}", uint8_t(character));
    } else if (std::string_view("<>&\"\n\t").find(character) != std::string_view::npos) {
      escaped += fmt::format("&#{};", int(character));
    } else if (uint8_t(character) < 0x20) {
      escaped += fmt::format("\\u{:04x}", int(character));
    } else {
      escaped += character;
    }
  }
  return escaped;
}

std::string xml_counts(const TestCounts& counts) {
  return fmt::format(R"(tests="{}" failures="{}" errors="0")", counts.passed + counts.failed + counts.skipped,
                     counts.failed);
}

}  // namespace

TestResult run_expectation(Workbook& workbook, const Expectation& expectation) {
  std::string fault = (expectation.expected ? check_equality : check_truth)(workbook, expectation);
  const Outcome outcome = fault.empty() ? Outcome::passed : Outcome::failed;
  return {outcome, expectation.place, "expect " + on_one_line(expectation.actual->source), std::move(fault)};
}

std::vector<TestResult> run_expectations(Document& document) {
  std::vector<TestResult> results;
  results.reserve(document.expectations.size());
  for (const Expectation& one : document.expectations) results.push_back(run_expectation(document.workbook, one));
  return results;
}

std::string location(const TestResult& result) {
  return result.place.line > 0 ? fmt::format("{}:{}", result.place.file, result.place.line) : result.place.file;
}

TestCounts tally(std::span<const TestSuite> suites) {
  TestCounts counts;
  for (const TestSuite& suite : suites) {
    for (const TestResult& result : suite.results) {
      if (result.outcome == Outcome::passed) counts.passed += result.count;
      if (result.outcome == Outcome::failed) counts.failed += result.count;
      if (result.outcome == Outcome::skipped) counts.skipped += result.count;
    }
  }
  return counts;
}

std::string summary(const TestCounts& tally) {
  return fmt::format("{} passed, {} failed{}", tally.passed, tally.failed,
                     tally.skipped > 0 ? fmt::format(", {} skipped", tally.skipped) : "");
}

// It keeps to the attributes of Jenkins' schema, which is the strictest, so a case has its place in its name.
std::string junit_xml(std::span<const TestSuite> suites) {
  std::string xml =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {}>\n", xml_counts(tally(suites)));
  for (const TestSuite& suite : suites) {
    const std::string file = xml_text(suite.file);
    const TestCounts counts = tally({&suite, 1});
    xml += fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\">\n", file, xml_counts(counts), counts.skipped);
    for (const TestResult& result : suite.results) {
      xml += fmt::format(R"(    <testcase classname="{}" name="{}: {}">)", file, xml_text(location(result)),
                         xml_text(result.name));
      if (result.outcome != Outcome::passed) {
        xml += fmt::format(R"(<{} message="{}"/>)", result.outcome == Outcome::failed ? "failure" : "skipped",
                           xml_text(result.detail));
      }
      xml += "</testcase>\n";
    }
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

std::string explain_error(const Workbook& workbook, const Value& error, Cell here) {
  const Error& fault = error.error();
  std::string text(error_code(fault.kind));
  if (!fault.message().empty()) text += " " + fault.message();
  if (fault.origin.sheet != kNoSheet && fault.origin != here) {
    text += fmt::format(" (from {})", workbook.address(Range::of(fault.origin)));
  }
  return text;
}

}  // namespace sheaf
