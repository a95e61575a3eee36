#include "analysis/profile/batch_cache.h"

#include <bit>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace clew::profiling {
namespace {

using Miss = BatchCache::Miss;
using Layout = BatchCache::Layout;

constexpr unsigned lanes = 4;

/// Each of these makes `tag` the newest of the set, and returns whether it was missing.
bool use_plainly(uint64_t* set, unsigned ways, uint64_t tag) {
  uint64_t older = tag;
  for (unsigned way = 0; way < ways; ++way)
    if ((older = std::exchange(set[way], older)) == tag) return false;
  return true;
}

#ifdef __x86_64__
template <unsigned Vectors>
[[gnu::target("avx2")]] inline bool use_vectors(uint64_t* set, unsigned ways, uint64_t tag) {
  auto* const vectors = reinterpret_cast<__m256i*>(set);
  const __m256i wanted = _mm256_set1_epi64x(static_cast<int64_t>(tag));
  unsigned found = 0;
#pragma GCC unroll 4
  for (unsigned i = 0; i < Vectors; ++i)
    found |= _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpeq_epi64(vectors[i], wanted))) << lanes * i;
  // The ways up to the one that is found, or the last, get their newer neighbour.
  static constexpr int64_t stays[] = {0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,
                                      -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
  const auto* const masks =
      reinterpret_cast<const __m256i*>(stays + 15 - __builtin_ctz(found | 1U << (ways - 1)));
  __m256i carried = wanted;
#pragma GCC unroll 4
  for (unsigned i = 0; i < Vectors; ++i) {
    const __m256i old = vectors[i], turned = _mm256_permute4x64_epi64(old, 0b10'01'00'11);
    vectors[i] =
        _mm256_blendv_epi8(_mm256_blend_epi32(turned, carried, 0b11), old, _mm256_loadu_si256(masks + i));
    carried = turned;
  }
  return found == 0;
}
#endif

/// A reference to several lines is one miss if any is missing.
template <auto Use>
[[gnu::always_inline]] inline Miss* refer_with(Layout layout, std::span<Miss> references) {
  Miss* kept = references.data();
  for (const Miss one : references) {
    const uint64_t last = (one.address + one.probe->reference.reach) >> layout.line_bits;
    uint64_t line = one.address >> layout.line_bits;
    bool has_missed = false;
    do has_missed |= Use(layout.tags + (line & layout.set_mask) * layout.width, layout.ways, line + 1);
    while (line++ != last);
    *kept = one;
    kept += has_missed;
  }
  return kept;
}

#ifdef __x86_64__
template <unsigned Vectors>
[[gnu::target("avx2"), gnu::flatten]] Miss* refer_with_vectors(Layout layout, std::span<Miss> references) {
  return refer_with<use_vectors<Vectors>>(layout, references);
}
#endif

} // namespace

BatchCache::BatchCache(CacheShape shape)
    : layout_{.set_mask = shape.size / shape.line / shape.ways - 1,
              .line_bits = static_cast<unsigned>(std::countr_zero(shape.line)),
              .ways = shape.ways,
              .width = (shape.ways + lanes - 1) / lanes * lanes},
      newest_(layout_.set_mask + 1) {
  constexpr size_t alignment = 64, slack = alignment / sizeof(uint64_t);
  tags_.resize(newest_.size() * layout_.width + slack);
  const size_t skipped = -reinterpret_cast<uintptr_t>(tags_.data()) % alignment / sizeof(uint64_t);
  layout_.tags = &tags_[skipped];
}

/// To use the newest line of a set again changes nothing, and in a large cache most references do just that.
std::span<Miss> BatchCache::without_newest(std::span<Miss> references) {
  const Layout layout = layout_;
  uint64_t* const newest = newest_.data();
  Miss* kept = references.data();
  for (const Miss one : references) {
    const uint64_t last = (one.address + one.probe->reference.reach) >> layout.line_bits;
    uint64_t line = one.address >> layout.line_bits;
    bool changes = false;
    do changes |= std::exchange(newest[line & layout.set_mask], line + 1) != line + 1;
    while (line++ != last);
    *kept = one;
    kept += changes;
  }
  return {references.data(), kept};
}

std::span<Miss> BatchCache::refer(std::span<Miss> references) {
  references = without_newest(references);
#ifdef __x86_64__
  constexpr std::array by_vectors = {refer_with_vectors<1>, refer_with_vectors<2>, refer_with_vectors<3>,
                                     refer_with_vectors<4>};
  if (layout_.width / lanes <= by_vectors.size() && __builtin_cpu_supports("avx2"))
    return {references.data(), by_vectors[layout_.width / lanes - 1](layout_, references)};
#endif
  return {references.data(), refer_with<use_plainly>(layout_, references)};
}

} // namespace clew::profiling
