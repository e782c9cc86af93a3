// The REPL: reads an entry, which is a formula, a statement or a :command, and carries it out.
#include <fmt/format.h>

#include <chrono>
#include <cstdlib>

#include "apps/cli/activity.h"
#include "apps/cli/function_help.h"
#include "apps/cli/help.h"
#include "apps/cli/invocation.h"
#include "apps/cli/repl/completion.h"
#include "apps/cli/repl/words.h"
#include "apps/cli/results.h"
#include "apps/cli/terminal.h"
#include "engine/builtin/registry.h"
#include "engine/edit/constant.h"
#include "engine/formats/scan.h"
#include "engine/tools/debug/preview.h"
#include "engine/tools/source/check.h"
#include "engine/tools/test/test.h"
#include "engine/value/error.h"

namespace sheaf::cli {
namespace {

using std::string_view;

constexpr Option kOptions[] = {{"FILE", "A .sheet, .xlsx, .csv or .tsv file to start from"}};

string_view first_word(string_view text) { return text.substr(0, text.find_first_of(" \t\n")); }

// A path as a shell would take it.
std::string path_from(string_view text) {
  if (text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'')) {
    return std::string(text.substr(1, text.size() - 2));
  }
  const char* home = std::getenv("HOME");
  return text.starts_with("~/") && home ? home + std::string(text.substr(1)) : std::string(text);
}

// It would be taken for the statement that gives a file's version.
void refuse_shell_command(string_view entry) {
  if (!scan::skip(entry, "sheaf ")) return;
  for (const Command& command : commands()) {
    if (command.name == first_word(entry))
      throw UsageError("that is a command for the shell; :help lists those of the REPL");
  }
}

// `A1:5` is a range, but is mostly typed for `A1: 5`.
void advise_on_colon(string_view entry) {
  const string_view cell = scan::take_while(entry, scan::is_word);
  if (!scan::skip(entry, ":") || entry.empty() || !std::ranges::all_of(entry, is_ascii_digit)) return;
  if (cell.empty() || !is_ascii_letter(cell[0])) return;
  print_note(fmt::format("This is a range. To set the cell, type: {}: {}", cell, entry), Style::dim);
}

class Repl {
 public:
  explicit Repl(Invocation& invocation)
      : invocation_(invocation),
        session_(invocation.open_to_edit(invocation.text("FILE"))),
        editor_([this](string_view line) {
          resume();  // an earlier Ctrl-C must not stop the loading of the draft
          return complete(line, workbook(), command_names());
        }) {
    invocation.apply_settings(session_);
  }

  Status run() {
    const bool interactive = editor_.is_interactive();
    if (interactive) print_note("sheaf " SHEAF_VERSION ". Type a formula, or :help. Ctrl-D leaves.", Style::dim);
    Status worst = Status::success;
    while (!finished_) {
      std::optional<std::string> entry;
      try {
        entry = editor_.read_entry();
        if (!entry && may_discard()) break;
      } catch (const Interrupted&) {
        comment_.clear();
      }
      if (!entry) continue;
      const std::optional<Status> status = supervise([&] { return carry_out(*entry); }, invocation_.number("--timeout"),
                                                     interactive ? IfStuck::wait : IfStuck::exit);
      print_notices(session_);
      if (!status && !interactive) throw Interrupted{};
      if (!status) print_note("\nStopped. The workbook is kept.");
      worst = std::max(worst, status.value_or(Status::success));
    }
    return interactive ? Status::success : worst;
  }

 private:
  struct OwnCommand {
    string_view usage;
    string_view help;
    Status (Repl::*run)(string_view argument);
  };

  static std::span<const OwnCommand> own_commands() {
    static constexpr OwnCommand kCommands[] = {
        {":help [NAME]", "Describe a function, a family of functions or a :command", &Repl::help},
        {":show [SHEET or FORMULA]", "Print every sheet, one sheet or a range", &Repl::show},
        {":list", "Print the statements, as :save would write them", &Repl::list},
        {":test", "Run the workbook's expectations", &Repl::test},
        {":check", "Find likely mistakes, and what Google Sheets would refuse", &Repl::check},
        {":load FILE", "Open a workbook in place of this one", &Repl::load},
        {":save [FILE]", "Write a .sheet file with its comments, or the xlsx file that is open", &Repl::save},
        {":insert RANGE", "Insert whole rows or columns, as in 5:6 or C:C", &Repl::insert},
        {":delete RANGE", "Delete whole rows or columns", &Repl::remove},
        {":rename OLD=NEW", "Rename a sheet, a named range or a named function", &Repl::rename},
        {":undo", "Take back the last edit", &Repl::undo},
        {":redo", "Make the last edit that was taken back again", &Repl::redo},
        {":time [ENTRY]", "Time an entry, or the calculation of the whole workbook", &Repl::time},
        {":quit", "Leave, as Ctrl-D does", &Repl::quit},
    };
    return kCommands;
  }

