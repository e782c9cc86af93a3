#include "engine/run/typed/versions.h"

#include "engine/run/evaluator.h"
#include "engine/run/typed/blocks.h"
#include "engine/run/typed/native.h"

namespace sheaf {

Code::~Code() { delete versions.load(std::memory_order_acquire); }

namespace typed {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr int kMostBuilds = 20;
constexpr int kMostFutileBuilds = 2;  // with no site to blame, they can only look at other samples
constexpr int64_t kStepsRemembered = 4096;
constexpr int64_t kStepsForEachFailure = 16;

}  // namespace

TypedProgram::TypedProgram() = default;
TypedProgram::~TypedProgram() = default;

void Version::record(int64_t steps, int64_t failures, int64_t tolerated) {
  const int64_t all_steps = steps_.load(kRelaxed) + steps;
  if (failures == 0) {
    if (all_steps - steps < kStepsRemembered) steps_.store(all_steps, kRelaxed);
    return;
  }
  const int64_t all_failures = failures_.load(kRelaxed) + failures;
  steps_.store(all_steps, kRelaxed);
  failures_.store(all_failures, kRelaxed);
  if (tolerated == 0 || (all_failures > tolerated && all_failures * kStepsForEachFailure > all_steps)) {
    fails_often_.store(true, kRelaxed);
  }
}

// Nobody waits for a turn: another thread, or a recursion into the same code, goes on with the tree meanwhile.
class Versions::Turn {
 public:
  explicit Turn(Versions& versions)
      : is_busy_(versions.is_busy_), is_mine_(!is_busy_.exchange(true, std::memory_order_acquire)) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (is_mine_) is_busy_.store(false, std::memory_order_release);
  }
  explicit operator bool() const { return is_mine_; }

 private:
  std::atomic<bool>& is_busy_;
  bool is_mine_;
};

Versions& Versions::of(const Code& code) {
  Versions* versions = code.versions.load(std::memory_order_acquire);
  if (versions) return *versions;
  auto made = std::make_unique<Versions>();
  return code.versions.compare_exchange_strong(versions, made.get(), std::memory_order_acq_rel) ? *made.release()
                                                                                                : *versions;
}

bool Versions::add(uint64_t signature) {
  const Turn turn(*this);
  const int index = size();
  if (!turn || index == kMost) return false;
  versions_[index] = std::make_unique<Version>(signature);
  latest.store(index, kRelaxed);
  size_.store(index + 1, std::memory_order_release);
  return true;
}

bool Versions::specialize(Version& version, Evaluator& evaluator, const Loop& loop, int64_t step) {
  const Turn turn(*this);
  if (!turn) return false;
  const bool has_culprit =
      version.fails_often_.load(kRelaxed) && version.feedback_.blame(version.failures_.load(kRelaxed));
  const bool is_worthwhile =
      has_culprit || version.has_learnt_.load(kRelaxed) || version.futile_builds_++ < kMostFutileBuilds;
  if (is_worthwhile && version.builds_ < kMostBuilds) {
    std::unique_ptr<TypedProgram> program =
        loop.code.specializer({evaluator, loop, step, version.feedback_, version.builds_ + 1 < kMostBuilds});
    ++version.builds_;
    evaluator.counters().add(Counter::specializations);
    if (program) {
      plan_blocks(*program);
      if (!program->runs_in_blocks && NativeCode::is_available()) program->native = NativeCode::compile(*program);
    }
    const bool can_run = program && (program->runs_in_blocks || program->native);
    version.program_.store(can_run ? version.programs_.emplace_back(std::move(program)).get() : nullptr,
                           std::memory_order_release);
  }
  version.steps_.store(0, kRelaxed);
  version.failures_.store(0, kRelaxed);
  version.has_learnt_.store(false, kRelaxed);
  version.fails_often_.store(false, kRelaxed);
  return true;
}

}  // namespace typed
}  // namespace sheaf
