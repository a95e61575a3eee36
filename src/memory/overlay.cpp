#include "memory/overlay.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace clew {

Overlay::Cell Overlay::cell(unsigned offset) const {
  const Shared<Line>& line = lines_[offset / line_size];
  return line ? line->cells[offset % line_size] : Cell();
}

void Overlay::set_cell(unsigned offset, Cell cell) {
  if (cell == this->cell(offset)) return;
  const unsigned index = offset / line_size;
  const uint64_t bit = uint64_t{1} << (offset % line_size);
  Line& line = lines_[index].edit();
  line.cells[offset % line_size] = cell;
  line.symbolic = cell ? line.symbolic | bit : line.symbolic & ~bit;
  used_lines_ |= uint64_t{1} << index;
  if (line.symbolic == 0) {
    lines_[index] = {};
    used_lines_ &= ~(uint64_t{1} << index);
  }
  if (shadow_) (*shadow_)[offset] = cell ? 1 : 0;
}

unsigned Overlay::concrete_prefix(unsigned offset, unsigned size) const {
  for (unsigned at = offset; at < offset + size; at += line_size - at % line_size) {
    const Shared<Line>& line = lines_[at / line_size];
    const uint64_t ahead = line ? line->symbolic >> (at % line_size) : 0;
    if (ahead != 0) return std::min(size, at + std::countr_zero(ahead) - offset);
  }
  return size;
}

Value Overlay::read(const uint8_t* page, unsigned offset, unsigned size) const {
  Value result;
  for (unsigned done = 0, run = 0; done < size; done += run) {
    const unsigned at = offset + done;
    const Cell first = cell(at);
    Value part;
    if (first) {
      run = 1;
      while (done + run < size && first.byte() + run < 8 &&
             cell(at + run) == Cell(first.term(), first.byte() + run))
        ++run;
      part = extract(first.term(), 8 * first.byte(), 8 * run);
    } else {
      run = concrete_prefix(at, size - done);
      uint64_t number = 0;
      std::memcpy(&number, page + at, run);
      part = Value(number, 8 * run);
    }
    result = done == 0 ? part : concat(part, result);
  }
  return result;
}

void Overlay::write(unsigned offset, Term term) {
  for (unsigned byte = 0; byte < term->width() / 8; ++byte) set_cell(offset + byte, Cell(term, byte));
}

void Overlay::clear(unsigned offset, unsigned size) {
  const unsigned end = offset + size;
  for (unsigned at = offset; (at += concrete_prefix(at, end - at)) < end; ++at) set_cell(at, {});
}

const uint8_t* Overlay::shadow() const {
  if (!shadow_) {
    shadow_ = std::make_unique<std::array<uint8_t, page_size>>();
    for (unsigned at = 0; (at += concrete_prefix(at, page_size - at)) < page_size; ++at) (*shadow_)[at] = 1;
  }
  return shadow_->data();
}

void Overlay::relocate(Relocator& relocator) {
  for (Shared<Line>& shared : lines_)
    relocator.move(shared, [&](Line& line) {
      for (Cell& cell : line.cells)
        if (cell) cell = Cell(relocator.copy(cell.term()), cell.byte());
    });
}

} // namespace clew