  static std::vector<string_view> command_names() {
    std::vector<string_view> names;
    for (const OwnCommand& own : own_commands()) names.push_back(first_word(own.usage));
    for (const Command& command : commands()) {
      if (!command.repl_usage.empty()) names.push_back(first_word(command.repl_usage));
    }
    return names;
  }

  Workbook& workbook() { return session_.workbook(); }

  Status carry_out(string_view entry) {
    // Such a line comes alone if it is typed, if a paste is slow, or if an empty line precedes it.
    if (continues_formula(entry) && !last_formula_.empty()) {
      if (editor_.is_interactive()) print_note("This line continues the statement above.", Style::dim);
      return enter(fmt::format("{}\n{}", std::exchange(last_formula_, ""), entry));
    }
    entry = scan::trim(entry);
    const EntryKind kind = entry_kind(entry);
    if (kind == EntryKind::comment) {
      comment_.append(entry) += '\n';
      return Status::success;
    }
    const std::string comment = std::exchange(comment_, "");
    forced_ = false;
    if (kind == EntryKind::empty) return Status::success;
    last_formula_.clear();
    if (kind == EntryKind::command) return run_colon_command(entry);
    refuse_shell_command(entry);
    if (kind == EntryKind::statement) return enter(comment + std::string(entry));
    if ((entry == "quit" || entry == "exit" || entry == "help") && !workbook().find_name(entry, session_.sheet())) {
      return entry == "help" ? help("") : quit("");
    }
    const Status status = evaluate(entry);
    advise_on_colon(entry);
    return status;
  }

  Invocation invocation_with(std::vector<Argument> arguments) {
    const auto bind = [this](const FormulaPtr& formula) {
      return answer_ ? answer_->bind(formula, workbook(), session_.sheet()) : formula;
    };
    return Invocation(std::move(arguments), {&session_, bind});
  }

  Status evaluate(string_view text) {
    const FormulaPtr formula = invocation_with({}).formula(text);
    const Value answer = workbook().evaluate(formula, {.sheet = session_.sheet()});
    answer_.emplace("ans", answer, workbook());
    print_value(workbook(), answer, output_format(invocation_));
    if (answer.is_error() && answer.error().kind == ErrorKind::name) advise_on_assignment(*formula);
    return Status::success;
  }

  // `rate = 5%` assigns in most languages, and compares here.
  void advise_on_assignment(const Formula& formula) {
    const SyntaxNode& root = formula.root();
    if (root.kind != SyntaxKind::binary || root.op != Operator::equal) return;
    const SyntaxNode& left = formula.child(root, 0);
    if (left.kind != SyntaxKind::name || workbook().find_name(formula.text(left.name), session_.sheet())) return;
    print_note(visible(fmt::format("This compares. To define the name, type: name {}", formula.source)), Style::dim);
  }

  // As a cell would show it, so that a mistake is seen where it is made.
  void show_result(Range cells) {
    const Value first = workbook().value(cells.corner());
    if (first.is_error()) return print_note(visible(explain_error(workbook(), first, cells.corner())), Style::red);
    if (cells.is_cell()) cells = workbook().spill_at(cells.corner()).value_or(cells);
    print_note(visible("→ " + ValuePreview(Value(cells)).text(workbook())), Style::dim);
  }

  Status enter(std::string statements) {
    if (answer_) statements = answer_->spell_out(statements, workbook(), session_.sheet());
    Status status = Status::success;
    for (const Expectation& expectation : session_.enter(statements)) {
      const TestResult result = run_expectation(workbook(), expectation);
      if (result.outcome == Outcome::passed) continue;
      print_report(result.detail, Style::red);
      status = Status::failure;
    }
    if (const std::optional<EnteredFormula> formula = entered_formula(statements, workbook(), session_.sheet())) {
      last_formula_ = formula->statement;
      if (formula->cells && editor_.is_interactive()) show_result(*formula->cells);
    }
    return status;
  }

