#include "apps/cli/arguments.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "engine/builtin/registry.h"

namespace sheaf::cli {
namespace {

// CLI11 takes -A1+1 for an option and splits [a,b], so every word that is a value reaches it behind this mark.
constexpr char kValueMark = '\x01';

std::string unmarked(std::string text) {
  std::erase(text, kValueMark);
  return text;
}

const Option& find_option(std::span<const Option> options, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Option& option : options) {
    if (option.name() == name) return option;
    names.push_back(option.name());
  }
  const std::string closest = closest_name(name, names);
  throw UsageError(
      fmt::format("there is no option {}{}", name, closest.empty() ? "" : fmt::format("; did you mean {}?", closest)));
}

std::vector<std::string> mark_values(std::span<const Option> options, std::span<const std::string> words) {
  std::vector<std::string> marked;
  bool only_values = false;
  bool value_is_due = false;
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    if (word == "--" && !only_values) {
      only_values = true;
    } else if (only_values || !looks_like_option(name)) {
      marked.push_back(kValueMark + word);
      value_is_due = false;
    } else {
      if (value_is_due) break;
      const bool takes_value = !find_option(options, name).value_name().empty();
      const bool has_value = name.size() < word.size();
      if (has_value && !takes_value) throw UsageError(fmt::format("{} takes no value", name));
      marked.push_back(name);
      if (has_value) marked.push_back(kValueMark + word.substr(name.size() + 1));
      value_is_due = takes_value && !has_value;
    }
  }
  if (value_is_due) {
    throw UsageError(fmt::format("{} needs a value: {}", marked.back(), find_option(options, marked.back()).usage));
  }
  return marked;
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  const std::string name(option.name());
  if (!option.is_positional() && option.value_name().empty()) return app.add_flag(name);
  CLI::Option* declared = app.add_option(name)->required(option.need == Need::required);
  if (option.arity == Arity::one) return declared->take_last();
  if (option.arity == Arity::repeated && !option.is_positional()) return declared->take_all();
  return declared->expected(1, -1)->allow_extra_args()->take_all();
}

void check_choice(const Option& option, std::string_view value) {
  const std::string_view choices = option.value_name();
  if (choices.find('|') == std::string_view::npos) return;
  if (value.find('|') != std::string_view::npos ||
      fmt::format("|{}|", choices).find(fmt::format("|{}|", value)) == std::string::npos) {
    throw UsageError(fmt::format("{} takes {}, not \"{}\"", option.name(), choices, value));
  }
}

}  // namespace

bool looks_like_option(std::string_view name) {
  return name.size() > 2 && name.starts_with("--") &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == name.npos;
}

std::vector<Argument> parse_arguments(std::span<const Option> options, std::span<const std::string> words) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<const CLI::Option*> declared;
  for (const Option& option : options) declared.push_back(declare(app, option));

  std::vector<std::string> marked = mark_values(options, words);
  std::reverse(marked.begin(), marked.end());
  try {
    app.parse(marked);
  } catch (const CLI::ParseError& error) {
    throw UsageError(unmarked(error.what()));
  }

  if (const std::vector<std::string> extras = app.remaining(); !extras.empty()) {
    throw UsageError(
        fmt::format("\"{}\" is one word too many; a formula or a name with spaces needs quotes", unmarked(extras[0])));
  }

  std::vector<Argument> arguments;
  std::vector<size_t> taken(options.size());
  for (const CLI::Option* given : app.parse_order()) {
    const auto i = size_t(std::ranges::find(declared, given) - declared.begin());
    if (taken[i] == given->results().size()) continue;
    const std::string& result = given->results()[taken[i]++];
    arguments.push_back({options[i].name(), result.starts_with(kValueMark) ? result.substr(1) : ""});
    check_choice(options[i], arguments.back().value);
  }
  return arguments;
}

}  // namespace sheaf::cli
