#include "apps/python/book.h"

#include <chrono>
#include <thread>
#include <unordered_set>

#include "apps/python/values.h"

namespace sheaf::python {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kSignalInterval{20};
// A thread that is parked inside a Python function never leaves its calculation.
constexpr milliseconds kPatienceAtExit{200};

thread_local int running_functions = 0;

// It is never destroyed, since books may outlive the statics.
std::unordered_set<Book*>& all_books() {
  static auto* const books = new std::unordered_set<Book*>;
  return *books;
}

nb::object from_argument(const api::Value& value) { return from_value(value); }
nb::object from_argument(const api::Table& table) { return from_table(table); }

std::string message_of(nb::handle exception) {
  const nb::object text = nb::steal(PyObject_Str(exception.ptr()));
  const nb::object bytes = nb::steal(text ? PyUnicode_AsEncodedString(text.ptr(), "utf-8", "replace") : nullptr);
  PyErr_Clear();
  return bytes ? PyBytes_AsString(bytes.ptr()) : "";
}

api::Failure in_use() { return api::Failure("the workbook is in use by a call that has not returned"); }

}  // namespace

Book::Turn::Turn(Book& book) : book_(book) {
  for (bool is_mine = book.turns_.try_lock(); !is_mine;) {
    // The work that holds the book may be what waits for this function.
    if (running_functions > 0 && !book.functions_.empty()) throw in_use();
    handle_signals();
    const WithoutGil others_run;
    is_mine = book.turns_.try_lock_for(kSignalInterval);
  }
  if (std::exchange(book.is_in_use_, true)) {
    book.turns_.unlock();
    throw in_use();
  }
}

Book::Turn::~Turn() {
  // A request to stop that came too late must not stop the next work.
  if (book_.was_told_to_stop_) {
    book_.was_told_to_stop_ = book_.is_cancelled_ = false;
    if (book_.workbook_) book_.workbook_->resume();
  }
  book_.request_to_stop_ = nullptr;
  book_.is_in_use_ = false;
  book_.turns_.unlock();
}

Book::Book()
    : cancel_workbook_([this] {
        was_told_to_stop_ = true;
        workbook_->cancel();
      }) {
  all_books().insert(this);
}

Book::~Book() { all_books().erase(this); }

api::Workbook& Book::open_workbook() {
  if (!workbook_) throw api::Failure("the workbook is closed");
  return *workbook_;
}

void Book::throw_unless_interrupted() {
  if (request_to_stop_) std::rethrow_exception(request_to_stop_);
  handle_signals();
  if (is_cancelled_ || !was_told_to_stop_.exchange(false)) throw;
}

void Book::load(api::Options options, const std::function<api::Workbook(const api::Options&)>& open) {
  const Turn turn(*this);
  std::vector<std::unique_ptr<std::function<void()>>> attempts;  // a signal handler may still hold an earlier one
  std::atomic<const std::function<void()>*> cancel_attempt = nullptr;
  options.on_load = [&](std::function<void()> cancel) {
    cancel_attempt = attempts.emplace_back(std::make_unique<std::function<void()>>(std::move(cancel))).get();
    if (was_told_to_stop_) (*cancel_attempt)();
  };
  const auto cancel = [&] {
    was_told_to_stop_ = true;
    if (const auto* found = cancel_attempt.load()) (*found)();
  };
  workbook_ = interruptibly(cancel, [&] { return open(options); });
  functions_.clear();
}

// The copy's native functions still call the original, until they are replaced.
void Book::load_copy(Book& original) {
  const Turn turn(*this);
  std::vector<Function> functions;
  std::optional<api::Workbook> copy;
  {
    const Turn original_turn(original);
    api::Workbook& workbook = original.open_workbook();
    copy = original.interruptibly(original.cancel_workbook_, [&] { return workbook.copy(); });
    functions = original.functions_;
  }
  functions_ = std::move(functions);
  for (size_t index = 0; index < functions_.size(); ++index) copy->add_function(native(index));
  workbook_ = std::move(copy);
}

void Book::close() {
  const Turn turn(*this);
  workbook_.reset();
}

void Book::cancel() {
  if (!is_in_use_ || !workbook_) return;
  is_cancelled_ = true;
  cancel_workbook_();
}

void Book::stop_all() {
  for (Book* book : all_books()) book->cancel();
  const auto deadline = std::chrono::steady_clock::now() + kPatienceAtExit;
  for (const Book* book : all_books()) {
    while (book->is_calculating_ && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(milliseconds(1));
  }
}

template <class Result, class Argument>
Result Book::call_function(size_t index, std::span<const Argument> arguments) {
  const WithGil gil;
  try {
    nb::list values;
    for (const Argument& argument : arguments) values.append(from_argument(argument));
    const nb::object function = call(functions_[index].reference);
    ++running_functions;
    PyObject* const raw = or_park([&] { return PyObject_CallFunctionObjArgs(function.ptr(), values.ptr(), nullptr); });
    --running_functions;
    if (!raw) throw nb::python_error();
    if constexpr (std::is_same_v<Result, api::Table>) {
      return to_table(nb::steal(raw));
    } else {
      return to_value(nb::steal(raw));
    }
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_Exception)) {
      const std::string kind(text_of(nb::object(error.type().attr("__name__"))));
      throw api::Failure(functions_[index].native.name + ": " + kind + ": " + message_of(error.value()));
    }
    request_to_stop_ = std::current_exception();
    throw api::Cancelled("a Python function asked to stop");
  }
}

api::NativeFunction Book::native(size_t index) {
  api::NativeFunction function = functions_[index].native;
  if (functions_[index].takes_tables) {
    function.body = [this, index](std::span<const api::Table> tables) {
      return call_function<api::Table>(index, tables);
    };
  } else {
    function.body = [this, index](std::span<const api::Value> values) {
      return call_function<api::Value>(index, values);
    };
  }
  return function;
}

void Book::add_function(nb::handle function) {
  const nb::object name = function.attr("name");
  Function added{nb::weakref(function),
                 {std::string(text_of(name)),
                  texts_of(function.attr("parameters")),
                  {},
                  nb::cast<bool>(function.attr("volatile"))},
                 nb::cast<bool>(function.attr("takes_tables"))};
  const Turn turn(*this);
  api::Workbook& workbook = open_workbook();
  functions_.push_back(std::move(added));
  try {
    workbook.add_function(native(functions_.size() - 1));
  } catch (...) {
    functions_.pop_back();
    throw;
  }
}

}  // namespace sheaf::python
