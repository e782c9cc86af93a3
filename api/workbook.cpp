#include <fmt/core.h>
#include <sheaf/sheaf.h>

#include <set>

#include "api/memory_guard.h"
#include "api/natives.h"
#include "api/values.h"
#include "engine/edit/request.h"
#include "engine/formats/disk.h"
#include "engine/formats/load.h"
#include "engine/syntax/parser.h"
#include "engine/value/array.h"
#include "engine/value/coerce.h"
#include "engine/value/unicode.h"

namespace sheaf::api {
namespace {

// Only the exceptions of the public header reach the host.
template <class Work>
auto translating(const Work& work) {
  try {
    return work();
  } catch (const FileError& error) {
    throw Failure(error.what());
  } catch (const LimitError& error) {
    throw Failure(error.what());
  } catch (const std::bad_alloc&) {
    throw Failure("out of memory");
  }
}

// Work stops for the host or for the limit on memory. The engine has one flag for both, and this tells them apart.
class Supervisor {
 public:
  Supervisor(std::atomic<bool>& stop, std::optional<uint64_t> max_memory) : stop_(stop), max_memory_(max_memory) {
    if (max_memory) guard_.emplace(*max_memory, [&stop] { stop = true; });
  }

  template <class Work>
  auto run(const Work& work) {
    // A second call would wait for the first, or change what it reads.
    if (is_running_.exchange(true)) throw Failure("the workbook is in use by a call that has not returned");
    try {
      const Guarded guarded(*this);
      return translating(work);
    } catch (const Interrupted&) {
      stop_ = false;
      if (is_cancelled_.exchange(false) || !max_memory_) throw Cancelled("the calculation was cancelled");
      throw Failure(fmt::format("out of memory: the process holds over its limit of {} bytes", *max_memory_));
    }
  }

  void cancel() {
    is_cancelled_ = true;
    stop_ = true;
  }

 private:
  struct Guarded {
    explicit Guarded(Supervisor& supervisor) : owner(supervisor) {
      if (owner.is_cancelled_) owner.stop_ = true;
      if (owner.guard_) owner.guard_->begin_work();
    }
    ~Guarded() {
      if (owner.guard_ && owner.guard_->end_work()) owner.stop_ = false;
      owner.is_running_ = false;
    }
    Supervisor& owner;
  };

  std::atomic<bool>& stop_;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<bool> is_running_ = false;
  std::optional<uint64_t> max_memory_;
  std::optional<MemoryGuard> guard_;
};

// So that what the host's reader throws is reported at the line that names the file.
Loader loader_for(const FileReader& reader) {
  if (!reader) return nullptr;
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
  LoadOptions converted{loader_for(options.read_file), options.locale, options.encoding};
  CalculationOptions& calculation = converted.calculation;
  if (options.now && !std::isfinite(*options.now)) throw Failure("the time must be finite");
  calculation.now = options.now;
  calculation.seed = options.seed;
  calculation.threads = std::max(options.threads, 0);
  calculation.max_depth = options.max_depth.value_or(calculation.max_depth);
  calculation.max_cells = options.max_cells.value_or(calculation.max_cells);
  calculation.sheets_limits = options.sheets_limits;
  return converted;
}

sheaf::Value first_of(const sheaf::Value& value) { return value.is_array() ? value.array().at(0) : value; }

}  // namespace

std::string read_file(const std::string& path) {
  return translating([&] { return sheaf::read_file(path); });
}

struct Workbook::State {
  State(std::string_view bytes, const std::string& name, const Options& host_options)
      : path(name),
        natives(host_options.functions),
        options(load_options(host_options)),
        supervisor(options.calculation.control->stop, host_options.max_memory),
        document(supervisor.run([&] { return load_bytes(bytes, name, natives.table(), options); })) {}

  // Finding a range may calculate too.
  template <class Work>
  auto with_workbook(const Work& work) {
    return supervisor.run([&] {
      // A failed allocation may leave indexes half made. A copy takes only what was entered.
      if (is_torn) document.workbook = sheaf::Workbook(document.workbook);
      is_torn = false;
      try {
        return work(document.workbook);
      } catch (const std::bad_alloc&) {
        is_torn = true;
        throw;
      }
    });
  }

