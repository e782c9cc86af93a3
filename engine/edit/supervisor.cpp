#include "engine/edit/supervisor.h"

#include <algorithm>

#include "engine/value/platform.h"

namespace sheaf {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kTick = 0.1;
constexpr double kMemoryTick = 0.005;
constexpr uint64_t kLeeway = 1 << 20;

bool holds_over(uint64_t bytes) {
  if (resident_bytes() <= bytes) return false;
  release_free_memory();  // what earlier work has freed must not count
  return resident_bytes() > bytes;
}

}  // namespace

Supervisor::~Supervisor() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Supervisor::cancel() noexcept {
  is_cancelled_ = true;
  control_->stop = true;
}

void Supervisor::resume() noexcept {
  is_cancelled_ = false;
  control_->stop = false;
}

void Supervisor::begin(const WorkLimits& limits) {
  if (is_running_.exchange(true, std::memory_order_acquire)) throw Busy();
  passed_.store(StopCause::cancelled, std::memory_order_relaxed);
  if (is_cancelled_) control_->stop = true;
  if (!limits.seconds && !limits.bytes && !limits.on_tick) return;

  const std::lock_guard lock(mutex_);
  try {
    if (!thread_.joinable()) thread_ = std::thread([this] { keep_watch(); });
  } catch (...) {
    is_running_ = false;
    throw;
  }
  limits_ = &limits;
  start_ = Clock::now();
  ++works_begun_;
  if (std::exchange(is_asleep_, false)) wake_.notify_one();
}

void Supervisor::end() {
  if (limits_) {
    const std::lock_guard lock(mutex_);
    limits_ = nullptr;
    // A limit that was passed just as the work ended must not stop the next.
    if (passed_ != StopCause::cancelled) control_->stop = false;
  }
  is_running_.store(false, std::memory_order_release);
}

Stopped Supervisor::take_stop() {
  control_->stop = false;
  return {{}, is_cancelled_.exchange(false) ? StopCause::cancelled : passed_.load()};
}

void Supervisor::stop_for(StopCause limit) {
  if (passed_ != StopCause::cancelled) return;
  passed_ = limit;
  control_->stop = true;
}

void Supervisor::keep_watch() {
  std::unique_lock lock(mutex_);
  uint64_t watched = 0;
  uint64_t allowed = 0;
  double next_tick = 0;
  while (!is_closing_) {
    if (!limits_) {
      is_asleep_ = true;
      wake_.wait(lock, [&] { return is_closing_ || !is_asleep_; });
      continue;
    }
    const auto& [seconds, bytes, on_tick] = *limits_;
    if (std::exchange(watched, works_begun_) != works_begun_) {
      // Work is stopped only while it takes more, so a host that is over the limit can still look and make room.
      if (bytes) allowed = std::max(*bytes, resident_bytes() + kLeeway);
      next_tick = kTick;
    }
    const double elapsed = Seconds(Clock::now() - start_).count();
    if (seconds && elapsed >= *seconds) stop_for(StopCause::time);
    if (bytes && passed_ == StopCause::cancelled && holds_over(allowed)) stop_for(StopCause::memory);
    if (on_tick && elapsed >= next_tick) {
      on_tick(elapsed);
      next_tick = elapsed + kTick;
    }
    const double pause = std::min(bytes ? kMemoryTick : kTick, seconds && elapsed < *seconds ? *seconds - elapsed : 1);
    wake_.wait_for(lock, Seconds(pause), [&] { return is_closing_; });
  }
}

}  // namespace sheaf
