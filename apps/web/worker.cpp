#include "apps/web/worker.h"

namespace sheaf::web {
namespace {

constexpr std::chrono::milliseconds kIdlePause{100};
constexpr std::string_view kIdleTopic = "idle";

}  // namespace

Worker::Worker(std::shared_ptr<Supervisor> supervisor, std::function<void()> when_idle)
    : supervisor_(std::move(supervisor)), when_idle_(std::move(when_idle)), thread_([this] { run(); }) {}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
    supervisor_->cancel();
  }
  wake_.notify_one();
  thread_.join();
  supervisor_->resume();
}

void Worker::add(Job job) {
  const std::lock_guard lock(mutex_);
  if (!running_topic_.empty()) supervisor_->cancel();
  drops_running_ |= job.outdates || running_topic_ == job.topic;
  if (job.outdates || !job.topic.empty()) drop_yielding(job.topic);
  (job.topic.empty() ? urgent_ : yielding_).push_back(std::move(job));
  wake_.notify_one();
}

void Worker::stop() {
  const std::lock_guard lock(mutex_);
  supervisor_->cancel();
  drops_running_ = true;
  drop_yielding("");
}

// With no topic, all of them.
void Worker::drop_yielding(std::string_view topic) {
  std::erase_if(yielding_, [&](const Job& job) {
    const bool is_dropped = topic.empty() || job.topic == topic;
    if (is_dropped) job.on_dropped();
    return is_dropped;
  });
}

void Worker::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait_for(lock, kIdlePause, [&] { return is_closing_ || !urgent_.empty() || !yielding_.empty(); });
    if (is_closing_) return;
    Job job{when_idle_, [] {}, kIdleTopic};
    if (std::deque<Job>& queue = urgent_.empty() ? yielding_ : urgent_; !queue.empty()) {
      job = std::move(queue.front());
      queue.pop_front();
    }
    running_topic_ = job.topic;
    drops_running_ = job.topic.empty() || job.topic == kIdleTopic;
    supervisor_->resume();
    lock.unlock();
    try {
      job.work();
      lock.lock();
    } catch (const Stopped&) {
      lock.lock();
      drops_running_ ? job.on_dropped() : yielding_.push_back(std::move(job));
    } catch (const std::exception&) {
      // As when memory has run out. To end the process would lose the unsaved work.
      lock.lock();
      job.on_dropped();
    }
    running_topic_ = {};
  }
}

}  // namespace sheaf::web
