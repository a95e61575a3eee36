#include "trials.h"

#include <algorithm>

namespace clew::test {

TrialMaker::TrialMaker(const Target& target, std::span<const Field> fields, uint64_t seed)
    : target_(target), fields_(fields), random_(seed) {
  for (const char* name : {"libc.so.6", "libm.so.6"}) {
    const std::string path = "/usr/" + std::string(target.arch.triplet) + "/lib/" + name;
    const Image& image = *libraries_.emplace_back(std::make_unique<Image>(Blob::of_file(path), path));
    for (uint64_t address = image.layout().start; address < image.layout().end; address += 64) {
      const std::optional<Symbol> symbol = image.symbol_at(address);
      if (!symbol || symbol->kind != Symbol::Kind::Function || (symbol->pointer % 2 != 0) != target.is_thumb)
        continue;
      const std::span<const uint8_t> code = image.bytes_at(symbol->address);
      size_t start = 0;
      while (symbol->address + start < address) start += target.size_of(&code[start]);
      functions_.push_back(code.subspan(start));
    }
  }
}

/// A trial has up to three instructions of a function, or else one that is new.
size_t TrialMaker::draw_code(uint8_t* code) {
  const uint64_t kind = random_.below(8);
  if (kind >= 4) {
    const uint8_t* start = functions_[random_.below(functions_.size())].data();
    for (uint64_t skipped = random_.below(16); skipped > 0; --skipped) start += target_.size_of(start);
    size_t size = 0;
    for (uint64_t count = kind == 4 ? 1 : 3; count > 0; --count) size += target_.size_of(start + size);
    std::copy_n(start, size, code);
    for (unsigned i = 0; i < 2 && kind == 4; ++i) code[random_.below(size)] ^= 1 << random_.below(8);
    return kind == 4 ? target_.size_of(code) : size;
  }
  const lift::Pattern group = kind == 0 ? "" : target_.groups[random_.below(target_.groups.size())];
  target_.encode({(static_cast<uint32_t>(random_.next()) & ~group.mask) | group.bits}, code);
  code[4] = random_.one_in(2) ? 0 : random_.next();
  code[5] = random_.next();
  return target_.size_of(code);
}

uint64_t TrialMaker::integer() {
  switch (random_.below(10)) {
  case 0 ... 3: return DATA_START + DATA_SIZE / 2 + random_.below(64) * (random_.one_in(4) ? 1 : 16);
  case 4: return random_.below(3);
  case 5: return random_.below(140) - 70;
  case 6: return sign_bit(8 << random_.below(4)) - random_.below(2);
  case 7: return random_.next() & random_.next() & 0x8181818181818181;
  default: return random_.next();
  }
}

uint64_t TrialMaker::float_bits(unsigned width) {
  const unsigned fraction_bits = width == 32 ? 23 : 52;
  const uint64_t top = low_mask(width - 1 - fraction_bits), bias = top / 2;
  const uint64_t exponents[] = {0,
                                top,
                                bias,
                                bias - 1,
                                bias + random_.below(8),
                                bias + 30 + random_.below(3),
                                bias + 62 + random_.below(3),
                                bias + random_.below(60) - 30,
                                bias + random_.below(8),
                                random_.below(top)};
  const uint64_t fraction =
      random_.one_in(4) ? 0 : random_.next() << random_.below(fraction_bits) & low_mask(fraction_bits);
  return random_.below(2) << (width - 1) | exponents[random_.below(std::size(exponents))] << fraction_bits |
         fraction;
}

Trial TrialMaker::next() {
  Trial trial{};
  do trial.code_size = draw_code(trial.code.data());
  while (target_.has_any(target_.excluded, {trial.code.data(), trial.code_size}));
  for (size_t at = trial.code_size; at < CODE_BYTES; ++at) trial.code[at] = target_.filler >> at % 4 * 8;

  const ArchId id = target_.arch.id;
  const bool has_singles = random_.one_in(2), has_plain_modes = !random_.one_in(3);
  for (const Field& field : fields_) {
    uint64_t number = integer();
    if (field.holds_floats && !random_.one_in(5)) {
      number = has_singles ? float_bits(32) << 32 | float_bits(32) : float_bits(64);
      if (has_singles && id == ArchId::RiscV64) number |= ~low_mask(32);
    }
    // A PowerPC works on singles only if they are in the form of doubles.
    if (field.holds_floats && (id == ArchId::PowerPc32 || id == ArchId::PowerPc64) && has_singles)
      number = std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(float_bits(32)))});
    // MIPS64 defines 32-bit operations only on sign-extended numbers.
    if (!field.holds_floats && (id == ArchId::Mips32 || (id == ArchId::Mips64 && has_singles)))
      number = to_signed(number, 32);
    uint64_t value = field.layout.fixed;
    for (const Piece& piece : field.layout.pieces) {
      const bool is_mode = piece.width > 1 && piece.width < 5 && piece.slot != "flags";
      value |= ((piece.width >= 32            ? number
                 : is_mode && has_plain_modes ? 0
                                              : random_.next()) &
                low_mask(piece.width) & piece.varied)
               << piece.low_bit;
    }
    trial.registers.push_back(value);
  }
  return trial;
}

} // namespace clew::test
