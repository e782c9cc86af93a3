#include "engine/run/select/question.h"

#include <algorithm>
#include <unordered_map>

#include "engine/builtin/index_demand.h"
#include "engine/run/select/deferred.h"
#include "engine/value/error.h"

namespace sheaf {

// To the questions about some tables. They take no more room than a few columns of those do.
struct Question::Answers {
  std::unordered_map<std::string, Value> by_text;
  int64_t size = 0;       // in cells
  IndexDemand<4> demand;  // as the ranges of a fill may be others in each row
};

void Question::add(const Table& table) {
  const Value& value = table.source();
  const DeferredCall* call = deferred_call(value);
  if (table.is_single_value()) {
    add_bits(value.tag());
    if (value.is_number() || value.is_boolean()) add_bits(std::bit_cast<uint64_t>(value.number()));
    if (value.is_error()) add_bits(uint64_t(value.error().kind));
    if (value.is_text()) {
      add_bits(value.text().size() << 1 | uint64_t{value.shared_text().is_sparkline()});
      text_ += value.text();
    }
  } else if (call && table.size() == value.array().size()) {
    add_bits(uintptr_t(&call->builtin));
    for (const Value& operand : call->operands()) add(operand);
    text_ += ')';
  } else {
    add_bits(uint64_t(Type::range));
    tables_.push_back(table);
  }
}

const Value* Question::look_up() {
  answers_ = context_.cached<Answers>({tables_.data(), tables_.size()});
  const auto found = answers_->by_text.find(text_);
  if (found == answers_->by_text.end()) return nullptr;
  context_.counters().add(Counter::memo_hits);
  if (found->second.is_array()) found->second.array().mark_remembered();
  return &found->second;
}

Value Question::keep(Value answer) {
  constexpr int64_t kColumnsOfRoom = 4;
  constexpr int64_t kCellsPerAnswer = 8;
  if (!answers_->demand.is_due()) return answer;
  int64_t cells = 0;
  for (const Table& table : tables_) cells += table.filled_size().count();
  if (answers_->size > kColumnsOfRoom * cells) return answer;
  const size_t bytes = text_.size() + (answer.is_text() ? answer.text().size() : 0);
  answers_->size += kCellsPerAnswer + int64_t(bytes / sizeof(Value) + (answer.is_array() ? answer.array().count() : 0));
  answers_->by_text.emplace(std::move(text_), answer);
  return answer;
}

}  // namespace sheaf
