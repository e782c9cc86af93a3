#include "engine/run/workers.h"

#include <chrono>

#include "engine/run/evaluator.h"
#include "engine/run/thread_pool.h"

namespace sheaf {
namespace {

constexpr double kLeastSharedNanoseconds = 100e3;
constexpr double kStartUpNanoseconds = 10e6;
constexpr int kPiecesPerThread = 16;

}  // namespace

int64_t clock_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void HeldResults::add(const Value& result) {
  if (result.is_array() && elements_.fetch_add(result.array().size().count()) > kMaxArraySize) throw NeedsMainThread{};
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

Workers::Result Workers::run(int64_t count, const std::function<void(Evaluator&, int64_t, int64_t)>& work) {
  while (int(evaluators_.size()) < pool_->size()) {
    evaluators_.push_back(std::make_unique<Evaluator>(main_.cells(), main_.conventions()));
  }
  const int64_t piece = std::max<int64_t>(1, count / (pool_->size() * kPiecesPerThread));
  std::atomic<int64_t> next{0};
  try {
    pool_->run([&](int member) {
      Evaluator& evaluator = *evaluators_[member];
      evaluator.assist(main_);
      try {
        for (int64_t begin = 0; !evaluator.exhausted() && (begin = next.fetch_add(piece)) < count;) {
          work(evaluator, begin, std::min(count, begin + piece));
        }
      } catch (...) {
        next = count;
        throw;
      }
    });
  } catch (const NeedsMainThread& need) {
    return need.always ? Result::never : Result::not_now;
  }
  for (const auto& evaluator : evaluators_) evaluator->report_to(main_);
  return Result::done;
}

}  // namespace sheaf
