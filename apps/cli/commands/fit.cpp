// sheaf fit and :fit.
#include "engine/tools/fit/fit.h"

#include <fmt/format.h>

#include <cmath>

#include "apps/cli/activity.h"
#include "apps/cli/files.h"
#include "apps/cli/invocation.h"
#include "apps/cli/results.h"
#include "apps/cli/terminal.h"
#include "engine/formats/encoding.h"
#include "engine/formats/json.h"
#include "engine/tools/fit/rewrite.h"
#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/locale/typed_input.h"
#include "functions/catalog.h"

namespace sheaf::cli {
namespace {

constexpr Option kOptions[] = {
    kFile,
    {"--vary RANGE", "The cells to change: numbers, or lists of numbers as delimited text", Arity::list,
     Need::required},
    {"--minimize FORMULA", "Make this as small as possible"},
    {"--maximize FORMULA", "Make this as large as possible"},
    {"--residuals RANGE", "Make the sum of the squares of these as small as possible"},
    {"--seek FORMULA", "Make this equal to the value of --to"},
    {"--to VALUE", "The target of --seek"},
    {"--tolerance AMOUNT", "How far from the target of --seek is near enough"},
    {"--bounds RANGE=LOW..HIGH", "Keep varied cells within limits; RANGE=, LOW or HIGH may be left out",
     Arity::repeated},
    {"--method auto|adam", "By default, the most dependable method for the goal"},
    {"--rate SHARE", "Adam's first step, as a share of each number's size; 0.1 by default"},
    {"--restart STEPS", "When Adam's rate first jumps back up; 1000 by default"},
    {"--max-evaluations N", "Stop after that many trials"},
    {"--write", "Put the values found into the .sheet or .xlsx file"},
};

constexpr std::pair<std::string_view, FitGoal> kGoals[] = {{"--minimize", FitGoal::minimize},
                                                           {"--maximize", FitGoal::maximize},
                                                           {"--residuals", FitGoal::residuals},
                                                           {"--seek", FitGoal::seek}};

// As it would be typed into a cell, so that 5% and $1,200 are numbers.
double typed_number(Invocation& invocation, std::string_view option, std::string_view text) {
  const auto number = is_utf8(text) ? parse_number(text, invocation.workbook().conventions()) : std::nullopt;
  if (!number) throw UsageError(fmt::format("{} takes a number, not \"{}\"", option, text));
  return number->number();
}

FitBounds read_bounds(Invocation& invocation, std::string_view text) {
  const size_t equals = text.rfind('=');
  const std::string_view limits = text.substr(equals + 1);
  const size_t dots = limits.find("..");
  if (dots == std::string_view::npos) {
    throw UsageError(fmt::format("--bounds takes RANGE=LOW..HIGH, as in B1:B3=0..1, not \"{}\"", text));
  }
  FitBounds bounds;
  if (equals != std::string_view::npos) bounds.cells = invocation.range(text.substr(0, equals));
  if (dots > 0) bounds.low = typed_number(invocation, "--bounds", limits.substr(0, dots));
  if (dots + 2 < limits.size()) bounds.high = typed_number(invocation, "--bounds", limits.substr(dots + 2));
  return bounds;
}

void read_goal(Invocation& invocation, FitRequest& request) {
  size_t goals = 0;
  for (const auto& [option, goal] : kGoals) {
    for (const std::string& text : invocation.texts(option)) {
      ++goals;
      request.goal = goal;
      request.formula = invocation.formula(text);
    }
  }
  if (goals != 1) throw UsageError("fit needs exactly one of --minimize, --maximize, --residuals and --seek");
  if (request.goal != FitGoal::seek) {
    if (invocation.has("--to") || invocation.has("--tolerance")) throw UsageError("--to and --tolerance need --seek");
    return;
  }
  if (!invocation.has("--to")) throw UsageError("--seek needs --to");
  request.target = typed_number(invocation, "--to", *invocation.text("--to"));
  request.tolerance = invocation.number("--tolerance");
  if (request.tolerance.value_or(0) < 0) throw UsageError("--tolerance must not be negative");
}

FitRequest read_request(Invocation& invocation) {
  FitRequest request;
  read_goal(invocation, request);
  request.sheet = invocation.sheet();
  for (const std::string& text : invocation.texts("--vary")) request.vary.push_back(invocation.range(text));
  for (const std::string& text : invocation.texts("--bounds")) request.bounds.push_back(read_bounds(invocation, text));

  if (invocation.text("--method") == "adam") {
    request.method = FitMethod::adam;
  } else if (invocation.has("--rate") || invocation.has("--restart")) {
    throw UsageError("--rate and --restart need --method adam");
  }
  request.adam.rate = invocation.number("--rate").value_or(request.adam.rate);
  if (request.adam.rate <= 0) throw UsageError("--rate must be above 0");
  request.adam.restart = invocation.integer("--restart", 1, INT32_MAX).value_or(request.adam.restart);
  request.max_evaluations = invocation.integer("--max-evaluations", 1, INT64_MAX);
  request.on_progress = [](int64_t evaluations, double best) {
    set_progress(fmt::format("best {:.10g} after {} evaluations", best, evaluations));
  };
  return request;
}

// Opens the file as anyone else would: without the --set and --locale that the fit may have.
Session open_to_write(Invocation& invocation) {
  const std::string path = invocation.path();
  if (invocation.in_repl()) throw UsageError(":fit changes the cells by itself, and :save writes them");
  if (file_type(path) != FileType::sheet && file_type(path) != FileType::xlsx) {
    throw UsageError("--write needs a .sheet or .xlsx file; `sheaf convert` makes one");
  }
  LoadOptions options = invocation.load_options();
  const std::optional<std::string> locale = std::exchange(options.locale, std::nullopt);
  // It is read before the fit's own copy, so any change to what the fit has seen stops the writing.
  std::string bytes = read_file(path);
  if (file_type(path) == FileType::sheet && (!is_utf8(bytes) || bytes.find('\0') != std::string::npos)) {
    throw FileError(path, "--write needs a file in UTF-8");
  }
  Session file(std::move(bytes), path, standard_functions(), {options, supervisor()});
  const std::string& own = file.workbook().conventions().locale().name;
  if (file_type(path) == FileType::sheet && own != invocation.workbook().conventions().locale().name) {
    throw FitError(fmt::format("{} is spelt for {}; to write to it, leave out --locale or put `set locale {}` into it",
                               path, own, locale.value_or("")));
  }
  return file;
}

// Writes nothing if the file has changed since it was opened.
void write_inputs(Session& file, const std::string& path, std::span<const CellInput> values) {
  if (file_type(path) == FileType::sheet) {
    const Sources::Bytes text = file.sources().bytes;
    return update_file(path, *text, with_inputs({path, *text}, file.workbook(), values));
  }
  std::vector<std::pair<Cell, Value>> inputs;
  for (const auto& [cell, value] : values) inputs.emplace_back(cell, value);
  file.set(inputs);
  for (const std::string& notice : file.save(path, Overwrite::own_file)) print_note(notice);
}

// A format such as 0% would hide the digits that were sought, and a date's the time of day.
Value in_full(const Value& value) {
  if (!value.is_number()) return value;
  if (!value.format().is_temporal()) return value.number();
  const bool hides_time = value.format().kind() == FormatKind::date && value.number() != std::floor(value.number());
  return hides_time ? Value(value.number(), kIsoDateTimeFormat) : value;
}

void print_result(const Workbook& workbook, const FitResult& result, OutputFormat format) {
  if (format == OutputFormat::json) {
    std::string values;
    for (const auto& [cell, value] : result.values) {
      values += fmt::format("{}{}: {}", values.empty() ? "" : ", ", json_string(workbook.address(Range::of(cell))),
                            json_value(value));
    }
    return print_line(fmt::format(R"({{"converged": {}, "objective": {}, "evaluations": {}, "values": {{{}}}}})",
                                  result.outcome == FitOutcome::converged, json_value(result.objective),
                                  result.evaluations, values));
  }
  std::vector<Value> rows;
  if (format != OutputFormat::table) rows = {"cell", "value"};
  for (const auto& [cell, value] : result.values) {
    rows.emplace_back(workbook.address(Range::of(cell)));
    rows.push_back(in_full(value));
  }
  rows.insert(rows.end(), {"objective", result.objective});
  print_value(workbook, array_of({int(rows.size() / 2), 2}, rows), format);
}

void print_verdict(const FitResult& result) {
  const bool converged = result.outcome == FitOutcome::converged;
  std::string remark = result.outcome == FitOutcome::unfinished && timed_out() ? "time ran out" : result.remark;
  print_note(fmt::format("{} after {} evaluation{}{}{}", converged ? "Converged" : "Not converged", result.evaluations,
                         result.evaluations == 1 ? "" : "s",
                         remark.empty() ? ""
                         : converged    ? "; "
                                        : ": ",
                         remark),
             converged ? Style::green : Style::red);
}

Status run(Invocation& invocation) {
  const OutputFormat format = output_format(invocation);
  const bool writes = invocation.has("--write");
  std::optional<Session> file = writes ? std::optional(open_to_write(invocation)) : std::nullopt;
  const FitRequest request = read_request(invocation);
  const auto require_writable = [&](std::span<const CellInput> values) {
    if (!invocation.has("--set") && !invocation.has("--locale")) return;
    require_same_fit(file->workbook(), invocation.workbook(), request, values);
  };
  // A file that cannot take the result is refused before the work.
  if (writes) require_writable(varied_inputs(invocation.workbook(), request));

  const FitResult result = fit(invocation.workbook(), request);
  resume();
  // Writing comes first, as a closed pipe ends the program. If it fails, the values must still be shown.
  std::exception_ptr write_fault;
  try {
    if (writes && result.outcome != FitOutcome::failed) {
      require_writable(result.values);
      write_inputs(*file, invocation.path(), result.values);
    }
  } catch (...) {
    write_fault = std::current_exception();
  }
  print_result(invocation.workbook(), result, format);
  print_verdict(result);
  if (result.outcome == FitOutcome::failed) {
    if (writes || invocation.in_repl()) print_note("No cell was changed");
  } else if (writes) {
    if (write_fault) std::rethrow_exception(write_fault);
    print_note(fmt::format("Wrote the values to {}", invocation.path()));
  } else if (invocation.in_repl()) {
    std::string statements;
    for (const CellInput& input : result.values) {
      statements += input_statement(invocation.workbook(), input, invocation.sheet()) + '\n';
    }
    invocation.enter(statements);
  }
  return result.outcome == FitOutcome::converged ? Status::success : Status::failure;
}

}  // namespace

Command fit_command() {
  return {"fit",
          "Find the inputs that minimize, maximize or reach a result",
          "sheaf fit sheets/loan.sheet --vary yearly_rate --seek payment --to 1100 --bounds 0..25%\n"
          "sheaf fit sheets/loan.sheet --vary amount yearly_rate --residuals '{payment - 1000, B5 - 500}'",
          kOptions,
          Common::printing,
          run,
          ":fit --vary RANGE... --minimize X"};
}

}  // namespace sheaf::cli