  Status run_colon_command(string_view entry) {
    const string_view written = first_word(entry);
    const string_view argument = scan::trim(entry.substr(written.size()));
    forced_ = written.ends_with('!');
    const string_view name = full_name(written.substr(0, written.size() - size_t{forced_}));
    for (const OwnCommand& own : own_commands()) {
      if (first_word(own.usage) == name) return (this->*own.run)(argument);
    }
    const Command command = shared_command(name);
    const std::vector<Option> options = repl_options_of(command);
    std::vector<Argument> arguments;
    try {
      arguments = parse_arguments(options, split_words(argument, options));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}\nUsage: {}", error.what(), command.repl_usage));
    }
    Invocation invocation = invocation_with(std::move(arguments));
    return command.run(invocation);
  }

  // A command may be cut short as long as no other starts so.
  static string_view full_name(string_view written) {
    const std::vector<string_view> names = command_names();
    std::vector<string_view> fitting;
    for (const string_view name : names) {
      if (name == written) return name;
      if (name.starts_with(written)) fitting.push_back(name);
    }
    if (fitting.size() == 1) return fitting[0];
    const std::string closest =
        fitting.size() == 2 ? fmt::format("{} or {}", fitting[0], fitting[1]) : closest_name(written, names);
    throw UsageError(fmt::format("there is no command {}; {}", written,
                                 closest.empty() ? "see :help" : fmt::format("did you mean {}?", closest)));
  }

  static Command shared_command(string_view name) {
    const std::vector<Command> all = commands();
    return *std::ranges::find(all, name, [](const Command& command) { return first_word(command.repl_usage); });
  }

  // Where nobody can be asked, the answer is no.
  bool confirm(string_view question) {
    if (!editor_.is_interactive()) return false;
    const Waiting waiting;
    const std::optional<std::string> reply = editor_.read(fmt::format("{} [y/N] ", visible(question)));
    // A second Ctrl-D, or a terminal that has gone, must not be asked again and again.
    return reply ? scan::trim(*reply).starts_with('y') || scan::trim(*reply).starts_with('Y') : question == kDiscard;
  }

  bool may_discard() { return !editor_.is_interactive() || !session_.has_unsaved_changes() || confirm(kDiscard); }

  Status help(string_view topic) {
    std::vector<std::pair<std::string, std::string>> rows;
    if (!topic.empty() && !topic.starts_with(':')) {
      print_report(help_for(topic, workbook()));
      return Status::success;
    }
    const string_view only = topic.empty() ? "" : full_name(topic);
    for (const OwnCommand& own : own_commands()) {
      if (only.empty() || only == first_word(own.usage)) rows.emplace_back(own.usage, own.help);
    }
    for (const Command& command : commands()) {
      if (command.repl_usage.empty() || (!only.empty() && only != first_word(command.repl_usage))) continue;
      rows.emplace_back(command.repl_usage, command.help);
      if (only.empty()) continue;
      for (const Option& option : repl_options_of(command)) rows.emplace_back(option.usage, option.help);
    }
    if (only.empty()) {
      print(fmt::format("Type a formula, or a statement of a .sheet file:\n{}\nCommands:\n",
                        two_columns({{"SUM(A1:A3) * 2", "Evaluate a formula; `ans` is the last result"},
                                     {"A1: 12", "Type an input into a cell"},
                                     {"B1:B9 = A1 * 2", "Put a formula into cells; `=A1 = 5` would compare"},
                                     {"function F(x) = x + 1", "Define a function"},
                                     {"name rate = A1", "Name a range"},
                                     {"[Data]", "Go to a sheet, or add one"}})));
    }
    print(two_columns(rows));
    if (only.empty())
      print_line("\n" + wrapped(fmt::format("Families of functions: {}.", family_names(workbook().builtins())), 0));
    return Status::success;
  }

  Status show(string_view what) {
    const OutputFormat format = output_format(invocation_);
    if (what.empty()) {
      print_workbook(workbook(), format);
    } else if (const std::optional<int> sheet = workbook().find_sheet(what)) {
      print_sheet(workbook(), *sheet, format);
    } else {
      return evaluate(what);
    }
    note_stored_values(workbook());
    return Status::success;
  }

