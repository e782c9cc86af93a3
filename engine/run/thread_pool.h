// The one door to oneTBB: runs a function on several threads at once.
#pragma once

#include <functional>
#include <memory>

namespace sheaf {

class ThreadPool {
 public:
  explicit ThreadPool(int wanted);  // 0 is one thread for each core, which is also the most
  ~ThreadPool();

  int size() const { return size_; }
  // Calls work(member) for each member, this thread's included, and then throws the first exception of any.
  // A call may start only after another has ended, so none may wait for one that has not begun.
  void run(const std::function<void(int)>& work);

 private:
  struct Arena;

  int size_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace sheaf
