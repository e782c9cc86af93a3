// Links, and the functions that only Google's servers can calculate. sheaf never opens a connection.
#include <fmt/format.h>

#include "engine/builtin/builtin.h"
#include "functions/text/growth.h"
#include "functions/text/regex.h"

namespace sheaf {
namespace {

std::string percent_encode(std::string_view text) {
  constexpr std::string_view kUnreserved = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_.*";
  std::string encoded;
  for (const char byte : text) {
    encoded +=
        kUnreserved.find(byte) != std::string_view::npos ? std::string(1, byte) : fmt::format("%{:02X}", uint8_t(byte));
  }
  return encoded;
}

constexpr std::string_view kUrlPattern =
    R"((?i)((https?|ftp|gopher|telnet)://|(mailto|news|aim):)?)"  // scheme
    R"(([^\s@/]+@)?)"                                             // user
    R"(([\w[:^ascii:]-]+\.)+[a-z]{2,}(:\d+)?([/?#]\S*)?)"         // host, port and the rest
    R"(|(https?|ftp)://\d{1,3}(\.\d{1,3}){3}(:\d+)?([/?#]\S*)?)";

// The arguments are taken as they are, so that an error among them cannot hide that the formula needs the network.
using Required = Place;
using Optional = Opt<Place>;

template <class... Parameters>
constexpr auto kOffline = [](Context& context, Parameters... /*arguments*/) {
  context.note_offline();
  return na_error("this function needs Google's servers, and sheaf works offline");
};
constexpr Builtin kWebFunctions[] = {
    {"ENCODEURL(text)",
     "A text with %-escapes, fit to stand in a URL.",
     {R"(ENCODEURL("tea & cake"))", "tea%20%26%20cake"},
     [](std::string_view text) { return edited_text(percent_encode(text), text); },
     {Trait::xlsx_prefixed}},
    {"HYPERLINK(url, [label])",
     "The label of a link, or its URL if it has none.",
     {R"(HYPERLINK("https://example.org", "Home"))", "Home"},
     [](const Value& url, const Defaulted<Value>& label) { return label.value_or(url); }},
    {"ISURL(value)",
     "Whether a text has the form of a URL. The scheme may be left out.",
     {R"(ISURL("example.org/about"))", "TRUE"},
     [](Context& context, const Value& value) {
       return value.is_text() ? matches_whole_regex(context, value.text(), kUrlPattern) : Value(false);
     },
     {Trait::only_in_sheets}},
    {"IMPORTDATA(url, [delimiter], [locale])",
     "In Sheets, the CSV or TSV data at a URL. Not available offline.",
     {R"(IMPORTDATA("https://example.org/a.csv"))", "#N/A"},
     kOffline<Required, Optional, Optional>,
     {Trait::needs_network | Trait::only_in_sheets}},
    {"IMPORTFEED(url, [query], [headers], [count])",
     "In Sheets, the items of an RSS or Atom feed. Not available offline.",
     {R"(IMPORTFEED("https://example.org/feed"))", "#N/A"},
     kOffline<Required, Optional, Optional, Optional>,
     {Trait::needs_network | Trait::only_in_sheets}},
    {"IMPORTHTML(url, query, [index], [locale])",
     "In Sheets, a table or list from a web page. Not available offline.",
     {R"(IMPORTHTML("https://example.org", "table", 1))", "#N/A"},
     kOffline<Required, Required, Optional, Optional>,
     {Trait::needs_network | Trait::only_in_sheets}},
    {"IMPORTRANGE(url, range)",
     "In Sheets, a range of another spreadsheet. Not available offline.",
     {R"(IMPORTRANGE("key", "A1:B2"))", "#N/A"},
     kOffline<Required, Required>,
     {Trait::needs_network | Trait::only_in_sheets}},
    {"IMPORTXML(url, xpath, [locale])",
     "In Sheets, the parts of a document that an XPath selects. Not available offline.",
     {R"(IMPORTXML("https://example.org", "//h1"))", "#N/A"},
     kOffline<Required, Required, Optional>,
     {Trait::needs_network | Trait::only_in_sheets}},
};

constexpr Builtin kServiceFunctions[] = {
    {"AI(prompt, [range])",
     "In Sheets, a language model's answer. Not available offline.",
     {R"(AI("Say hello"))", "#N/A"},
     kOffline<Required, Optional>,
     {.traits = Trait::needs_network | Trait::only_in_sheets, .aliases = "GEMINI"}},
    {"DETECTLANGUAGE(text)",
     "In Sheets, the language of a text. Not available offline.",
     {R"(DETECTLANGUAGE("bonjour"))", "#N/A"},
     kOffline<Required>,
     {Trait::needs_network | Trait::only_in_sheets}},
    {"GOOGLEFINANCE(ticker, [attribute], [start], [end], [interval])",
     "In Sheets, prices of securities and currencies. Not available offline.",
     {R"(GOOGLEFINANCE("CURRENCY:EURUSD"))", "#N/A"},
     kOffline<Required, Optional, Optional, Optional, Optional>,
     {Trait::needs_network | Trait::only_in_sheets}},
    {"GOOGLETRANSLATE(text, [from], [to])",
     "In Sheets, a translation. Not available offline.",
     {R"(GOOGLETRANSLATE("bonjour", "fr", "en"))", "#N/A"},
     kOffline<Required, Optional, Optional>,
     {Trait::needs_network | Trait::only_in_sheets}},
    {"IMAGE(url, [mode], [height], [width])",
     "In Sheets, the picture at a URL. Not available offline.",
     {R"(IMAGE("https://example.org/a.png"))", "#N/A"},
     kOffline<Required, Optional, Optional, Optional>,
     {Trait::needs_network | Trait::xlsx_prefixed}},
};

}  // namespace

Family web_functions() { return {"web", kWebFunctions}; }
Family service_functions() { return {"google", kServiceFunctions}; }

}  // namespace sheaf
