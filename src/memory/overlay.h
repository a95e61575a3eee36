#pragma once

#include "memory/page.h"
#include "term/relocator.h"

#include <array>
#include <memory>

namespace clew {

/// The symbolic bytes of one page. They lie in lines that copies of the page share until one writes.
class Overlay {
public:
  Overlay() = default;
  Overlay(const Overlay& other) : lines_(other.lines_), used_lines_(other.used_lines_) {}
  Overlay& operator=(const Overlay&) = delete;

  bool empty() const { return used_lines_ == 0; }
  /// How many of the `size` bytes at `offset` come before the first symbolic one.
  unsigned concrete_prefix(unsigned offset, unsigned size) const;

  /// Up to eight bytes, little-endian; the concrete ones come from `page`.
  Value read(const uint8_t* page, unsigned offset, unsigned size) const;
  void write(unsigned offset, Term term);
  void clear(unsigned offset, unsigned size);

  /// A byte for each of the page's, non-zero where that is symbolic. Kept up to date once asked for.
  const uint8_t* shadow() const;
  void relocate(Relocator& relocator);

private:
  static constexpr unsigned line_size = 64;

  /// One byte of a stored term. Keeping the whole term lets a load return it without rebuilding it.
  class Cell {
  public:
    Cell() = default;
    Cell(Term term, unsigned byte) : packed_(reinterpret_cast<uintptr_t>(term) | byte) {}
    explicit operator bool() const { return packed_ != 0; }
    Term term() const { return reinterpret_cast<Term>(packed_ & ~uintptr_t{7}); }
    unsigned byte() const { return packed_ & 7; }
    bool operator==(const Cell&) const = default;

  private:
    uintptr_t packed_ = 0;
  };
  struct Line {
    uint64_t symbolic = 0; ///< a bit for each cell in use
    std::array<Cell, line_size> cells;
  };

  Cell cell(unsigned offset) const;
  void set_cell(unsigned offset, Cell cell);

  std::array<Shared<Line>, page_size / line_size> lines_;
  uint64_t used_lines_ = 0;
  mutable std::unique_ptr<std::array<uint8_t, page_size>> shadow_;
};

} // namespace clew
