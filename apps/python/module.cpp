// The compiled module, sheaf._core. Each binding is one call of the C++ API, with plain tuples for its structs.
// sheaf.Workbook derives from Book, so that reading and setting a value pass through no Python code.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>

#include <cmath>

#include "apps/python/book.h"
#include "apps/python/values.h"

namespace sheaf::python {
namespace {

using Doubles = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class Items, class Convert>
nb::list list_of(const Items& items, const Convert& convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

nb::list from_texts(const std::vector<std::string>& texts) { return list_of(texts, from_text); }

std::string bytes_of(nb::handle object) {
  const auto bytes = nb::cast<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

std::optional<std::string> optional_text(nb::handle object) {
  return object.is_none() ? std::nullopt : std::optional<std::string>(text_of(object));
}

// sheaf._options has checked these, and filled in the defaults.
api::Options to_options(const nb::dict& given) {
  api::Options options;
  const auto take = [&]<class Type>(Type& option, const char* name) { option = nb::cast<Type>(given[name]); };
  options.locale = optional_text(given["locale"]);
  options.encoding = optional_text(given["encoding"]);
  take(options.now, "now");
  take(options.seed, "seed");
  take(options.threads, "threads");
  take(options.max_depth, "max_depth");
  take(options.max_cells, "max_cells");
  take(options.max_memory, "max_memory");
  take(options.max_seconds, "timeout");
  take(options.sheets_limits, "sheets_limits");
  take(options.use_libraries, "libraries");
  options.allow_read = texts_of(given["allow_read"]);
  return options;
}

// Binds a member that takes only texts. `convert` makes its result a Python object.
template <class Result, class... Parameters, class Convert = std::nullptr_t>
auto of_texts(Result (api::Workbook::*member)(Parameters...), Convert convert = nullptr) {
  return [=](Book& book, std::conditional_t<true, nb::handle, Parameters>... objects) {
    const auto work = [member, ... texts = text_of(objects)](api::Workbook& workbook) {
      return (workbook.*member)(texts...);
    };
    if constexpr (std::is_void_v<Result>) {
      book.run(work);
    } else {
      return convert(book.run(work));
    }
  };
}

void set_value(Book& book, nb::handle cells, nb::handle object) {
  const std::string_view text = text_of(cells);
  const api::Value value = to_value(object);
  book.run_briefly([&](api::Workbook& workbook) { workbook.set(text, value); });
}

// A rectangle of values. Plain numbers go in bulk, also if they come in a list.
class Block {
 public:
  explicit Block(nb::handle given)
      : cell_(text_of(given[0])), columns_(nb::cast<int>(given[1])), kind_(api::Kind(nb::cast<uint8_t>(given[3]))) {
    if (!nb::isinstance<nb::list>(given[2])) {
      array_ = nb::cast<Doubles>(given[2]);
      return;
    }
    const auto items = nb::borrow<nb::list>(given[2]);
    for (const nb::handle item : items) {
      if (!PyFloat_CheckExact(item.ptr()) && !PyLong_CheckExact(item.ptr())) break;
      numbers_.push_back(to_value(item).number());
    }
    if (numbers_.size() == items.size()) return;
    std::vector<api::Value> values;
    values.reserve(items.size());
    for (const nb::handle item : items) values.push_back(to_element(item));
    table_.emplace(columns_, std::move(values));
  }

  void set_in(api::Workbook& workbook) const {
    if (table_) return workbook.set(cell_, *table_);
    workbook.set_numbers(cell_, array_.is_valid() ? std::span(array_.data(), array_.size()) : std::span(numbers_),
                         columns_, kind_);
  }

 private:
  std::string cell_;
  int columns_;
  api::Kind kind_;
  // One of these three holds the values.
  Doubles array_;
  std::vector<double> numbers_;
  std::optional<api::Table> table_;
};

// All blocks are converted before any is set, so that a wrong type changes nothing.
void set_blocks(Book& book, const nb::list& given) {
  std::vector<Block> blocks;
  for (const nb::handle block : given) blocks.emplace_back(block);
  book.run([&](api::Workbook& workbook) {
    for (const Block& block : blocks) block.set_in(workbook);
  });
}

// The array takes over the engine's buffer.
nb::object from_numbers(api::Numbers numbers) {
  if (!numbers.other.is_blank()) return nb::none();
  auto* values = new std::vector<double>(std::move(numbers.values));
  const nb::capsule owner(values, [](void* held) noexcept { delete static_cast<std::vector<double>*>(held); });
  const nb::ndarray<nb::numpy, double> array(values->data(), {size_t(numbers.rows), size_t(numbers.columns)}, owner);
  return nb::make_tuple(array, numbers.kind ? int(*numbers.kind) : -1);
}

nb::tuple from_area(const api::Area& area) {
  return nb::make_tuple(from_text(area.sheet), area.row, area.column, area.rows, area.columns);
}

nb::tuple from_test(const api::TestResult& result) {
  constexpr const char* kOutcomes[] = {"passed", "failed", "skipped"};
  return nb::make_tuple(kOutcomes[int(result.outcome)], from_text(result.name), from_text(result.detail),
                        from_text(result.place.file), result.place.line, result.count);
}

nb::tuple from_finding(const api::Finding& finding) {
  const auto& [file, line, column] = finding.place;
  return nb::make_tuple(from_text(finding.severity), from_text(finding.code), from_text(finding.message),
                        from_text(file), line, column, finding.end_line, finding.end_column);
}

nb::list from_steps(const std::vector<api::TraceStep>& steps, nb::handle type) {
  return list_of(steps, [&](const api::TraceStep& step) {
    return call(type, from_text(step.name), from_text(step.expression), from_text(step.value), nb::int_(step.call),
                from_steps(step.steps, type));
  });
}

nb::tuple trace(Book& book, nb::handle formula, std::optional<int> depth, int64_t calls, nb::handle function) {
  const std::string_view text = text_of(formula);
  const api::TraceOptions options{depth, calls, optional_text(function).value_or("")};
  const api::Trace traced = book.run([&](api::Workbook& workbook) { return workbook.trace(text, options); });
  const nb::object type = nb::module_::import_("sheaf.results").attr("Step");
  return nb::make_tuple(from_steps(traced.steps, type), from_text(traced.text));
}

nb::tuple fit(Book& book, const nb::dict& given) {
  api::FitRequest request{texts_of(given["vary"]), api::FitRequest::Goal(nb::cast<uint8_t>(given["goal"])),
                          std::string(text_of(given["formula"]))};
  const auto take = [&]<class Type>(Type& field, const char* name) { field = nb::cast<Type>(given[name]); };
  take(request.target, "target");
  take(request.tolerance, "tolerance");
  take(request.max_evaluations, "max_evaluations");
  take(request.uses_adam, "uses_adam");
  take(request.rate, "rate");
  take(request.restart, "restart");
  for (const nb::handle bounds : given["bounds"]) {
    request.bounds.push_back(
        {std::string(text_of(bounds[0])), nb::cast<double>(bounds[1]), nb::cast<double>(bounds[2])});
  }
  request.sets_cells = false;
  const api::FitResult result = book.run([&](api::Workbook& workbook) { return workbook.fit(request); });
  nb::dict values;
  for (const auto& [cell, value] : result.values) values[from_text(cell)] = from_value(value);
  return nb::make_tuple(result.converged, from_value(result.objective), values, result.evaluations,
                        from_text(result.remark));
}

// Gives a list of results for each formula.
nb::list sweep(Book& book, nb::handle columns, nb::handle labels, nb::handle rows, nb::handle formulas) {
  api::SweepRequest request{texts_of(columns), {}, texts_of(formulas), texts_of(labels)};
  for (const nb::handle row : rows) {
    for (const nb::handle item : row) request.rows.push_back(to_element(item));
  }
  const std::vector<api::Result> results = book.run([&](api::Workbook& workbook) { return workbook.sweep(request); });
  nb::list all;
  for (size_t formula = 0; formula < request.formulas.size(); ++formula) {
    nb::list column;
    for (size_t at = formula; at < results.size(); at += request.formulas.size())
      column.append(from_result(results[at]));
    all.append(column);
  }
  return all;
}

void bind_files(nb::class_<Book>& type) {
  type.def("_open", [](Book& book, nb::handle path, const nb::dict& options) {
    book.load(to_options(options),
              [name = bytes_of(path)](const auto& converted) { return api::Workbook::open(name, converted); });
  });
  type.def("_parse", [](Book& book, const nb::bytes& content, nb::handle name, const nb::dict& options) {
    book.load(to_options(options),
              [bytes = std::string_view(content.c_str(), content.size()), text = std::string(text_of(name))](
                  const auto& converted) { return api::Workbook::parse(bytes, text, converted); });
  });
  type.def("_restore", [](Book& book, const nb::bytes& snapshot, const nb::dict& options) {
    book.load(to_options(options), [bytes = std::string_view(snapshot.c_str(), snapshot.size())](
                                       const auto& converted) { return api::Workbook::restore(bytes, converted); });
  });
  type.def("_load_copy", &Book::load_copy);
  type.def("_snapshot", of_texts(&api::Workbook::snapshot,
                                 [](const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }));
  type.def("_source", of_texts(&api::Workbook::source, from_text));
  type.def("_save", [](Book& book, nb::handle path, bool force) {
    return from_texts(
        book.run([&, name = bytes_of(path)](api::Workbook& workbook) { return workbook.save(name, force); }));
  });
  type.def("_notices",
           [](Book& book) { return from_texts(book.run([](api::Workbook& workbook) { return workbook.notices(); })); });
  type.def("close", &Book::close, "Frees the workbook. Any later use of it is a Failure.");
  type.def_prop_ro("closed", &Book::is_closed);
  type.def("cancel", &Book::cancel, "Makes the call that another thread is in raise Cancelled.");
}

void bind_edits(nb::class_<Book>& type) {
  type.def(
      "__setitem__",
      [](nb::pointer_and_handle<Book> self, nb::handle cells, nb::handle value) {
        if (is_plain(value)) return set_value(*self.p, cells, value);
        call(self.h.attr("set"), cells, value);
      },
      nb::arg().none(), nb::arg().none());
  type.def("_set_value", set_value, nb::arg().none(), nb::arg().none());
  type.def("_set_blocks", set_blocks);
  type.def("_type", of_texts(&api::Workbook::type), nb::arg().none(), nb::arg().none());
  type.def("_apply", of_texts(&api::Workbook::apply), nb::arg().none());
  type.def("_add_sheet", of_texts(&api::Workbook::add_sheet), nb::arg().none());
  type.def("_insert", of_texts(&api::Workbook::insert), nb::arg().none());
  type.def("_delete", of_texts(&api::Workbook::remove), nb::arg().none());
  type.def("_rename", of_texts(&api::Workbook::rename), nb::arg().none(), nb::arg().none());
  type.def("_add_function", &Book::add_function);
}

void bind_reading(nb::class_<Book>& type) {
  type.def("__getitem__", of_texts(&api::Workbook::result, from_result), nb::arg().none());
  type.def("_rows", of_texts(&api::Workbook::evaluate, from_table), nb::arg().none());
  type.def("_shown", of_texts(&api::Workbook::shown_table, from_table), nb::arg().none());
  type.def("_numbers", of_texts(&api::Workbook::numbers, from_numbers), nb::arg().none());
  type.def("_formula", of_texts(&api::Workbook::formula, from_text), nb::arg().none());
  type.def("_area", of_texts(&api::Workbook::area, from_area), nb::arg().none());
  type.def("_used_area", of_texts(&api::Workbook::used_area, from_area));
  type.def("_call", [](Book& book, nb::handle function, const nb::tuple& arguments) {
    const std::string_view name = text_of(function);
    std::vector<api::Table> tables;
    for (const nb::handle argument : arguments) tables.push_back(to_table(argument));
    return from_result(book.run([&](api::Workbook& workbook) { return workbook.call(name, tables); }));
  });
  type.def("_sheets", [](Book& book) {
    return from_texts(book.run([](api::Workbook& workbook) { return workbook.sheet_names(); }));
  });
  type.def("_names", of_texts(&api::Workbook::names, [](const auto& names) {
             return list_of(names, [](const api::NamedRange& name) {
               return from_texts({name.name, name.formula, name.sheet});
             });
           }));
  type.def("_named_functions", of_texts(&api::Workbook::functions, [](const auto& functions) {
             return list_of(functions, [](const api::NamedFunction& function) {
               return nb::make_tuple(from_text(function.name), from_texts(function.parameters));
             });
           }));
}

void bind_tools(nb::class_<Book>& type) {
  type.def("_test", [](Book& book) {
    return list_of(book.run([](api::Workbook& workbook) { return workbook.test(); }), from_test);
  });
  type.def("_test_one", [](Book& book, size_t number) {
    return from_test(book.run([&](api::Workbook& workbook) { return workbook.test(number); }));
  });
  type.def("_expectations", of_texts(&api::Workbook::expectations, [](const auto& tests) {
             return list_of(
                 tests, [](const api::Test& test) { return nb::make_tuple(test.place.line, from_text(test.name)); });
           }));
  type.def("_check",
           of_texts(&api::Workbook::check, [](const auto& findings) { return list_of(findings, from_finding); }));
  type.def("_why", of_texts(&api::Workbook::why, from_text), nb::arg().none());
  type.def("_trace", trace, nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg().none());
  type.def("_fit", fit);
  type.def("_sweep", sweep);
}

}  // namespace
}  // namespace sheaf::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace sheaf::python;
  // A workbook that a daemon thread or a cycle still holds at exit is no fault.
  nb::set_leak_warnings(false);
  set_up_values();
  CancelOnInterrupt::set_up();
  Py_AtExit(Book::stop_all);
  module.attr("__version__") = SHEAF_VERSION;

  nb::class_<Book> type(module, "Book");
  type.def(nb::init<>());
  bind_files(type);
  bind_edits(type);
  bind_reading(type);
  bind_tools(type);
}
