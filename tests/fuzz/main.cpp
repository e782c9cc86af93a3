// libFuzzer's entry points, and what the targets share. SHEAF_FUZZ_TARGET picks the target.
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <thread>

#include "engine/builtin/context.h"
#include "engine/formats/encoding.h"
#include "engine/value/array.h"
#include "engine/value/error.h"
#include "engine/value/locale/conventions.h"
#include "tests/fuzz/targets.h"

namespace sheaf::fuzz {
namespace {

struct Target {
  std::string_view name;
  void (*run)(std::string_view bytes);
  bool takes_text;  // and so may count on UTF-8
  std::string (*mutate)(std::string_view bytes, Random& random) = nullptr;
};

constexpr Target kTargets[] = {
    {"formula", formula, true}, {"pattern", pattern, true},
    {"input", input, true},     {"sheet", sheet_file, false},
    {"csv", csv_file, false},   {"xlsx", xlsx_file, false, mutate_xlsx},
    {"query", query, true},     {"evaluation", evaluation, true, mutate_formula},
};

const Target& chosen_target() {
  const char* name = std::getenv("SHEAF_FUZZ_TARGET");
  for (const Target& target : kTargets)
    if (name != nullptr && target.name == name) return target;
  fmt::print(stderr, "SHEAF_FUZZ_TARGET must name a target\n");
  std::exit(2);
}

// A formula may rightly run for ever, so it is stopped. One that ignores the stop meets libFuzzer's timeout.
class Timer {
 public:
  static Timer& instance() {
    static Timer& timer = *new Timer;  // never freed, as its thread outlives main
    return timer;
  }

  void restart() {
    ticks_ = 0;
    control->stop = false;
  }

  const std::shared_ptr<Control> control = std::make_shared<Control>();

 private:
  static constexpr int kTickMicroseconds = 20'000;
  static constexpr int kTicksForInput = 5;

  Timer() {
    std::thread([this] {
      for (;; usleep(kTickMicroseconds))
        if (++ticks_ > kTicksForInput) control->stop = true;
    }).detach();
  }

  std::atomic<int> ticks_{0};
};

}  // namespace

void require(bool holds, std::string_view promise, std::string_view detail) {
  if (holds) return;
  fmt::print(stderr, "BROKEN: {}\n{}\n", promise, detail);
  std::abort();
}

void require_sound(const Value& value) {
  constexpr size_t kElementsChecked = 1000;
  require(!value.is_range() && !value.is_lambda(), "a result is no range or lambda");
  if (value.is_number()) require(std::isfinite(value.number()), "numbers are finite");
  if (value.is_text()) require(is_utf8(value.text()), "text is UTF-8", value.text());
  if (value.is_error()) require(is_utf8(value.error().message()), "messages are UTF-8", value.error().message());
  for (size_t i = 0; value.is_array() && i < std::min(value.array().count(), kElementsChecked); ++i) {
    require(!value.array().at(i).is_array(), "arrays do not nest");
    require_sound(value.array().at(i));
  }
}

bool same_but_for_format(const Value& a, const Value& b) {
  return a.is_number() && b.is_number() ? a.number() == b.number() : identical(a, b);
}

CalculationOptions bounded_options() {
  return {.threads = 1, .now = 46'000.5, .seed = 1, .max_cells = 20'000, .control = Timer::instance().control};
}

std::span<const Conventions> sample_conventions() {
  static const std::vector<Conventions> all = [] {
    std::vector<Conventions> made;
    for (const char* name : {"en-US", "de-DE", "fr-FR", "en-IN", "ja-JP"}) made.emplace_back().set_locale(name);
    return made;
  }();
  return all;
}

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

std::string mutate_bytes(std::string_view bytes, size_t max_size) {
  std::string changed(bytes);
  changed.resize(max_size);
  changed.resize(LLVMFuzzerMutate(changed.data(), bytes.size(), max_size));
  return changed;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  static const Target& target = chosen_target();
  Random random(seed);
  const std::string changed = target.mutate ? target.mutate({data, size}, random) : "";
  if (changed.empty() || changed.size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
  return changed.copy(data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  constexpr int kLeaveOutOfCorpus = -1;
  static const Target& target = chosen_target();
  if (target.takes_text && !is_utf8({data, size})) return kLeaveOutOfCorpus;
  Timer::instance().restart();
  try {
    target.run({data, size});
  } catch (const Interrupted&) {
    return kLeaveOutOfCorpus;
  }
  return 0;
}

}  // namespace sheaf::fuzz
