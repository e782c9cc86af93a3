#include "api/state.h"

#include <fmt/format.h>

#include "engine/edit/libraries.h"
#include "engine/formats/disk.h"
#include "engine/tools/fit/fit.h"
#include "engine/value/array.h"
#include "engine/value/platform.h"

namespace sheaf::api {
namespace {

constexpr size_t kTextsKept = 4096;

// So that what the host's reader throws is reported at the line that names the file.
Loader loader_for(const FileReader& reader) {
  return [reader](const std::string& path) {
    try {
      return reader(path);
    } catch (const std::exception& error) {
      const std::string_view message = error.what();
      throw FileError(message.starts_with(path) ? "" : path, message);
    }
  };
}

LoadOptions load_options(const Options& options) {
  LoadOptions converted{nullptr, options.locale, options.encoding};
  if (options.allow_read) converted.read_file = sheaf::read_file;
  if (options.read_file) converted.read_file = loader_for(options.read_file);
  converted.allow_read = options.allow_read.value_or(std::vector<std::string>{"/"});
  CalculationOptions& calculation = converted.calculation;
  if (options.now && !std::isfinite(*options.now)) throw Failure("the time must be finite");
  calculation.now = options.now;
  calculation.seed = options.seed;
  calculation.threads = std::max(options.threads, 0);
  calculation.max_depth = options.max_depth.value_or(calculation.max_depth);
  calculation.max_cells = options.max_cells.value_or(calculation.max_cells);
  calculation.sheets_limits = options.sheets_limits;
  calculation.hint_for_unknown_name = use_line_for;
  return converted;
}

uint64_t new_id() {
  static std::atomic<uint64_t> count{0};
  return ++count;
}

}  // namespace

void rethrow_for_host(const WorkLimits& limits) {
  try {
    throw;
  } catch (const Stopped& stopped) {
    if (stopped.cause == StopCause::cancelled) throw Cancelled("the calculation was cancelled");
    if (stopped.cause == StopCause::time)
      throw TimedOut(fmt::format("time ran out after {} s", limits.seconds.value_or(0)));
    throw Failure(fmt::format("out of memory: the process holds over its limit of {} bytes", limits.bytes.value_or(0)));
  } catch (const Interrupted&) {
    throw Cancelled("the calculation was cancelled");
  } catch (const FileError& error) {
    Failure failure(error.what());
    if (!error.faults().empty()) failure.place = to_place(error.faults().front().place);
    throw failure;
  } catch (const std::bad_alloc&) {
    throw Failure("out of memory");
  } catch (const Failure&) {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw Failure(error.what());
  }
}

Workbook::State::State(const Options& host_options,
                       const std::function<Session(const BuiltinRegistry&, SessionOptions)>& open)
    : options(host_options), limits{options.max_seconds, options.max_memory}, id(new_id()) {
  if (options.max_memory && resident_bytes() == 0) {
    throw Failure("max_memory cannot be kept, as the system does not say what the process holds");
  }
  if (options.max_seconds && !(*options.max_seconds > 0)) throw Failure("max_seconds must be above 0");
  if (const auto on_load = std::exchange(options.on_load, nullptr)) on_load([kept = supervisor] { kept->cancel(); });
  try {
    natives.push_back(std::make_unique<Natives>(options.functions));
    supervisor->run(
        [&] {
          session = open(natives.back()->table(), {load_options(options), supervisor, options.history});
          if (options.use_libraries) session->lend_libraries();
        },
        limits);
  } catch (...) {
    rethrow_for_host(limits);
  }
}

const Formula::Compiled& Workbook::State::compiled(Expression expression) {
  // Only its own workbook writes to a Formula, as others may be on other threads.
  Formula::Compiled* found = expression.formula_ ? expression.formula_->compiled_.get() : nullptr;
  if (expression.formula_ && !found) throw Failure("the formula has been moved from");
  if (!found || found->owner != id) {
    const std::string_view text = found ? found->text : expression.text_;
    auto entry = by_text.find(text);
    if (entry == by_text.end()) {
      if (by_text.size() >= kTextsKept) by_text.clear();
      entry = by_text.emplace(text, Formula::Compiled{std::string(text)}).first;
    }
    found = &entry->second;
  }
  if (found->revision != revision) {
    found->formula = formula_from(found->text, session->workbook());
    found->cells = written_range(*found->formula, session->workbook());
    found->revision = revision;
  }
  return *found;
}

// A loop over many cells would gain nothing from remembering their addresses.
std::optional<Range> Workbook::State::plain_range(Expression expression) {
  if (const std::optional<Address> address = expression.formula_ ? std::nullopt : parse_address(expression.text_)) {
    const std::optional<int> sheet =
        address->sheet.empty() ? 0 : session->workbook().find_sheet(checked(address->sheet));
    if (sheet && !address->reference.is_open()) return address->reference.resolve(*sheet, {}, {});
  }
  return compiled(expression).cells;
}

Range Workbook::State::cells(Expression expression) {
  const std::string_view text = expression.formula_ ? expression.formula_->text() : expression.text_;
  // A sheet may stand here without its quotes, which a formula would need.
  const bool may_lack_quotes = !expression.formula_ && text.find('!') != std::string_view::npos && !parse_address(text);
  const std::optional<Range> plain = may_lack_quotes ? std::nullopt : plain_range(expression);
  return plain ? *plain : cells_from(text, session->workbook());
}

sheaf::Value Workbook::State::evaluate(Expression expression) {
  const Formula::Compiled& found = compiled(expression);
  sheaf::Workbook& workbook = session->workbook();
  return found.cells && found.cells->is_cell() ? workbook.value(found.cells->corner())
                                               : workbook.evaluate(found.formula);
}

sheaf::Value Workbook::State::first_value(Expression expression) {
  const std::optional<Range> range = plain_range(expression);
  if (range && range->is_cell()) return session->workbook().value(range->corner());
  const sheaf::Value value = evaluate(expression);
  return value.is_array() ? first_of(value.array()) : value;
}

}  // namespace sheaf::api