  Status list(string_view /*argument*/) {
    print(session_.text());
    return Status::success;
  }

  Status test(string_view /*argument*/) {
    Document listed = session_.load_text();
    const TestSuite suite{"", run_expectations(listed)};
    print_unpassed(suite);
    return print_summary({&suite, 1});
  }

  Status check(string_view /*argument*/) {
    const std::vector<Finding> findings = sheaf::check(session_.load_text(), {session_.source_path(), session_.text()});
    for (const Finding& finding : findings) print_report(render(finding));
    if (findings.empty()) print_note("Found nothing.", Style::dim);
    return findings.empty() ? Status::success : Status::failure;
  }

  Status load(string_view path) {
    if (path.empty()) throw UsageError(":load needs a file");
    Session loaded = invocation_.open_to_edit(path_from(path));
    if (!forced_ && !may_discard()) return Status::success;
    session_ = std::move(loaded);
    return Status::success;
  }

  Status save(string_view argument) {
    const std::string path = argument.empty() ? session_.saved_path() : path_from(argument);
    if (path.empty()) throw UsageError("this workbook has no .sheet file yet, so name one: :save model.sheet");
    const bool is_source = file_type(path) == FileType::sheet;
    if (!is_source && (file_type(path) != FileType::xlsx || file_type(session_.opened_path()) != FileType::xlsx)) {
      throw FileError(
          path, "the REPL saves .sheet files, and xlsx files that it has opened; `sheaf convert` writes other formats");
    }
    if (!forced_ && session_.would_overwrite(path)) {
      const std::string why = path + (path == session_.saved_path() ? " has changed on disk" : " exists");
      if (!confirm(why + ". Replace it?")) throw UsageError(fmt::format("not saved, as {}; :save! replaces it", why));
      forced_ = true;
    }
    const Overwrite overwrite = forced_ ? Overwrite::anything : Overwrite::own_file;
    for (const std::string& notice :
         is_source ? session_.save_source(path, overwrite) : session_.save(path, overwrite)) {
      print_note(fmt::format("{}: {}", path, notice));
    }
    if (editor_.is_interactive()) print_note("Saved " + path);
    return Status::success;
  }

  Status edit(string_view operation, string_view argument) {
    Invocation invocation = invocation_with({{operation, std::string(argument)}});
    return shared_command(":edit").run(invocation);
  }
  Status insert(string_view lines) { return edit("--insert", lines); }
  Status remove(string_view lines) { return edit("--delete", lines); }
  Status rename(string_view names) { return edit("--rename", names); }

  Status undo(string_view /*argument*/) {
    if (!session_.undo()) throw UsageError("there is nothing to undo");
    return Status::success;
  }

  Status redo(string_view /*argument*/) {
    if (!session_.redo()) throw UsageError("there is nothing to redo");
    return Status::success;
  }

  Status time(string_view entry) {
    if (entry.starts_with(":t") && full_name(first_word(entry)) == ":time")
      throw UsageError(":time cannot time itself");
    if (entry.empty()) {
      workbook().invalidate();
    } else {
      workbook().calculate();
    }
    const auto start = std::chrono::steady_clock::now();
    const Status status = carry_out(entry);
    workbook().calculate();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    print_note(seconds < 1 ? fmt::format("{:.2f} ms", seconds * 1000) : fmt::format("{:.2f} s", seconds), Style::dim);
    return status;
  }

  Status quit(string_view /*argument*/) {
    finished_ = forced_ || may_discard();
    return Status::success;
  }

  static constexpr string_view kDiscard = "There are unsaved changes. Discard them?";

  Invocation& invocation_;
  Session session_;
  std::optional<Constant> answer_;  // the last result
  Editor editor_;
  std::string comment_;       // the lines for the next statement
  std::string last_formula_;  // the last entry, if it is a statement that an indented line may continue
  bool forced_ = false;       // by a ! after the command's name
  bool finished_ = false;
};

Status run(Invocation& invocation) { return Repl(invocation).run(); }

}  // namespace

Command repl_command() {
  return {.name = "repl",
          .help = "Enter formulas and statements one at a time",
          .example = "sheaf repl sheets/loan.sheet\necho 'ROMAN(2026)' | sheaf",
          .options = kOptions,
          .common = Common::printing,
          .run = run,
          .supervises_itself = true};
}

}  // namespace sheaf::cli
