#include "engine/tools/source/finding.h"

#include <fmt/format.h>

#include "engine/formats/json.h"
#include "engine/syntax/tokens.h"
#include "engine/value/unicode.h"

namespace sheaf {

Finding as_finding(const Diagnostic& fault) {
  const size_t start = byte_offset(fault.line, std::max(fault.place.column, 1) - 1);
  const auto token = Tokenizer(std::string_view(fault.line).substr(start), {.finds_stray_comments = true}).next();
  return {fault, fault.place.line, fault.place.column + int(token ? text_length(token->text) : 0),
          rules::kDoesNotLoad.severity, rules::kDoesNotLoad.code};
}

std::string_view severity_name(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

std::string render(const Finding& finding) {
  const std::string_view note = finding.severity == Severity::note ? "note: " : "";
  return render(Diagnostic{finding.place, fmt::format("{}{} [{}]", note, finding.message, finding.code), finding.line});
}

std::string findings_as_json(std::span<const Finding> findings) {
  std::string json = "[";
  for (const Finding& finding : findings) {
    const auto& [file, line, column] = finding.place;
    const std::string range =
        line == 0 ? "null"
                  : fmt::format(R"({{"start": {{"line": {}, "column": {}}}, "end": {{"line": {}, "column": {}}}}})",
                                line, column, finding.end_line, finding.end_column);
    json.append(json.size() > 1 ? ",\n  " : "\n  ");
    json +=
        fmt::format(R"({{"file": {}, "range": {}, "severity": "{}", "code": "{}", "message": {}}})", json_string(file),
                    range, severity_name(finding.severity), finding.code, json_string(finding.message));
  }
  return json + (findings.empty() ? "]" : "\n]");
}

}  // namespace sheaf
