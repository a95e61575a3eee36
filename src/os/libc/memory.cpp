// Copying, filling and allocating where the length is symbolic. Real code moves symbolic bytes well enough.
#include "os/libc/call.h"

namespace clew::libc {
namespace {

template <bool ReturnsEnd>
Result copy_memory(Call& call) {
  const Value count = call.size_argument(2);
  if (count.is_concrete()) return declined;
  const uint64_t to = call.pointer(0), from = call.pointer(1);
  const std::optional<size_t> most = short_enough(call, count);
  const auto bytes = most ? call.bytes(from, *most, std::nullopt) : std::nullopt;
  if (!bytes) return declined;
  store_prefix(call.machine, to, *bytes, count);
  return ReturnsEnd ? count + to : call.word(to);
}

Result fill_memory(Call& call) {
  const Value count = call.size_argument(2);
  if (count.is_concrete()) return declined;
  const uint64_t to = call.pointer(0);
  const std::optional<size_t> most = short_enough(call, count);
  if (!most) return declined;
  store_prefix(call.machine, to, std::vector(*most, resize(call.argument(1), 8)), count);
  return call.word(to);
}

enum Copy : uint8_t { plain = 0, bounded = 1, appends = 2, returns_end = 4 };

template <unsigned How>
Result copy_string(Call& call) {
  const uint64_t to = call.pointer(0), from = call.pointer(1),
                 limit = How & bounded ? call.pointer(2) : ~uint64_t{0};
  if (call.can_leave(from, limit) && !(How & appends && call.has_terms(to))) return declined;
  const auto old = How & appends ? call.string(to) : std::vector<Value>();
  auto text = call.string(from, limit);
  constexpr bool pads = (How & bounded) != 0 && (How & appends) == 0;
  if (!old || !text || (pads && limit > call.longest)) return declined;
  const uint64_t start = to + call.machine.concretize(call.length_of(*old));
  const Value length = call.length_of(*text);
  if (pads) {
    text->resize(limit, Value(0, 8));
    for (size_t i = 0; i < limit; ++i) (*text)[i] = ite(ult(call.word(i), length), (*text)[i], Value(0, 8));
    store_prefix(call.machine, start, *text, call.word(limit));
  } else {
    store_prefix(call.machine, start, *text, length, nul);
  }
  return How & returns_end ? length + start : call.word(to);
}

/// Sizes that glibc rounds up alike leave the same heap, so one stands for them all.
template <unsigned SizeArgument>
Result allocate(Call& call) {
  const Value size = call.size_argument(SizeArgument);
  const uint64_t alignment = heap_alignment(call.machine.arch()), largest = 1 << 16;
  if (call.library.kind != Library::Kind::Glibc) return declined;
  if (size.is_concrete() || !call.machine.prefer(within(size, SizeArgument, largest))) return declined;
  const uint64_t chunk =
      call.machine.concretize((size + (call.word_bytes() + alignment - 1)) & ~(alignment - 1));
  call.set_argument(SizeArgument, call.word(chunk - call.word_bytes()));
  return declined;
}

constexpr Summary summaries[] = {
    {"memcpy", copy_memory<false>},    {"memmove", copy_memory<false>},
    {"mempcpy", copy_memory<true>},    {"memset", fill_memory},
    {"strcpy", copy_string<plain>},    {"stpcpy", copy_string<returns_end>},
    {"strncpy", copy_string<bounded>}, {"stpncpy", copy_string<bounded | returns_end>},
    {"strcat", copy_string<appends>},  {"strncat", copy_string<appends | bounded>},
    {"malloc", allocate<0>},           {"realloc", allocate<1>},
};

} // namespace

std::optional<size_t> short_enough(const Call& call, Value count) {
  constexpr size_t longest_copy = 4096;
  if (call.most(count) > longest_copy && !call.machine.prefer(ule(count, longest_copy))) return std::nullopt;
  return std::min(call.most(count), longest_copy);
}

std::span<const Summary> memory_summaries() { return summaries; }

} // namespace clew::libc
