// The locale shows wherever a number or a date becomes text, or text becomes one.
#include <algorithm>

#include "engine/builtin/builtin.h"
#include "engine/compile/binder.h"
#include "engine/formats/xlsx/witness/witness.h"
#include "engine/value/locale/conventions.h"
#include "engine/value/unicode.h"

namespace sheaf::xlsx {
namespace {

constexpr size_t kSamplesAtOnce = 12;
constexpr size_t kMostCausesSeen = 5'000;
constexpr int kMostAttempts = 4;

// Of those that fit equally well the first is taken, so the more usual ones lead.
constexpr std::string_view kLocales[] = {
    "en-GB", "de-DE",  "fr-FR", "es-ES", "pt-BR", "it-IT", "ru-RU", "nl-NL", "pl-PL", "uk-UA", "en-CA",
    "en-AU", "en-IN",  "ja-JP", "es-MX", "tr-TR", "id-ID", "vi-VN", "ko-KR", "zh-CN", "zh-TW", "zh-HK",
    "th-TH", "sv-SE",  "da-DK", "nb-NO", "fi-FI", "cs-CZ", "sk-SK", "hu-HU", "ro-RO", "bg-BG", "el-GR",
    "he-IL", "pt-PT",  "fr-CA", "de-CH", "de-AT", "en-IE", "hr-HR", "sl-SI", "sr-RS", "lt-LT", "lv-LV",
    "et-EE", "ca-ES",  "es-AR", "es-CO", "es-CL", "es-VE", "es-EC", "es-UY", "es-PY", "es-BO", "hi-IN",
    "bn-IN", "fil-PH", "ar-EG", "az-AZ", "be-BY", "kk-KZ", "ka-GE", "hy-AM", "mn-MN"};

struct Sample {
  Cell cell;
  FormulaPtr formula;
};

// Arithmetic on numbers is the same everywhere.
bool involves_text(Workbook& workbook, const Difference& cause, const Formula& formula) {
  if (!cause.calculated.is_number() || !cause.saved.is_number() ||
      std::ranges::any_of(formula.literals, &Value::is_text))
    return true;
  const BoundFormula bound(workbook.scope(), formula, cause.anchor.sheet);
  const auto works_on_text = [&](const SyntaxNode& node) {
    const Meaning& meaning = bound.meaning(node);
    if (!meaning.builtin) return meaning.function || node.op == Operator::concat;
    return std::ranges::count(meaning.builtin->parameters, Type::text, &Parameter::ready) > 0;
  };
  const auto holds_text = [&](const Range& read) {
    return workbook.value(read.corner()).is_text() || workbook.value(read.at(int{read.rows() > 1}, 0)).is_text();
  };
  return std::ranges::any_of(formula.nodes, works_on_text) ||
         std::ranges::any_of(workbook.precedents(cause.anchor), holds_text);
}

// One cause of each formula comes before a second of any.
void add_samples(Workbook& workbook, const std::vector<Difference>& differences, std::vector<Sample>& samples) {
  const size_t wanted = samples.size() + kSamplesAtOnce;
  for (const bool takes_repeats : {false, true}) {
    size_t seen = 0;
    for (const Difference& difference : differences) {
      const FormulaPtr formula = difference.is_cause ? workbook.formula(difference.anchor) : nullptr;
      if (!formula) continue;
      if (samples.size() == wanted || ++seen > kMostCausesSeen) break;
      const auto is_same = [&](const Sample& sample) {
        return sample.cell == difference.anchor || (!takes_repeats && sample.formula == formula);
      };
      if (std::ranges::none_of(samples, is_same) && involves_text(workbook, difference, *formula))
        samples.push_back({difference.anchor, formula});
    }
  }
}

// A copy with results in the place of formulas, so that a change of locale leaves nothing to calculate.
Workbook frozen_copy(Search& search) {
  Workbook& workbook = search.workbook;
  Workbook copy(workbook);
  for (int sheet = 0; sheet < workbook.sheet_count(); ++sheet) {
    for (const FormulaRun& run : workbook.formula_runs(sheet)) copy.fill(run.cells, {});
    workbook.for_each_value(sheet, [&](Cell cell, const Value& value) {
      if (workbook.input(cell).is_blank()) copy.set_value(cell, value);
    });
  }
  for (const Difference& difference : search.differences()) copy.set_value(difference.cell, difference.saved);
  return copy;
}

// The number formats that a locale offers by default have its currency and its order of dates.
int hints_for(const Locale& locale, const std::set<std::string>& patterns) {
  const auto has = [&](std::string_view part) {
    return std::ranges::any_of(patterns,
                               [&](const std::string& pattern) { return pattern.find(part) != std::string::npos; });
  };
  return int{locale.currency != "$" && has(fold_case(locale.currency))} + int{has(locale.date_pattern)};
}

}  // namespace

void recover_locale(Search& search) {
  Workbook& workbook = search.workbook;
  if (search.book.loading.document.locale_is_stated || search.book.is_from_sheaf) return;
  std::vector<Sample> samples;
  add_samples(workbook, search.differences(), samples);
  if (samples.empty() || !search.is_new("locale " + workbook.address(Range::of(samples[0].cell)))) return;

  std::set<std::string> patterns;
  for (const Format format : search.book.formats)
    if (format.index() >= Format::kFirstCustomIndex)
      patterns.insert(fold_case(workbook.conventions().pattern_text(format)));
  Workbook frozen = frozen_copy(search);
  const auto score_in = [&](std::string_view name) {
    if (!frozen.set_locale(name)) return std::pair<ptrdiff_t, int>();
    const auto is_right = [&](const Sample& sample) { return search.reproduces(frozen, sample.formula, sample.cell); };
    return std::pair(std::ranges::count_if(samples, is_right), hints_for(frozen.conventions().locale(), patterns));
  };
  std::set<std::string_view> attempted;
  for (int attempt = 0; attempt < kMostAttempts && search.may_go_on(); ++attempt) {
    const std::string present = workbook.conventions().locale().name;
    std::string_view best;
    std::pair best_score(score_in(present).first, INT32_MAX);
    for (const std::string_view name : kLocales) {
      if (attempted.contains(name) || name == present) continue;
      if (const auto score = score_in(name); score > best_score) std::tie(best, best_score) = std::pair(name, score);
      if (best_score.first == std::ssize(samples) && best_score.second >= (patterns.empty() ? 0 : 2)) break;
    }
    if (best.empty()) return;
    attempted.insert(best);
    search.attempt([&] { workbook.set_locale(best); }, [&] { workbook.set_locale(present); });
    // What differs under that locale tells it from its neighbours.
    add_samples(workbook, search.last_attempt(), samples);
  }
}

}  // namespace sheaf::xlsx
