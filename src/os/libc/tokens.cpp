// strtok_r and strsep, which glibc's strtok leads to. The end of the last token stays symbolic.
#include "os/libc/tokens.h"

namespace clew::libc {
namespace {

/// Whether the symbolic `place` holds a NUL, as it does after the last token.
bool is_at_end(const Call& call, Value place) {
  constexpr size_t most_places = 256;
  const auto places = call.machine.solver().candidates(call.machine.state().path, place, most_places);
  Value has_nul = Value::truth(false);
  for (const uint64_t address : places.value_or(std::vector<uint64_t>()))
    if (call.machine.memory().accessible(address, 1, Read) != 0)
      has_nul = has_nul | (eq(place, address) & call.is_nul(call.machine.memory().read(address, 1)));
  return call.machine.prefer(has_nul);
}

template <bool SkipsEmpty>
Result next_of_caller(Call& call) {
  const uint64_t place = call.pointer(SkipsEmpty ? 2 : 0);
  const Value from = SkipsEmpty && call.pointer(0) != 0
                         ? call.argument(0)
                         : call.machine.load(call.word(place), call.word_bytes());
  if (!SkipsEmpty && call.machine.branch(eq(from, 0))) return call.word(0);
  const std::optional<Token> token = cut_token(call, from, SkipsEmpty);
  if (token) call.machine.store(call.word(place), token->is_last && !SkipsEmpty ? call.word(0) : token->next);
  return token ? Result(token->start) : declined;
}

constexpr Summary summaries[] = {{"strtok_r", next_of_caller<true>}, {"strsep", next_of_caller<false>}};

} // namespace

std::optional<Token> cut_token(const Call& call, Value from, bool skips_empty) {
  Machine& machine = call.machine;
  from = machine.simplify(from);
  if (skips_empty && from.is_symbolic() && is_at_end(call, from)) return Token{call.word(0), from, true};
  const uint64_t address = machine.concretize(from);
  if (call.can_leave(address)) return std::nullopt;
  const auto members =
      call.has_library() ? call.concrete_string(call.pointer(1)) : call.fixed_string(call.pointer(1));
  if (!members) return std::nullopt;
  const ByteSet delimiters(*members);
  const auto text = call.string_until(address, delimiters, skips_empty ? delimiters : ByteSet());
  if (!text) return std::nullopt;
  size_t start = 0;
  while (skips_empty && !machine.prefer(~call.is_in((*text)[start], delimiters))) ++start;
  if (skips_empty && machine.branch(call.is_nul((*text)[start])))
    return Token{call.word(0), call.word(address + start), true};

  const std::span rest = std::span(*text).subspan(start);
  const Value end = call.first_index(rest.size(), [&](size_t i) {
    return call.is_in(rest[i], delimiters | ByteSet::only(0));
  }) + (address + start);
  if (machine.branch(~call.finds(rest, delimiters))) return Token{call.word(address + start), end, true};
  const uint64_t cut = machine.concretize(end);
  machine.store(call.word(cut), Value(0, 8));
  return Token{call.word(address + start), call.word(cut + 1), false};
}

std::span<const Summary> token_summaries() { return summaries; }

} // namespace clew::libc
