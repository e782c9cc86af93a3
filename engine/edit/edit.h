// One edit in a session's history: all that it has replaced. Taking it back swaps that with what is there, so the same
// step undoes and redoes.
#pragma once

#include "engine/edit/draft.h"
#include "engine/edit/session.h"
#include "engine/edit/snapshot.h"

namespace sheaf {

struct Session::Edit {
  bool changes_source() const { return !log.empty() || draft || !files.empty(); }

  std::string sheet;
  uint64_t number = 0;  // equal for those that are undone together
  Draft::Log log;
  std::unique_ptr<Draft> draft;                 // if the whole text was replaced
  std::map<std::string, Sources::Bytes> files;  // that were read again

  uint64_t epoch = 0;  // in which the rest is of use
  std::vector<Snapshot> snapshots;
  bool reloads = false;
  std::unique_ptr<Document> document;  // if it reloads; only the latest few are kept
};

}  // namespace sheaf
