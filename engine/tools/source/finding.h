// What `check` finds, as data.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "engine/formats/document.h"

namespace sheaf {

enum class Severity : uint8_t {
  error,    // the statement does not load, or the formula can only give an error there
  warning,  // it works, but is likely a mistake or would be refused by Google Sheets
  note,     // worth knowing, and no fault
};

// The place is where the finding's range begins. Its line is 0 in a file without lines, and the message then starts
// with the cell or the name.
struct Finding : Diagnostic {
  int end_line = 0;
  int end_column = 0;  // of the character after the range
  Severity severity = Severity::warning;
  std::string_view code;  // such as "unknown-name"; a literal
};

// A kind of finding. docs/workbench.md describes each.
struct Rule {
  std::string_view code;
  Severity severity;
};

namespace rules {
inline constexpr Rule kDoesNotLoad{"does-not-load", Severity::error};
inline constexpr Rule kDoesNotParse{"does-not-parse", Severity::error};
inline constexpr Rule kUnknownName{"unknown-name", Severity::error};
inline constexpr Rule kArgumentCount{"argument-count", Severity::error};
inline constexpr Rule kInvalidName{"invalid-name", Severity::error};
inline constexpr Rule kNotALambda{"not-a-lambda", Severity::error};
inline constexpr Rule kBlockedFormula{"blocked-formula", Severity::error};
inline constexpr Rule kHiddenFunction{"hidden-function", Severity::warning};
inline constexpr Rule kUnusedName{"unused-name", Severity::warning};
inline constexpr Rule kUnusedParameter{"unused-parameter", Severity::warning};
inline constexpr Rule kRefusedName{"refused-name", Severity::warning};
inline constexpr Rule kCutArray{"cut-array", Severity::warning};
inline constexpr Rule kCommentInInput{"comment-in-input", Severity::warning};
inline constexpr Rule kListAsNumber{"list-as-number", Severity::warning};
inline constexpr Rule kReadAsText{"read-as-text", Severity::warning};
inline constexpr Rule kUnknownCode{"unknown-code", Severity::warning};
inline constexpr Rule kCorrection{"correction", Severity::note};
// These two need a calculation, so only an editor shows them.
inline constexpr Rule kFailedExpectation{"failed-expectation", Severity::error};
inline constexpr Rule kNotCalculated{"not-calculated", Severity::note};

// Those that a comment can silence.
inline constexpr Rule kSilenceable[] = {
    kUnknownName,     kArgumentCount, kInvalidName, kNotALambda,     kBlockedFormula, kHiddenFunction, kUnusedName,
    kUnusedParameter, kRefusedName,   kCutArray,    kCommentInInput, kListAsNumber,   kReadAsText,     kCorrection};
}  // namespace rules

// A fault has only a start, so the range is the token there.
Finding as_finding(const Diagnostic& fault);

std::string_view severity_name(Severity severity);
// As a Diagnostic, with the code after the message.
std::string render(const Finding& finding);
// A JSON list of objects with file, range, severity, code and message.
std::string findings_as_json(std::span<const Finding> findings);

}  // namespace sheaf
