#include "analysis/solve/matcher.h"

namespace clew {

Value Matcher::step(std::string_view text, Value byte, Value is_written, Value is_echo,
                    const std::function<Value(Value)>& simplify) {
  if (is_idle() && byte.is_concrete() && !byte.is(static_cast<uint8_t>(text[0]))) return Value::truth(false);
  std::vector<Partial> next;
  const auto offer = [&](size_t length, Value condition) {
    if (condition.is(0)) return;
    if (!next.empty() && next.back().length == length)
      next.back().condition = next.back().condition | condition;
    else
      next.push_back({length, condition});
  };
  const auto advance = [&](size_t length, Value condition) {
    const Value counts = length <= text.size() / 2 ? ~is_echo : Value::truth(true);
    const Value matches =
        counts.is(0) ? counts : simplify(counts & eq(byte, static_cast<uint8_t>(text[length])));
    if (!matches.is(0)) offer(length + 1, condition & matches & is_written);
  };
  advance(0, Value::truth(true));
  for (const auto& [length, condition] : partial_) {
    offer(length, condition & ~is_written);
    advance(length, condition);
  }
  Value complete = Value::truth(false);
  if (!next.empty() && next.back().length == text.size()) {
    complete = next.back().condition;
    next.pop_back();
  }
  partial_ = std::move(next);
  return complete;
}

} // namespace clew
