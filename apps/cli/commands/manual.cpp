// sheaf help and sheaf manual: what the declarations say, for people, man, shells and editors.
#include <fmt/format.h>

#include "apps/cli/function_help.h"
#include "apps/cli/help.h"
#include "apps/cli/invocation.h"
#include "apps/cli/terminal.h"
#include "apps/lsp/grammars.h"
#include "functions/catalog.h"

namespace sheaf::cli {
namespace {

constexpr Option kHelpOptions[] = {{"TOPIC", "A command, a function or a family of functions"}};
constexpr Option kManualOptions[] = {
    {"FORM", "man, markdown (the function reference), bash, zsh or fish (completion), or vim or textmate (syntax)",
     Arity::one, Need::required}};

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char character : text) result += character == from ? to : std::string_view(&character, 1);
  return result;
}

// `\&` keeps a dot or an apostrophe at the start of a line from being a request.
std::string roff(std::string_view text) {
  return "\\&" + replaced(replaced(replaced(replaced(text, '\\', "\\e"), '-', "\\-"), '\'', "\\(aq"), '\n', "\n\\&");
}

std::string roff_options(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options)
    text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(option.usage), roff(option.help));
  return text;
}

std::string man_page() {
  std::string page =
      ".TH SHEAF 1 \"\" \"sheaf " SHEAF_VERSION
      "\"\n.SH NAME\nsheaf \\- Google Sheets' formula language as a fast, offline engine\n"
      ".SH SYNOPSIS\n\\fBsheaf\\fR [\\fICOMMAND\\fR] [\\fIoptions\\fR]\n"
      ".SH DESCRIPTION\nsheaf calculates the formulas of .sheet, .xlsx, .csv and .tsv files as Google Sheets does.\n"
      "With no command it starts the REPL.\n.SH COMMANDS\n";
  for (const Command& command : commands()) {
    page += fmt::format(".SS {}\n{}.\n{}.PP\n.EX\n{}\n.EE\n", roff(synopsis(command)), roff(command.help),
                        roff_options(command.options), roff(command.example));
  }
  return page + ".SH COMMON OPTIONS\nEach command takes those that make sense for it.\n" +
         roff_options(options_of({.common = Common::printing})) +
         ".SH EXIT STATUS\n0 for success, even if cells hold errors; 1 when a test, check or fit fails, or time runs "
         "out;\n2 for bad usage, or a file that cannot be read or written.\n"
         ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nTurns colour off.\n.TP\n.B XDG_STATE_HOME\n"
         "The REPL keeps its history in sheaf/history under this folder, by default ~/.local/state.\n";
}

// The words that an option takes, if it takes only those.
std::string choices(const Option& option) {
  return option.value_name().find('|') == std::string_view::npos ? "" : replaced(option.value_name(), '|', " ");
}

std::string bash_completion() {
  std::string names;
  std::string cases;
  for (const Command& command : commands()) {
    names += fmt::format("{} ", command.name);
    std::string options;
    for (const Option& option : options_of(command)) {
      if (option.is_positional()) continue;
      options += fmt::format("{} ", option.name());
      if (choices(option).empty()) continue;
      cases += fmt::format("    '{} {} '*) words='{}' ;;\n", command.name, option.name(), choices(option));
    }
    cases += fmt::format("    '{} '*' -'*) words='{}--help' ;;\n", command.name, options);
  }
  return fmt::format(
      "_sheaf() {{\n  local words='' word=${{COMP_WORDS[COMP_CWORD]}}\n"
      "  case \"${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $word\" in\n{}  esac\n"
      "  [[ $COMP_CWORD -eq 1 ]] && words='{}--help --version'\n"
      "  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}}\ncomplete -o default -F _sheaf sheaf\n",
      cases, names);
}

std::string zsh_completion() {
  const auto quoted = [](std::string_view text) {
    return replaced(replaced(replaced(text, '\'', "'\\''"), '[', "\\["), ']', "\\]");
  };
  std::string names;
  std::string cases;
  for (const Command& command : commands()) {
    names += fmt::format(" '{}:{}'", command.name, quoted(command.help));
    cases += fmt::format("  {}) _arguments", command.name);
    for (const Option& option : options_of(command)) {
      if (option.is_positional()) continue;
      const std::string value = !choices(option).empty()      ? fmt::format(":value:({})", choices(option))
                                : option.value_name().empty() ? ""
                                                              : ":value:_files";
      cases += fmt::format(" '*{}[{}]{}'", option.name(), quoted(option.help), value);
    }
    cases += " '*:file:_files' ;;\n";
  }
  return fmt::format(
      "#compdef sheaf\nlocal -a names=({} )\nif ((CURRENT == 2)); then _describe command names; return; fi\n"
      "shift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
      names, cases);
}

std::string fish_completion() {
  const auto quoted = [](std::string_view text) { return replaced(replaced(text, '\\', "\\\\"), '\'', "\\'"); };
  std::string script;
  for (const Command& command : commands()) {
    script += fmt::format("complete -c sheaf -n __fish_use_subcommand -f -a {} -d '{}'\n", command.name,
                          quoted(command.help));
    for (const Option& option : options_of(command)) {
      if (option.is_positional()) continue;
      const std::string value = !choices(option).empty()      ? fmt::format(" -x -a '{}'", choices(option))
                                : option.value_name().empty() ? ""
                                                              : " -r";
      script += fmt::format("complete -c sheaf -n '__fish_seen_subcommand_from {}' -l {}{} -d '{}'\n", command.name,
                            option.name().substr(2), value, quoted(option.help));
    }
  }
  return script;
}

Status manual(Invocation& invocation) {
  const std::string form = *invocation.text("FORM");
  if (form == "man") {
    print(man_page());
  } else if (form == "markdown") {
    print(function_reference(standard_functions()));
  } else if (form == "bash") {
    print(bash_completion());
  } else if (form == "zsh") {
    print(zsh_completion());
  } else if (form == "fish") {
    print(fish_completion());
  } else if (form == "vim") {
    print(lsp::vim_syntax(standard_functions()));
  } else if (form == "textmate") {
    print(lsp::textmate_grammar(standard_functions()));
  } else {
    throw UsageError(fmt::format("FORM is man, markdown, bash, zsh, fish, vim or textmate, not \"{}\"", form));
  }
  return Status::success;
}

Status help(Invocation& invocation) {
  const std::string topic = invocation.text("TOPIC").value_or("");
  const std::vector<Command> all = commands();
  if (const auto command = std::ranges::find(all, topic, &Command::name); command != all.end()) {
    print(command_help(*command));
  } else {
    print(topic.empty() ? general_help() : help_for(topic, invocation.workbook()));
  }
  return Status::success;
}

}  // namespace

Command help_command() {
  return {"help",
          "Describe a command or a function",
          "sheaf help run\nsheaf help XLOOKUP\nsheaf help financial",
          kHelpOptions,
          Common::none,
          help};
}

Command manual_command() {
  return {"manual",
          "Print the man page, the function reference, a shell's completion script or an editor's syntax",
          "source <(sheaf manual bash)",
          kManualOptions,
          Common::none,
          manual};
}

}  // namespace sheaf::cli
