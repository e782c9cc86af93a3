// The one thread that touches the session. Jobs are done in order, but one that yields is cancelled for any other, and
// starts again afterwards. So a long trace or calculation never keeps the grid waiting.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "engine/edit/supervisor.h"

namespace sheaf::web {

class Worker {
 public:
  struct Job {
    std::function<void()> work;        // throws Stopped if it is cancelled
    std::function<void()> on_dropped;  // in place of the rest of the work, on any thread
    // If not empty, the job yields, and a later one of this topic drops it.
    std::string_view topic;
    bool outdates = false;  // whether it drops all that yield, as their answers would be of no use
  };

  // `when_idle` is called several times a second, and yields like a job.
  Worker(std::shared_ptr<Supervisor> supervisor, std::function<void()> when_idle);
  ~Worker();

  void add(Job job);
  // Drops the job that is running, and all that yield.
  void stop();

 private:
  void run();
  void drop_yielding(std::string_view topic);

  std::shared_ptr<Supervisor> supervisor_;
  std::function<void()> when_idle_;
  std::mutex mutex_;  // for all below
  std::condition_variable wake_;
  std::deque<Job> urgent_;
  std::deque<Job> yielding_;
  std::string_view running_topic_;
  bool drops_running_ = false;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace sheaf::web
