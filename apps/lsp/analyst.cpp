#include "apps/lsp/analyst.h"

#include <fmt/format.h>

#include <utility>

#include "engine/formats/sheet/formula_cache.h"
#include "engine/tools/source/check.h"
#include "engine/value/platform.h"
#include "functions/catalog.h"

namespace sheaf::lsp {
namespace {

using Stage = Analysis::Stage;

// Results, with all that they point into.
struct Calculated {
  TextPtr text;
  Session session;
  std::optional<SourceResults> results;
};

// What the work on one version of a file leaves to that on the next.
struct Kept {
  std::shared_ptr<FormulaCache> formulas = std::make_shared<FormulaCache>();
  // Freeing a large workbook takes as long as checking one, so it waits until the new findings are out.
  std::shared_ptr<Calculated> outdated;
};

class Work {
 public:
  Work(const Analyst::Job& job, std::shared_ptr<Supervisor> supervisor, Kept& kept)
      : job_(job), supervisor_(std::move(supervisor)), kept_(kept), analysis_{.text = job.text} {}

  void run() {
    try {
      supervisor_->run([&] { load_and_check(); }, {.bytes = job_.limits.bytes});
      calculate();
    } catch (const FileError& error) {
      for (const Diagnostic& fault : error.faults()) analysis_.findings.push_back(as_finding(fault));
    } catch (const Stopped& stopped) {
      if (stopped.cause == StopCause::cancelled) return;
      note(fmt::format("{}, so no values are shown", excess(stopped)));
    } catch (const std::exception& error) {
      note(fmt::format("no values are shown: {}", error.what()));
    }
    report(Stage::finished);
  }

 private:
  void report(Stage stage) {
    analysis_.stage = stage;
    job_.report(analysis_);
  }

  void note(std::string message) {
    const Rule& rule = rules::kNotCalculated;
    analysis_.findings.push_back({{{job_.text->source.path}, std::move(message)}, 0, 0, rule.severity, rule.code});
  }

  std::string excess(const Stopped& stopped) const {
    if (stopped.cause == StopCause::memory) return "the workbook needs too much memory";
    return fmt::format("calculating takes more than {} s", *job_.limits.seconds);
  }

  void load_and_check() {
    const Text& text = *job_.text;
    SessionOptions options{job_.options, supervisor_};
    options.load.recovers = true;
    options.load.calculation.keeps_trees = true;
    options.load.formula_cache = kept_.formulas;
    calculated_ =
        std::make_shared<Calculated>(job_.text, Session(text.content, text.source.path, standard_functions(), options));
    const Document& document = calculated_->session.document();
    analysis_.findings = check(document, text.source);
    report(Stage::checked);
    kept_.outdated = calculated_;
    kept_.formulas->sweep();
    analysis_.definitions = std::make_shared<Workbook>(definitions_of(document.workbook));
    analysis_.files = document.files;
    report(Stage::defined);
  }

  // Sheets' limit on steps ends a runaway formula with an error, so a second try under it gives all other values.
  void calculate() {
    const auto attempt = [&] { calculated_->results.emplace(calculated_->session.document(), job_.text->source); };
    try {
      supervisor_->run(attempt, job_.limits);
    } catch (const Stopped& stopped) {
      if (stopped.cause != StopCause::time) throw;
      Workbook& workbook = calculated_->session.workbook();
      CalculationOptions options = workbook.options();
      options.sheets_limits = true;
      workbook.set_options(options);
      supervisor_->run(attempt, job_.limits);
      note(fmt::format("{}, so values and expectations are shown under Google Sheets' limits on steps",
                       excess(stopped)));
    }
    const std::vector<Finding>& failed = calculated_->results->failed_expectations();
    analysis_.findings.insert(analysis_.findings.end(), failed.begin(), failed.end());
    analysis_.results = {calculated_, &*calculated_->results};
  }

  const Analyst::Job& job_;
  std::shared_ptr<Supervisor> supervisor_;
  Kept& kept_;
  Analysis analysis_;
  std::shared_ptr<Calculated> calculated_;
};

}  // namespace

Analyst::~Analyst() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
    if (supervisor_) supervisor_->cancel();
  }
  wake_.notify_one();
  thread_.join();
}

void Analyst::start(Job job) {
  const std::lock_guard lock(mutex_);
  next_ = std::move(job);
  if (supervisor_) supervisor_->cancel();
  wake_.notify_one();
}

void Analyst::work() {
  Kept kept;
  for (std::unique_lock lock(mutex_);; lock.lock()) {
    wake_.wait(lock, [&] { return next_ || is_closing_; });
    if (is_closing_) return;
    const Job job = *std::exchange(next_, std::nullopt);
    const auto supervisor = supervisor_ = std::make_shared<Supervisor>();
    lock.unlock();
    Work(job, supervisor, kept).run();
    // A workbook that ran away would leave no room for the version that mends it.
    if (job.limits.bytes && resident_bytes() > *job.limits.bytes / 2) kept.outdated.reset();
  }
}

}  // namespace sheaf::lsp
