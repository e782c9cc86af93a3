#include "apps/lsp/requests.h"

#include <nlohmann/json.hpp>

#include "engine/formats/sheet/formula_layout.h"
#include "engine/tools/source/completion.h"
#include "engine/tools/source/fmt.h"
#include "engine/tools/source/highlight.h"
#include "engine/value/unicode.h"

namespace sheaf::lsp {
namespace {

using std::string_view;

// The protocol's numbers for each SymbolKind.
constexpr int kCompletionKinds[] = {6, 6, 3, 3, 10, 9, 18};
constexpr int kSymbolKinds[] = {13, 13, 12, 12, 7, 3, 8};
constexpr int kKeywordKind = 14;
// Each Role's token type. A built-in has the modifier "defaultLibrary".
constexpr string_view kTokenTypes[] = {"variable", "parameter", "function", "property", "namespace", "enumMember",
                                       "keyword",  "comment",   "string",   "number",   "operator"};
int token_type(Role role) { return int(role) - (role >= Role::builtin); }

// Braces would first make an array of each member, which is slow for a thousand findings.
Json object(const char* first_key, Json first, const char* second_key, Json second) {
  Json members;
  members[first_key] = std::move(first);
  members[second_key] = std::move(second);
  return members;
}

Json position(int line, int column) {
  return object("line", std::max(line, 1) - 1, "character", std::max(column, 1) - 1);
}

Json position(const Text& text, const char* at) {
  const auto [line, column] = text.lines.position_of(at);
  return position(line, column);
}

Json range(const Text& text, string_view part) {
  return object("start", position(text, part.data()), "end", position(text, part.data() + part.size()));
}

Json location(const Text& text, string_view part) { return {{"uri", text.uri}, {"range", range(text, part)}}; }
Json edit(const Text& text, string_view part, string_view replacement) {
  return {{"range", range(text, part)}, {"newText", replacement}};
}

// Help and values are the user's text, which markdown could turn into links and images.
Json plain(string_view text) { return {{"kind", "plaintext"}, {"value", text}}; }

string_view before_cursor(const Subject& subject, const Json& parameters) {
  return subject.text.source.text.substr(0, offset_of(subject.text, parameters.at("position")));
}

std::optional<Occurrence> symbol_at(const Subject& subject, const Json& parameters) {
  return occurrence_at(subject.definitions, subject.text.source, before_cursor(subject, parameters).size());
}

Json completion(const Subject& subject, const Json& parameters) {
  constexpr size_t kMostItems = 1'000;
  const string_view before = before_cursor(subject, parameters);
  const auto [start, found] = completions_at(subject.definitions, before);
  Json items = Json::array();
  for (const Completion& one : std::span(found).first(std::min(found.size(), kMostItems))) {
    Json& item = items.emplace_back(Json::object());
    item["label"] = one.text;
    item["kind"] = one.kind ? kCompletionKinds[int(*one.kind)] : kKeywordKind;
    item["sortText"] = std::to_string(kMostItems + items.size());
    if (!one.description.usage.empty()) item["detail"] = one.description.usage;
    if (!one.description.help.empty()) item["documentation"] = one.description.help;
    // Editors find the start of a plain word by themselves.
    const bool is_plain = one.kind != SymbolKind::sheet && before.find('.', start) == string_view::npos;
    if (!is_plain) item["textEdit"] = edit(subject.text, before.substr(start), one.text);
    if (one.kind == SymbolKind::sheet && !before.substr(start).starts_with('\'') && one.text.starts_with('\''))
      item["filterText"] = one.text.substr(1);
  }
  return {{"isIncomplete", found.size() > kMostItems}, {"items", std::move(items)}};
}

Json signature_help(const Subject& subject, const Json& parameters) {
  const std::optional<OpenCall> call = open_call_at(subject.definitions, before_cursor(subject, parameters));
  if (!call) return nullptr;
  const string_view usage = call->function.usage;
  const bool takes_offsets = subject.capabilities.value(
      "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport"_json_pointer, false);
  Json list = Json::array();
  for (const auto& [name, help] : call->function.parameters) {
    const Json label = takes_offsets
                           ? Json{text_length(usage.substr(0, name.begin)), text_length(usage.substr(0, name.end))}
                           : Json(usage.substr(name.begin, name.end - name.begin));
    list.push_back({{"label", label}, {"documentation", help}});
  }
  const Json signature{{"label", usage}, {"documentation", call->function.help}, {"parameters", std::move(list)}};
  return {{"signatures", Json::array({signature})}, {"activeSignature", 0}, {"activeParameter", call->parameter}};
}

Json hover(const Subject& subject, const Json& parameters) {
  const std::optional<Occurrence> symbol = symbol_at(subject, parameters);
  if (!symbol) return nullptr;
  const Description description = description_of(subject.definitions, *symbol);
  std::string text = description.usage;
  if (const std::string value = subject.results ? subject.results->value_of(*symbol) : ""; !value.empty())
    text += " → " + value;
  if (!description.help.empty()) text += "\n\n" + description.help;
  for (const auto& [name, help] : description.parameters) {
    if (!help.empty())
      text.append("\n").append(description.usage, name.begin, name.end - name.begin).append(": ") += help;
  }
  return {{"contents", plain(text)}, {"range", range(subject.text, symbol->text)}};
}

Json inlay_hints(const Subject& subject, const Json& parameters) {
  const size_t begin = offset_of(subject.text, parameters.at("range").at("start"));
  const size_t end = std::max(begin, offset_of(subject.text, parameters.at("range").at("end")));
  Json hints = Json::array();
  if (!subject.results) return hints;
  for (const auto& [after, value] : subject.results->hints(subject.text.source.text.substr(begin, end - begin)))
    hints.push_back({{"position", position(subject.text, after)}, {"label", "→ " + value}, {"paddingLeft", true}});
  return hints;
}

Json definition(const Subject& subject, const Json& parameters) {
  const std::optional<Occurrence> symbol = symbol_at(subject, parameters);
  if (!symbol) return nullptr;
  const auto [here, elsewhere] = definition_of(subject.definitions, subject.text.source, *symbol);
  if (!elsewhere) return here ? location(subject.text, *here) : nullptr;
  const Json start = position(elsewhere->line, elsewhere->column);
  return {{"uri", uri_of(elsewhere->file)}, {"range", {{"start", start}, {"end", start}}}};
}

std::vector<Occurrence> occurrences(const Subject& subject, const Json& parameters) {
  const std::optional<Occurrence> symbol = symbol_at(subject, parameters);
  return symbol ? occurrences_of(subject.definitions, subject.text.source, *symbol) : std::vector<Occurrence>();
}

Json references(const Subject& subject, const Json& parameters) {
  const bool wants_definitions = parameters.value("/context/includeDeclaration"_json_pointer, true);
  Json list = Json::array();
  for (const Occurrence& occurrence : occurrences(subject, parameters)) {
    if (wants_definitions || !occurrence.is_definition) list.push_back(location(subject.text, occurrence.text));
  }
  return list;
}

Json document_highlights(const Subject& subject, const Json& parameters) {
  constexpr int kRead = 2, kWrite = 3;
  Json list = Json::array();
  for (const Occurrence& occurrence : occurrences(subject, parameters))
    list.push_back(
        {{"range", range(subject.text, occurrence.text)}, {"kind", occurrence.is_definition ? kWrite : kRead}});
  return list;
}

Occurrence symbol_to_rename(const Subject& subject, const Json& parameters) {
  const std::optional<Occurrence> symbol = symbol_at(subject, parameters);
  if (!symbol || symbol->kind == SymbolKind::builtin || symbol->kind == SymbolKind::cells)
    throw FileError("", "only a sheet, a named range, a named function or a variable can be renamed");
  return *symbol;
}

Json prepare_rename(const Subject& subject, const Json& parameters) {
  const Occurrence symbol = symbol_to_rename(subject, parameters);
  const bool is_sheet = symbol.kind == SymbolKind::sheet;
  return {{"range", range(subject.text, symbol.text)},
          {"placeholder", is_sheet ? subject.definitions.sheet_name(symbol.cells.sheet) : symbol.text}};
}

Json rename(const Subject& subject, const Json& parameters) {
  const Source& source = subject.text.source;
  const auto name = parameters.at("newName").get<std::string>();
  Json edits = Json::array();
  for (const TextEdit& one : rename_symbol(subject.definitions, source, symbol_to_rename(subject, parameters), name))
    edits.push_back(edit(subject.text, source.text.substr(one.begin, one.end - one.begin), one.text));
  return {{"changes", {{subject.text.uri, std::move(edits)}}}};
}

void add_headings(const Subject& subject, const std::vector<Heading>& headings, Json& list) {
  const bool takes_tree =
      subject.capabilities.value("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"_json_pointer, false);
  for (const Heading& heading : headings) {
    Json& symbol = list.emplace_back(Json{{"name", heading.name}, {"kind", kSymbolKinds[int(heading.kind)]}});
    if (takes_tree) {
      symbol["range"] = range(subject.text, heading.whole);
      symbol["selectionRange"] = range(subject.text, heading.name);
    } else {
      symbol["location"] = location(subject.text, heading.whole);
    }
    if (!heading.headings.empty()) add_headings(subject, heading.headings, takes_tree ? symbol["children"] : list);
  }
}

Json document_symbols(const Subject& subject, const Json& /*parameters*/) {
  Json list = Json::array();
  add_headings(subject, headings_of(subject.definitions, subject.text.source), list);
  return list;
}

Json formatting(const Subject& subject, const Json& /*parameters*/) {
  const Source& source = subject.text.source;
  const std::string formatted = format_what_parses(source, subject.definitions, kDefaultWidth);
  if (formatted == source.text) return Json::array();
  const auto [part, replacement] = difference(source.text, formatted);
  return Json::array({edit(subject.text, part, replacement)});
}

// Each token is five numbers, and its place counts from the token before.
Json semantic_tokens(const Subject& subject, const Json& /*parameters*/) {
  const Lines& lines = subject.text.lines;
  std::vector<size_t> data;
  int line = 1;
  const char* start = subject.text.content.data();
  for (const auto& [part, role, is_definition] : highlight(subject.definitions, subject.text.source)) {
    const int down = lines.line_of(part.data()) - line;
    if (down > 0) start = lines.line(line += down).data();
    data.insert(data.end(), {size_t(down), text_length({start, part.data()}), text_length(part),
                             size_t(token_type(role)), size_t(is_definition) | size_t(role == Role::builtin) << 1});
    start = part.data();
  }
  return {{"data", data}};
}

constexpr Request kRequests[] = {
    {"textDocument/completion", Need::recent_definitions, completion},
    {"textDocument/signatureHelp", Need::recent_definitions, signature_help},
    {"textDocument/hover", Need::results_if_soon, hover},
    {"textDocument/inlayHint", Need::results, inlay_hints},
    {"textDocument/definition", Need::definitions, definition},
    {"textDocument/references", Need::definitions, references},
    {"textDocument/documentHighlight", Need::definitions, document_highlights},
    {"textDocument/prepareRename", Need::definitions, prepare_rename},
    {"textDocument/rename", Need::definitions, rename},
    {"textDocument/documentSymbol", Need::definitions, document_symbols},
    {"textDocument/formatting", Need::definitions, formatting},
    {"textDocument/semanticTokens/full", Need::definitions, semantic_tokens},
};

}  // namespace

const Request* find_request(string_view method) {
  const auto* found = std::ranges::find(kRequests, method, &Request::method);
  return found == std::end(kRequests) ? nullptr : found;
}

Json server_capabilities() {
  Json capabilities = Json::parse(R"({
    "textDocumentSync": {"openClose": true, "change": 2, "save": true},
    "completionProvider": {"triggerCharacters": ["!"]},
    "signatureHelpProvider": {"triggerCharacters": ["(", ",", ";"]},
    "hoverProvider": true,
    "inlayHintProvider": true,
    "definitionProvider": true,
    "referencesProvider": true,
    "documentHighlightProvider": true,
    "renameProvider": {"prepareProvider": true},
    "documentSymbolProvider": true,
    "documentFormattingProvider": true,
    "semanticTokensProvider": {"full": true, "legend": {"tokenModifiers": ["definition", "defaultLibrary"]}}
  })");
  capabilities["semanticTokensProvider"]["legend"]["tokenTypes"] = kTokenTypes;
  return capabilities;
}

// A finding in another file, or about the whole of this one, stands on the first line.
Json diagnostics(const Text& text, std::span<const Finding> findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    const auto& [file, line, column] = finding.place;
    const bool is_own = file == text.source.path;
    Json where = is_own && line > 0
                     ? object("start", position(line, column), "end", position(finding.end_line, finding.end_column))
                     : range(text, text.lines.line(1));
    Json& added = list.emplace_back(object("range", std::move(where), "severity", 1 + int(finding.severity)));
    added["code"] = finding.code;
    added["source"] = "sheaf";
    added["message"] = is_own ? finding.message : render(Diagnostic{finding.place, finding.message});
  }
  return {{"uri", text.uri}, {"version", text.version}, {"diagnostics", std::move(list)}};
}

size_t offset_of(const Text& text, const Json& position) {
  const auto from_one = [&](const char* key) {
    return 1 + int(std::clamp<double>(position.at(key).get<double>(), 0, INT32_MAX - 1));
  };
  return text.lines.offset_of({from_one("line"), from_one("character")});
}

}  // namespace sheaf::lsp
