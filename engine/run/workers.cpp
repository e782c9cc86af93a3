#include "engine/run/workers.h"

#include <chrono>

#include "engine/run/thread_pool.h"

namespace sheaf {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr double kLeastSharedNanoseconds = 100e3;
constexpr double kStartUpNanoseconds = 10e6;
constexpr int kPiecesPerThread = 16;
constexpr int64_t kLongJob = 16;

}  // namespace

int64_t clock_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Items are timed in batches that grow, until what is left looks worth sharing.
void run_job(Evaluator& evaluator, Job& job, std::atomic<float>& cost) {
  Workers* workers = job.count > 1 && cost.load(kRelaxed) >= 0 ? evaluator.workers() : nullptr;
  if (!workers) return job.run(0, job.count);
  float each = cost.load(kRelaxed);
  // A long job's first few items may build an index or a program, so only the last of them says what the rest will
  // cost.
  int untrusted = each == 0 && job.count >= kLongJob ? 4 : 0;
  int64_t batch = each == 0 ? 1 : std::max<int64_t>(1, int64_t(kLeastSharedNanoseconds / each));
  int64_t ordered_until = 0;  // after workers have given up
  for (int64_t item = 0; item < job.count && !evaluator.exhausted();) {
    const int64_t left = std::min(job.count - item, job.most_shared_at_once);
    const bool is_shared = untrusted == 0 && item >= ordered_until && left > 1 && each >= job.least_cost && each > 0 &&
                           workers->worth_sharing(double(each) * double(left));
    const int64_t count = is_shared       ? left
                          : untrusted > 0 ? 1
                                          : std::min({batch, job.most_timed_at_once, job.count - item});
    const int64_t start = clock_nanoseconds();
    if (!is_shared) {
      job.run(item, item + count);
      untrusted > 0 ? --untrusted : batch = std::min(4 * batch, job.most_timed_at_once);
    } else if (const Workers::Result result = workers->share(job, item, item + count);
               result == Workers::Result::never) {
      cost.store(-1, kRelaxed);
      return job.run(item + count, job.count);
    } else if (result == Workers::Result::given_up) {
      ordered_until = 2 * (item + count);
    }
    const float measured = float(clock_nanoseconds() - start) / float(count);
    each = is_shared ? std::min(each, 2 * measured) : measured;
    item += count;
  }
  cost.store(each, kRelaxed);
}

Workers::Workers(Evaluator& main) : main_(main) {}
Workers::~Workers() = default;

bool Workers::worth_sharing(double nanoseconds) {
  if (nanoseconds < kLeastSharedNanoseconds) return false;
  nanoseconds_seen_ += nanoseconds;
  if (nanoseconds_seen_ < kStartUpNanoseconds) return false;
  if (!pool_) pool_ = std::make_unique<ThreadPool>(main_.settings().threads);
  return pool_->size() > 1;
}

Workers::Result Workers::share(Job& job, int64_t begin, int64_t end) {
  while (int(evaluators_.size()) < pool_->size()) {
    evaluators_.push_back(std::make_unique<Evaluator>(main_.cells(), main_.conventions()));
  }
  const int64_t count = end - begin;
  const int64_t piece = std::max<int64_t>(1, count / (pool_->size() * kPiecesPerThread));
  std::vector<Evaluator::Outcome> results(count, {unevaluated()});
  std::atomic<int64_t> next{0};
  std::atomic<int64_t> elements{0};  // results wait until all are done, so they must not grow without bound
  std::atomic<Result> verdict{Result::done};
  pool_->run([&](int member) {
    Evaluator& worker = *evaluators_[member];
    worker.assist(main_, member);
    try {
      for (int64_t first = 0;
           !worker.exhausted() && elements <= kMaxArraySize && (first = next.fetch_add(piece)) < count;) {
        const std::span own = std::span(results).subspan(first, std::min(piece, count - first));
        job.run_apart(worker, begin + first, own);
        for (const Evaluator::Outcome& result : own) {
          if (result.value.is_array()) elements += result.value.array().size().count();
        }
      }
    } catch (const NeedsMainThread& need) {
      next = count;
      verdict = need.always ? Result::never : Result::given_up;
    } catch (...) {
      next = count;
      throw;
    }
  });
  for (const auto& worker : evaluators_) worker->report_to(main_);
  std::vector<std::pair<int64_t, int64_t>> left;
  for (int64_t i = 0; i < count && !main_.exhausted();) {
    const int64_t first = i;
    while (i < count && is_unevaluated(results[i].value)) ++i;
    if (i == first) {
      main_.counters().add(Counter::shared_items);
      job.keep(begin + first, std::move(results[i++]));
    } else if (job.is_ordered) {
      job.run(begin + first, begin + i);
    } else {
      left.emplace_back(begin + first, begin + i);
    }
  }
  for (const auto& [first, last] : left) job.run(first, last);
  return verdict;
}

}  // namespace sheaf
