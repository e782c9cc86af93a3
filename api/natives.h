// The host's functions as built-ins: each is a Builtin filled at run time, whose `state` leads back to its body.
#pragma once

#include <sheaf/sheaf.h>

#include <deque>
#include <mutex>

#include "engine/builtin/builtin.h"
#include "engine/builtin/registry.h"

namespace sheaf::api {

class Natives {
 public:
  // Throws Failure for a name that formulas cannot call.
  explicit Natives(const std::vector<NativeFunction>& functions);
  Natives(const Natives&) = delete;

  // With the standard built-ins, which they replace.
  const BuiltinRegistry& table() const { return table_; }

 private:
  struct Native {
    NativeFunction function;
    std::string usage;
    std::vector<Parameter> parameters;
    std::mutex* mutex;
  };

  static sheaf::Value call(Arguments& arguments);

  std::mutex mutex_;
  std::deque<Native> natives_;
  std::vector<Builtin> builtins_;
  BuiltinRegistry table_;
};

}  // namespace sheaf::api
