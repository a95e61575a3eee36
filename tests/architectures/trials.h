#pragma once

#include "base/random.h"
#include "loader/image.h"
#include "oracle/protocol.h"
#include "target.h"

namespace clew::test {

/// A register of the oracle, with its pieces' slots.
struct Field {
  Composite layout;
  std::vector<Slot> slots;
  bool holds_floats;
};

struct Trial {
  std::array<uint8_t, CODE_BYTES> code;
  size_t code_size;
  std::vector<uint64_t> registers; ///< by field
};

/// How a trial ended.
struct Outcome {
  uint64_t signal, pc, data_hash;
  std::vector<uint64_t> registers;
};

/// qemu-user, which stands for the real CPU.
class Oracle {
public:
  explicit Oracle(const Target& target);

  const std::vector<Field>& fields() const { return fields_; }
  std::vector<Outcome> run(std::span<const Trial> trials) const;

private:
  const Target& target_;
  std::vector<Field> fields_;
};

/// Draws instructions from the architecture's own libraries, changes some of their bits, or makes them up.
class TrialMaker {
public:
  TrialMaker(const Target& target, std::span<const Field> fields, uint64_t seed);

  Trial next();

private:
  size_t draw_code(uint8_t* code);
  uint64_t integer();
  uint64_t float_bits(unsigned width);

  const Target& target_;
  std::span<const Field> fields_;
  Random random_;
  std::vector<std::unique_ptr<Image>> libraries_;
  std::vector<std::span<const uint8_t>> functions_;
};

Slot slot_named(const Arch& arch, std::string_view name);

} // namespace clew::test
