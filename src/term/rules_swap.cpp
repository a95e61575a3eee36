// Rewrites of byte swaps, in which a big-endian guest wraps every load and store.
#include "term/rule.h"

namespace clew {
namespace {

using enum Op;

Value swapped(Value x) { return apply(operation(ByteSwap, x.width()), x); }

/// Whether `x` is two runs of whole bytes.
bool splits_into_bytes(Part x) { return (x.is(Concat) || x.is(ZeroExtend)) && x[0].width() % 8 == 0; }

/// Whether a swap of `x` vanishes within `depth` choices.
bool absorbs_swap(Part x, unsigned depth) {
  if (x.is_concrete() || x.is(ByteSwap) || x.is_lookup() || splits_into_bytes(x)) return true;
  return depth > 0 && x.is(Ite) && absorbs_swap(x[1], depth - 1) && absorbs_swap(x[2], depth - 1);
}

} // namespace

std::vector<Rule> swap_rules() {
  return {
      {"swap-one-byte",
       {ByteSwap},
       [](const Application& s) -> Rewritten { return s.width() == 8 ? Rewritten(s.a) : declined; }},
      // swap(x : y) = swap(y) : swap(x)
      {"swap-halves",
       {ByteSwap},
       [](const Application& s) -> Rewritten {
         if (!splits_into_bytes(s.a)) return declined;
         const Value first = swapped(s.a[0]);
         if (s.a.is(Concat)) return concat(swapped(s.a[1]), first);
         return concat(first, Value(0, s.width() - first.width()));
       }},
      // swap(table[x]) = swapped_table[x]
      {"swap-table",
       {ByteSwap},
       [](const Application& s) -> Rewritten {
         if (!s.a.is_lookup()) return declined;
         std::vector<uint64_t> entries = s.a.term()->table->entries;
         for (uint64_t& entry : entries) entry = swapped(s.number(entry)).number();
         return lookup(entries, s.width(), s.a[0]);
       }},
      // swap(c ? swap(x) : k) = c ? x : swap(k)
      {"swap-choice",
       {ByteSwap},
       [](const Application& s) -> Rewritten {
         constexpr unsigned depth = 6;
         if (!s.a.is(Ite) || !absorbs_swap(s.a, depth)) return declined;
         const Value then = swapped(s.a[1]);
         return ite(s.a[0], then, swapped(s.a[2]));
       }},
      // A field of swap(x) lies in the swap of fewer bytes.
      {"field-of-swap",
       {Extract},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(ByteSwap)) return declined;
         const unsigned low = s.operation.low_bit, end = align_up(low + s.width(), 8);
         const unsigned width = end - align_down(low, 8);
         if (width == s.a.width()) return declined;
         return extract(swapped(extract(s.a[0], s.a.width() - end, width)), low % 8, s.width());
       }},
      // swap(x) == swap(y) is x == y; swap(x) ^ swap(y) = swap(x ^ y)
      {"operate-before-swapping",
       {Eq, And, Or, Xor},
       [](const Application& s) -> Rewritten {
         if (!s.a.is(ByteSwap) || !s.b.is(ByteSwap)) return declined;
         const Value inner = s.on(s.a[0], s.b[0]);
         return s.op() == Eq ? inner : swapped(inner);
       }},
  };
}

} // namespace clew