  sheaf::Value evaluate(std::string_view formula) {
    return with_workbook([&](sheaf::Workbook& workbook) {
      if (options.calculation.control->stop) throw Interrupted{};
      return workbook.evaluate(formula_from(formula, workbook));
    });
  }

  std::string path;
  Natives natives;
  LoadOptions options;
  Supervisor supervisor;
  Document document;
  bool is_torn = false;
};

Workbook::Workbook(std::unique_ptr<State> state) : state_(std::move(state)) {}
Workbook::Workbook(const Options& options) : Workbook(parse("", "workbook.sheet", options)) {}
Workbook::Workbook(Workbook&& other) noexcept = default;
Workbook& Workbook::operator=(Workbook&& other) noexcept = default;
Workbook::~Workbook() = default;

Workbook::State& Workbook::state() const {
  if (!state_) throw Failure("the workbook has been moved from");
  return *state_;
}

Workbook Workbook::open(const std::string& path, const Options& options) {
  return parse(read_file(path), path, options);
}

Workbook Workbook::parse(std::string_view bytes, const std::string& name, const Options& options) {
  return Workbook(std::make_unique<State>(bytes, name, options));
}

void Workbook::add_sheet(std::string_view name) {
  if (checked(name).empty()) throw Failure("a sheet needs a name");
  state().with_workbook([&](sheaf::Workbook& workbook) { workbook.add_sheet(name); });
}

std::vector<std::string> Workbook::sheet_names() const {
  const sheaf::Workbook& workbook = state().document.workbook;
  std::vector<std::string> names(workbook.sheet_count());
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) names[sheet] = workbook.sheet_name(sheet);
  return names;
}

const std::vector<std::string>& Workbook::notices() const { return state().document.notices; }

void Workbook::set(std::string_view cells, const Value& value) {
  state().with_workbook(
      [&](sheaf::Workbook& workbook) { workbook.fill(cells_from(cells, workbook), to_engine(value)); });
}

void Workbook::set(std::string_view cells, const Table& values) {
  state().with_workbook([&](sheaf::Workbook& workbook) {
    const sheaf::Value array = to_engine(values);
    const Range range = Range::of(cells_from(cells, workbook).corner(), array.array().size());
    if (range.bottom >= kMaxRows || range.right >= kMaxColumns) throw Failure("the table runs off the sheet");
    std::vector<sheaf::Value> column(range.rows());
    for (int index = 0; index < range.columns(); ++index) {
      for (int row = 0; row < range.rows(); ++row) column[row] = array.array().at(row, index);
      workbook.set_values(range.at(0, index), column);
    }
  });
}

void Workbook::type(std::string_view cells, std::string_view input) {
  state().with_workbook([&](sheaf::Workbook& workbook) { type_into(workbook, cells_from(cells, workbook), input); });
}

void Workbook::define(std::string_view name, const std::vector<std::string>& parameters, std::string_view formula) {
  state().with_workbook([&](sheaf::Workbook& workbook) {
    const auto check = [](std::string_view word, std::string_view suffix, SyntaxKind kind) {
      const FormulaPtr parsed = parse_or_spoil(fmt::format("{}{}", checked(word), suffix));
      if (parsed->root().kind == kind && parsed->text(parsed->root().name) == word) return;
      throw Failure(fmt::format("\"{}\" cannot be a name", word));
    };
    check(name, "()", SyntaxKind::call);
    std::set<std::string> seen;
    for (const std::string& parameter : parameters) {
      check(parameter, "", SyntaxKind::name);
      if (!seen.insert(fold_case(parameter)).second) throw Failure("there are two parameters named " + parameter);
    }
    workbook.define(NamedFunction{std::string(name), parameters, formula_from(formula, workbook)});
  });
}

void Workbook::apply(std::string_view statements) {
  state().with_workbook([&](sheaf::Workbook& /*workbook*/) {
    apply_statements(state().document, statements, state().path, 0, state().options);
  });
}

Table Workbook::evaluate(std::string_view formula) {
  return translating([&] { return to_table(state().evaluate(formula)); });
}

Value Workbook::value(std::string_view formula) { return to_value(first_of(state().evaluate(formula))); }

std::string Workbook::shown(std::string_view formula) {
  return display_text(first_of(state().evaluate(formula)), state().document.workbook.conventions());
}

void Workbook::cancel() noexcept {
  if (state_) state_->supervisor.cancel();
}

}  // namespace sheaf::api
