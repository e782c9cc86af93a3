#include "apps/cli/invocation.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "apps/cli/activity.h"
#include "apps/cli/terminal.h"
#include "engine/edit/libraries.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/typed_input.h"
#include "functions/catalog.h"

namespace sheaf::cli {
namespace {

constexpr std::pair<Common, Option> kCommonOptions[] = {
    {Common::printing, {"--format table|csv|tsv|json|markdown", "How to print results"}},
    {Common::calculating, {"--set CELL=input", "Type an input into a cell or a named range first", Arity::repeated}},
    {Common::calculating, {"--now TIME", "The time for NOW and TODAY, such as 2026-03-01T12:00"}},
    {Common::calculating, {"--seed N", "Make random numbers repeatable"}},
    {Common::reading, {"--locale NAME", "Read and show numbers and dates as in a locale, such as de-DE"}},
    {Common::reading, {"--encoding NAME", "The encoding of text files, if not UTF-8, such as windows-1252"}},
    {Common::reading, {"--allow-read FOLDER", "Let a workbook name files under that folder too", Arity::repeated}},
    {Common::calculating, {"--threads N", "How many threads to use; by default one for each core"}},
    {Common::calculating, {"--timeout SECONDS", "Give up after that long"}},
    {Common::calculating, {"--no-optimize", "Evaluate every formula as it is written"}},
    {Common::calculating, {"--sheets-limits", "Enforce Google Sheets' limits on steps and depth"}},
};
constexpr int kMaxThreads = 1024;

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (fault != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

double parse_time(const std::string& text) {
  std::string spaced = text;
  if (spaced.size() > 10 && spaced[10] == 'T') spaced[10] = ' ';
  const std::optional<Value> time = parse_number(spaced, Conventions());
  if (!time || !time->format().has_date()) {
    throw UsageError(fmt::format("--now takes a date or a time such as 2026-03-01T12:00, not \"{}\"", text));
  }
  return time->number();
}

bool has_unknown_name(const Formula& formula) {
  return std::ranges::any_of(formula.nodes, [&](const SyntaxNode& node) {
    return (node.kind == SyntaxKind::call || node.kind == SyntaxKind::name) &&
           !standard_functions().find(formula.text(node.name));
  });
}

}  // namespace

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options(command.options.begin(), command.options.end());
  for (const auto& common : kCommonOptions) {
    const auto same = [&](const Option& own) { return own.name() == common.second.name(); };
    if (common.first <= command.common && std::ranges::none_of(command.options, same)) options.push_back(common.second);
  }
  return options;
}

std::vector<Option> repl_options_of(const Command& command) {
  std::vector<Option> options = options_of(command);
  std::erase_if(options, [](const Option& option) {
    const auto is_for_opening = [&](const auto& common) {
      return common.first != Common::printing && common.second.help == option.help;
    };
    return option.name() == kFile.name() || std::ranges::any_of(kCommonOptions, is_for_opening);
  });
  return options;
}

std::vector<std::string> Invocation::texts(std::string_view option) const {
  std::vector<std::string> values;
  for (const Argument& argument : arguments_) {
    if (argument.option == option) values.push_back(argument.value);
  }
  return values;
}

std::optional<std::string> Invocation::text(std::string_view option) const {
  std::vector<std::string> values = texts(option);
  if (values.empty()) return std::nullopt;
  return std::move(values.back());
}

std::optional<double> Invocation::number(std::string_view option) const {
  const std::optional<std::string> value = text(option);
  if (!value) return std::nullopt;
  const std::optional<double> parsed = parse_whole<double>(*value);
  if (!parsed || !std::isfinite(*parsed))
    throw UsageError(fmt::format("{} takes a number, not \"{}\"", option, *value));
  return parsed;
}

std::optional<int64_t> Invocation::integer(std::string_view option, int64_t least, int64_t most) const {
  const std::optional<std::string> value = text(option);
  if (!value) return std::nullopt;
  const std::optional<int64_t> parsed = parse_whole<int64_t>(*value);
  if (!parsed || *parsed < least || *parsed > most) {
    throw UsageError(fmt::format("{} takes a whole number from {} to {}, not \"{}\"", option, least, most, *value));
  }
  return parsed;
}

std::string Invocation::path() const {
  return in_repl() ? repl_.session->opened_path() : text("FILE").value_or(text("--file").value_or(""));
}

Session& Invocation::session() {
  if (in_repl()) return *repl_.session;
  if (session_) return *session_;
  if (has("FILE") || has("--file")) return session_.emplace(open(path()));
  session_.emplace(standard_functions(), SessionOptions{load_options(), supervisor()});
  if (has("--set")) session_->lend_libraries();
  apply_settings(*session_);
  return *session_;
}

FormulaPtr Invocation::formula(std::string_view text) {
  FormulaPtr parsed = formula_from(text, workbook());
  if (in_repl()) return repl_.bind_answer(parsed);
  // Reading the libraries would take longer than most formulas do.
  if (path().empty() && has_unknown_name(*parsed)) session().lend_libraries();
  return parsed;
}

Range Invocation::range(std::string_view text) { return cells_from(text, workbook(), sheet()); }

LoadOptions Invocation::load_options() const {
  LoadOptions options{loader_, text("--locale"), text("--encoding")};
  if (options.locale && !Conventions().set_locale(*options.locale)) {
    throw UsageError(fmt::format("--locale takes a name such as de-DE, not \"{}\"", *options.locale));
  }
  options.allow_read = texts("--allow-read");
  CalculationOptions& calculation = options.calculation;
  calculation.optimize = !has("--no-optimize");
  calculation.sheets_limits = has("--sheets-limits");
  calculation.threads = int(integer("--threads", 1, kMaxThreads).value_or(0));
  if (const auto now = text("--now")) calculation.now = parse_time(*now);
  if (const auto seed = integer("--seed", 0, INT64_MAX)) calculation.seed = *seed;
  calculation.control = supervisor()->control();
  calculation.hint_for_unknown_name = use_line_for;
  return options;
}

Session Invocation::open(const std::string& path) const {
  Session session(loader_(path), path, standard_functions(), {load_options(), supervisor(), 0, /*keeps_files=*/false});
  print_notices(session);
  apply_settings(session);
  return session;
}

Session Invocation::open_to_edit(const std::optional<std::string>& path, size_t history) const {
  SessionOptions options{load_options(), supervisor(), history};
  Session session = path ? Session(loader_(*path), *path, standard_functions(), std::move(options))
                         : Session(standard_functions(), std::move(options));
  if (!path) session.lend_libraries();
  print_notices(session);
  return session;
}

// All cells are found first, so that none is calculated with only some of the new inputs.
void Invocation::apply_settings(Session& session) const {
  const std::vector<std::string> written = texts("--set");
  std::vector<std::pair<Range, std::string_view>> settings;
  settings.reserve(written.size());
  for (const std::string& setting : written) settings.push_back(setting_from(setting, session.workbook()));
  for (const auto& [cells, input] : settings) session.type(cells, input);
}

void print_notices(Session& session) {
  for (const std::string& notice : session.take_notices()) print_note(notice);
}

}  // namespace sheaf::cli
