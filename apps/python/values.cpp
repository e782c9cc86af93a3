#include "apps/python/values.h"

#include <cmath>

namespace sheaf::python {
namespace {

// These are never released, as they are needed for as long as the process lives.
nb::handle error_type, rows_type, failure_type, wrong_type, cancelled_type, from_days, simplified, flattened;

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const api::Failure& failure) {
    const auto known = [](int number) { return number ? nb::object(nb::int_(number)) : nb::none(); };
    const auto& [file, line, column] = failure.place;
    const nb::object raised = call(failure_type, from_text(failure.what()), file.empty() ? nb::none() : from_text(file),
                                   known(line), known(column));
    PyErr_SetObject(failure_type.ptr(), raised.ptr());
  } catch (const api::Cancelled& cancelled) {
    PyErr_SetString(cancelled_type.ptr(), cancelled.what());
  }
}

double exact_number(nb::handle integer) {
  constexpr double kLargestExact = 0x1p53;
  const double number = PyLong_AsDouble(integer.ptr());
  if (number == -1 && PyErr_Occurred()) {
    PyErr_Clear();
    throw api::Failure("an integer is too large for a cell");
  }
  if (std::abs(number) < kLargestExact || integer.equal(nb::float_(number))) return number;
  throw api::Failure(std::string(text_of(nb::str(integer))) +
                     " has more digits than a cell keeps: give a str or a float");
}

}  // namespace

void set_up_values() {
  const auto kept = [](const char* module, const char* name) {
    return nb::object(nb::module_::import_(module).attr(name)).release();
  };
  error_type = kept("sheaf._values", "Error");
  rows_type = kept("sheaf._values", "Rows");
  failure_type = kept("sheaf._values", "Failure");
  wrong_type = kept("sheaf._values", "WrongType");
  cancelled_type = kept("sheaf._values", "Cancelled");
  from_days = kept("sheaf._values", "from_days");
  simplified = kept("sheaf._values", "simplified");
  flattened = kept("sheaf._tables", "flattened");
  nb::register_exception_translator(raise_in_python);
}

void throw_wrong_type(std::string_view expected, nb::handle object) {
  const std::string message = "expected " + std::string(expected) + ", but got " + nb::inst_name(object).c_str();
  PyErr_SetString(wrong_type.ptr(), message.c_str());
  throw nb::python_error();
}

std::string_view text_of(nb::handle object) {
  if (!PyUnicode_Check(object.ptr())) throw_wrong_type("a str", object);
  Py_ssize_t size = 0;
  if (const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size)) return {text, size_t(size)};
  PyErr_Clear();
  throw api::Failure("a text holds a lone surrogate");
}

std::vector<std::string> texts_of(nb::handle iterable) {
  std::vector<std::string> texts;
  for (const nb::handle item : iterable) texts.emplace_back(text_of(item));
  return texts;
}

bool is_plain(nb::handle object) {
  return PyFloat_Check(object.ptr()) || PyLong_Check(object.ptr()) || PyUnicode_Check(object.ptr()) || object.is_none();
}

api::Value to_value(nb::handle object) {
  PyObject* const raw = object.ptr();
  if (PyFloat_Check(raw)) return PyFloat_AsDouble(raw);
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyLong_Check(raw)) return exact_number(object);
  if (PyUnicode_Check(raw)) return std::string(text_of(object));
  if (object.is_none()) return {};
  if (object.type().is(error_type)) {
    const nb::object code = object.attr("code"), message = object.attr("message");
    return api::Error{std::string(text_of(code)), std::string(text_of(message))};
  }
  const nb::object simple = call(simplified, object);
  if (is_plain(simple)) return to_value(simple);
  return {nb::cast<double>(simple[0]), api::Kind(nb::cast<uint8_t>(simple[1]))};
}

api::Value to_element(nb::handle object) {
  api::Value value = to_value(object);
  return value.is_number() && std::isnan(value.number()) ? api::Value() : value;
}

api::Table to_table(nb::handle object) {
  const nb::object flat = is_plain(object) ? nb::none() : call(flattened, object);
  if (flat.is_none()) return to_value(object);
  std::vector<api::Value> values;
  for (const nb::handle item : flat[1]) values.push_back(to_element(item));
  return {nb::cast<int>(flat[0]), std::move(values)};
}

// A message may quote a path, or bytes of a file, that are not UTF-8.
nb::object from_text(std::string_view text) {
  PyObject* made = PyUnicode_DecodeUTF8(text.data(), Py_ssize_t(text.size()), "replace");
  if (!made) throw nb::python_error();
  return nb::steal(made);
}

nb::object from_value(const api::Value& value) {
  if (value.is_number()) {
    nb::object number = nb::float_(value.number());
    if (value.kind() < api::Kind::date) return number;
    return call(from_days, number, nb::int_(int(value.kind())));
  }
  if (value.is_text()) return from_text(value.text());
  if (value.is_boolean()) return nb::bool_(value.boolean());
  return value.is_blank() ? nb::none()
                          : call(error_type, from_text(value.error().code), from_text(value.error().message));
}

nb::object from_table(const api::Table& table) {
  // The collector would search the new lists for cycles again and again, which takes longer than making them.
  struct CollectorPause {
    bool was_on = PyGC_Disable();
    ~CollectorPause() {
      if (was_on) PyGC_Enable();
    }
  } const pause;
  auto rows = nb::borrow<nb::list>(call(rows_type));
  const api::Value* value = table.values().data();
  for (int row = 0; row < table.rows(); ++row) {
    nb::list items;
    for (int column = 0; column < table.columns(); ++column) items.append(from_value(*value++));
    rows.append(items);
  }
  return rows;
}

nb::object from_result(const api::Result& result) {
  const auto* value = std::get_if<api::Value>(&result);
  return value ? from_value(*value) : from_table(std::get<api::Table>(result));
}

}  // namespace sheaf::python
