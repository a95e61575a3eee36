#include "target.h"

#include <bit>
#include <cmath>

namespace clew::test {
namespace {

using lift::Encoding;
using Slots = const std::function<uint64_t(const std::string&)>&;

Target aarch64() {
  return {.name = "aarch64",
          .arch = *arch_named("aarch64"),
          .emulator = "qemu-aarch64 -cpu neoverse-n1",
          .composites = {{"pstate", {{"flags", 28, 4, 28}}},
                         {"fpcr", {{"fpcr", 22, 4, 22}}},
                         {"fpsr", {{"fpsr", 27, 1, 27}}}},
          .flags_reader = {"\x00\x42\x3b\xd5", 4},
          .flags_reader_result = "x0",
          .excluded =
              {
                  "1101 0101 00xx xxxx xxxxxxxx xxxxxxxx", // system registers differ between CPUs
              },
          .groups = {"0xxx 1110 xx1x xxxx xxxx x1xx xxxx xxxx", "0xxx 1110 xx1x 000x xxxx 10xx xxxx xxxx",
                     "0xxx 1111 0xxx xxxx xxxx x1xx xxxx xxxx", "0xxx 111x xxxx xxxx xxxx xxxx xxxx xxxx",
                     "x001 1110 0x1x xxxx 0000 00xx xxxx xxxx", "0001 1110 0x1x xxxx xxxx xxxx xxxx xxxx",
                     "xx00 1000 xxxx xxxx x111 11xx xxxx xxxx", "xx11 1000 xx1x xxxx xxxx 00xx xxxx xxxx",
                     "0x00 110x xxx0 0000 xxxx xxxx xxxx xxxx", "xxx1 1010 110x xxxx 0xxx xxxx xxxx xxxx"}};
}

Target arm(bool is_thumb) {
  Target target{
      .name = is_thumb ? "thumb" : "arm",
      .arch = *arch_named("arm"),
      .emulator = "qemu-arm -cpu max",
      .is_thumb = is_thumb,
      .filler = is_thumb ? 0xdededede : 0xe7f000f0,
      .composites = {{"cpsr",
                      {{"flags", 28, 4, 28},
                       {"q", 27, 1},
                       {"ge0", 16, 1},
                       {"ge1", 17, 1},
                       {"ge2", 18, 1},
                       {"ge3", 19, 1}},
                      is_thumb ? 0x30U : 0x10U},
                     {"fpscr", {{"fpscr_mode", 22, 4, 22}, {"fpscr_status", 27, 5, 27}}}},
      .flags_reader = {"\x00\x00\x0f\xe1", 4},
      .flags_reader_result = "r0",
      .excluded =
          {
              "xxxx 1110 xxxx xxxx xxxx 1111 xxx1 xxxx", // system registers
              "xxxx 1110 111x xxxx xxxx 1010 xxx1 xxxx", // moves of FPSCR, with its exception flags
          },
      .groups = {"1110 1110 xxxx xxxx xxxx 101x xxxx xxxx", "1111 1110 xxxx xxxx xxxx 101x xxx0 xxxx"}};
  if (is_thumb)
    target.groups.insert(target.groups.end(), {"111x 1111 xxxx xxxx xxxx xxxx xxxx xxxx",
                                               "111x 1111 1x11 xxxx xxxx 0xxx xxx0 xxxx",
                                               "1111 1010 xxxx xxxx 1111 xxxx xxxx xxxx",
                                               "1111 1011 xxxx xxxx xxxx xxxx 0xxx xxxx",
                                               "1111 1001 xxx0 xxxx xxxx xxxx xxxx xxxx"});
  else
    target.groups.insert(target.groups.end(), {"1111 001x xxxx xxxx xxxx xxxx xxxx xxxx",
                                               "xxxx 011x xxxx xxxx xxxx xxxx xxx1 xxxx",
                                               "xxxx 000x xxxx xxxx xxxx xxxx 1xxx xxxx"});
  // Permuting a register with itself is unpredictable.
  target.is_defined = [](Encoding in, Slots) {
    return !in.is("1111 xx11 1x11 xx10 xxxx 000x xxx0 xxxx") || in(15, 12) != in(3, 0);
  };
  return target;
}

Target mips(const std::string& name) {
  const Arch& arch = *arch_named(name);
  Composite status{"fcsr", {{"fcsr", 0, 2}, {"fcc0", 23, 1}}};
  for (unsigned i = 1; i < 8; ++i) status.pieces.push_back({"fcc" + std::to_string(i), 24 + i, 1});
  Target target{.name = name,
                .arch = arch,
                .emulator = "qemu-" + name + (arch.word_bits == 64 ? " -cpu MIPS64R2-generic" : " -cpu 24Kf"),
                .filler = arch.big_endian ? 0xecU : 0xec000000U,
                .composites = {status},
                .excluded =
                    {
                        "011111 xxxxx xxxxx xxxxx xxxxx 111011", // rdhwr
                        "010001 00x10 xxxxx xxxxx xxxxx xxxxxx", // moves of FCSR, with its exception flags
                    },
                .groups = {"000000 xxxxx xxxxx xxxxx 00000 xxxxxx", "000000 xxxxx xxxxx 00000 00000 01xxxx",
                           "0111xx xxxxx xxxxx xxxxx xxxxx 000xxx", "010001 10x0x xxxx0 xxxx0 xxxx0 xxxxxx",
                           "010001 10x0x 00000 xxxx0 xxxx0 x0xxxx", "010011 xxxx0 xxxx0 xxxx0 xxxx0 xxx00x",
                           "1xxxxx xxxxx xxxxx 0000 0000 xxxx xxxx"}};
  for (unsigned i = 0; i < 32 && arch.word_bits == 32; ++i)
    target.composites.push_back(
        {"f" + std::to_string(i), {{"f" + std::to_string(i & ~1U), 0, 32, i % 2 * 32}}});
  target.is_defined = [word_bits = arch.word_bits](Encoding in, Slots slot) {
    // An operation on words is defined only on sign-extended ones, and a division only by others than 0.
    const auto is_narrow = [&](unsigned number) {
      const uint64_t value = slot("r" + std::to_string(number));
      return value == static_cast<uint64_t>(to_signed(value, 32)) || (word_bits == 32);
    };
    if (in(31, 26) == 8 && !is_narrow(in(25, 21))) return false;
    if (in.is("0xxx00 xxxxx xxxxx xxxxx xxxxx x00xxx") && (in(31, 26) == 0 || in(31, 26) == 0x1c) &&
        !(is_narrow(in(25, 21)) && is_narrow(in(20, 16))))
      return false;
    return !in.is("000000 xxxxx xxxxx xxxxx xxxxx 011x1x") ||
           static_cast<uint32_t>(slot("r" + std::to_string(in(20, 16)))) != 0;
  };
  return target;
}

Target powerpc(const std::string& name) {
  const Arch& arch = *arch_named(name);
  Composite conditions{"cr"};
  for (unsigned i = 0; i < 32; ++i) conditions.pieces.push_back({"cr" + std::to_string(i), 31 - i, 1});
  Target target{.name = name,
                .arch = arch,
                .emulator = arch.word_bits == 64 ? "qemu-ppc64le -cpu power8" : "qemu-ppc -cpu 750",
                .composites = {conditions,
                               {"xer", {{"xer_so", 31, 1}, {"xer_ov", 30, 1}, {"xer_ca", 29, 1}}},
                               {"fpscr", {{"fpscr_mode", 0, 2}}}},
                .excluded =
                    {
                        "111111 xxxxx xxxxx xxxxx 1001000111 x", // mffs shows the exception flags
                        "011111 xxxxx 0110x 01000 0101x10011 x", // the time base
                        "011111 xxxxx 1xxxx xxxxx 0000010011 x", // mfocrf leaves the other fields open
                        "000100 xxxxx xxxxx xxxxx 11000000100",  // mfvscr shows the saturation flag
                        "011111 xxxxx xxxxx xxxxx 1xxxx01110 x", // transactions
                        "011111 xxxxx xxxxx xxxxx 000xx00111 x", // loads of one element leave the others open
                        "011111 xxxxx xxxxx xxxxx 0001010110 x", // dcbf may fault
                        "011111 xxxxx xxxxx xxxxx 0000110110 x", // dcbst too
                        "011111 xxxxx xxxxx xxxxx 1111010110 x", // and icbi
                    },
                .scalar = {"011111 xxxxx xxxxx xxxxx 1101x10111 0", "011111 xxxxx xxxxx xxxxx x00x001100 x",
                           "111100 xxxxx xxxxx xxxxx 101xx1001 xx", "111100 xxxxx xxxxx xxxxx 101x0000 xxx"},
                .groups = {"011111 xxxxx xxxxx xxxxx xxxxxxxxxx x", "011111 xxxxx xxxxx 00000 xxxxxxxxxx x",
                           "111x11 xxxxx xxxxx xxxxx xxxxxxxxxx 0", "111x11 xxxxx 00000 xxxxx xxxxx0xxxx 0",
                           "010011 xxxxx xxxxx xxxxx 0xxxx00001 0"}};
  if (arch.word_bits == 64)
    target.groups.insert(target.groups.end(),
                         {"000100 xxxxx xxxxx xxxxx xxxxxxxxxx x", "111100 xxxxx xxxxx xxxxx xxxxxxxxxx x",
                          "111100 xxxxx 00000 xxxxx xxxxxxxxxx x"});
  if (arch.word_bits == 64)
    target.excluded.push_back("011111 xxxxx xxxxx xxxxx x001001011 x"); // mulhw leaves the upper word open
  target.is_defined = [](Encoding in, Slots slot) {
    // Enabling an exception whose flag is set traps at once.
    if (in.is("111111 xxxxx xxxxx xxxxx 1011000111 x") &&
        (slot("vs" + std::to_string(in(15, 11)) + "_1") & 0xf8) != 0)
      return false;
    // Single precision is defined only on numbers that a single holds.
    const bool fuses_singles =
        in.is("111011 xxxxx xxxxx xxxxx xxxxx 111xx x") || in.is("111100 xxxxx xxxxx xxxxx x00xx001 xxx");
    for (unsigned i = 0; i < 32 && fuses_singles; ++i) {
      const auto value = std::bit_cast<double>(slot("vs" + std::to_string(i) + "_1"));
      if (!std::isnan(value) && static_cast<float>(value) != value) return false;
    }
    const auto divisor = static_cast<uint32_t>(slot("r" + std::to_string(in(15, 11))));
    return !in.is("011111 xxxxx xxxxx xxxxx x11xx010x1 x") || (divisor != 0 && divisor != ~0U);
  };
  return target;
}

Target riscv64() {
  return {.name = "riscv64",
          .arch = *arch_named("riscv64"),
          .emulator = "qemu-riscv64",
          .composites = {{"fcsr", {{"frm", 5, 3, 0, 3}}}},
          .excluded =
              {
                  "xxxxxxxxxxxx xxxxx xxx xxxxx 1110011", // status registers, with the exception flags
              },
          .groups = {"xxxxx0x xxxxx xxxxx xxx xxxxx 1010011", "xxxxx0x 000xx xxxxx xxx xxxxx 1010011",
                     "0x0000x xxxxx xxxxx xxx xxxxx 0x1x011", "xxxxxxx xxxxx xxxxx 01x xxxxx 0101111"}};
}

Target s390x() {
  return {.name = "s390x",
          .arch = *arch_named("s390x"),
          .emulator = "qemu-s390x",
          .composites = {{"psw", {{"flags", 44, 2, 28}}, 0x0705000180000000}, {"fpc", {{"fpc", 0, 2}}}},
          .flags_reader = {"\xb2\x22\x00\x00", 4},
          .flags_reader_result = "r0",
          .excluded = {"1011 0011 1000 1100 xxxx xxxx xxxx xxxx", // efpc shows the exception flags
                       "1011 0010 1001 1100 xxxx xxxx xxxx xxxx", // stfpc too
                       "1011 0010 1011 0000 xxxx xxxx xxxx xxxx", // stfle differs between CPUs
                       "1100 0xx0 xxxx xxxx 01xx xxxx xxxx xxxx", // qemu 7 wraps distances of 2 GiB
                       "1100 0xx0 xxxx xxxx 10xx xxxx xxxx xxxx",
                       // qemu 7 stores the wrong half for these two, and ends `mvcle` early.
                       "1110 1011 xxxx xxxx xxxx xxxx 1110 0001", "1110 1011 xxxx xxxx xxxx xxxx 0010 0110",
                       "1010 1000 xxxx xxxx xxxx xxxx xxxx xxxx"},
          .may_skip_access = {"1011 11x1 xxxx 0000 xxxx xxxx xxxx xxxx",
                              "1011 1001 1001 00xx xxxx xxxx xxxx xxxx",
                              "1110 1011 xxxx xxxx xxxx xxxx 111x 00x0",
                              "1110 1011 xxxx xxxx xxxx xxxx 0010 x011",
                              "1110 1011 xxxx 0000 xxxx xxxx x0x0 000x",
                              "1110 0011 xxxx xxxx xxxx xxxx 0100 0111"},
          .groups = {"1011 1001 xxxx xxxx 0000 0000 xxxx xxxx", "1011 1001 1xxx xxxx xxxx 0000 xxxx xxxx",
                     "1011 0011 xxxx xxxx 0000 0000 xxxx xxxx", "1011 0011 1xxx xxxx 0xxx 0000 xxxx xxxx",
                     "1110 x011 xxxx xxxx xxxx xxxx xxxx xxxx", "1110 110x xxxx xxxx xxxx xxxx xxxx xxxx",
                     "1101 0xxx 000x xxxx xxxx 0000 000x xxxx"},
          .is_defined = [](Encoding in, Slots slot) {
            // In a multiply-add, qemu gives a signalling NaN no precedence.
            for (unsigned i = 0; i < 16 && in.is("1011 0011 000x 111x xxxx xxxx xxxx xxxx"); ++i)
              if (const uint64_t bits = slot("v" + std::to_string(i) + "_1");
                  (bits >> 54 & 0x1ff) == 0x1fe || (bits >> 51 & 0xfff) == 0xffe)
                return false;
            // Nobody counts down in the register that holds the target.
            return in(31, 24) == 0x06 ? in(23, 20) != in(19, 16)
                                      : in(31, 16) != 0xb946 || in(7, 4) != in(3, 0);
          }};
}

} // namespace

lift::Encoding Target::encoding_of(const uint8_t* code) const {
  const Encoding read = Encoding::read(code, arch.big_endian);
  // The longest instructions of s390x end with a part of their opcode.
  if (arch.id == ArchId::S390x && code[0] >= 0xe0) return {read(31, 8) << 8 | code[5]};
  return is_thumb ? Encoding{std::rotl(read.bits, 16)} : read;
}

bool Target::has_any(std::span<const lift::Pattern> patterns, std::span<const uint8_t> code) const {
  for (size_t at = 0; at < code.size(); at += size_of(&code[at]))
    for (const lift::Pattern pattern : patterns)
      if (encoding_of(&code[at]).is(pattern)) return true;
  return false;
}

void Target::encode(Encoding encoding, uint8_t* code) const {
  const uint32_t bits = is_thumb          ? std::rotl(encoding.bits, 16)
                        : arch.big_endian ? __builtin_bswap32(encoding.bits)
                                          : encoding.bits;
  std::memcpy(code, &bits, sizeof bits);
}

size_t Target::size_of(const uint8_t* code) const {
  if (is_thumb) return code[1] >= 0xe8 ? 4 : 2;
  if (arch.id == ArchId::RiscV64) return code[0] % 4 == 3 ? 4 : 2;
  if (arch.id == ArchId::S390x) return code[0] < 0x40 ? 2 : code[0] < 0xc0 ? 4 : 6;
  return 4;
}

const std::vector<Target>& targets() {
  static const std::vector<Target> all = {
      aarch64(),        arm(false),         arm(true),          mips("mips"), mips("mipsel"),
      mips("mips64el"), powerpc("powerpc"), powerpc("ppc64le"), riscv64(),    s390x()};
  return all;
}

} // namespace clew::test
