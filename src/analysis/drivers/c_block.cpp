// Every C value is a uint64_t that holds the IR's value zero-extended. One that is used once is written where
// it is used.
#include "analysis/drivers/c_block.h"

#include "arch/x86_machine.h"
#include "base/bits.h"

#include <bit>
#include <fmt/core.h>

namespace clew::drivers {
namespace {

using ir::Code;

std::string cut(const std::string& text, unsigned width) {
  if (width == 64) return '(' + text + ')';
  return width >= 8 && std::has_single_bit(width) ? fmt::format("u{}({})", width, text)
                                                  : fmt::format("low({}, {})", text, width);
}

std::string bare(const std::string& text) {
  int depth = 0;
  for (size_t i = 0; i + 1 < text.size(); ++i)
    if ((depth += (text[i] == '(') - (text[i] == ')')) == 0) return text;
  return text.starts_with('(') ? text.substr(1, text.size() - 2) : text;
}

class BlockWriter {
public:
  BlockWriter(const Unit& unit, const ir::Block& block, bool keeps_flags, const ExitWriter& leave)
      : unit_(unit), block_(block), keeps_flags_(keeps_flags), leave_(leave), values_(block.code.size()) {}

  std::string write() {
    find_uses();
    for (unsigned place = 0; place < block_.code.size(); ++place)
      if (values_[place].is_needed) write(place);
    return std::move(text_);
  }

private:
  struct Computed {
    std::string text;
    std::set<Slot> reads; ///< the registers that the text names
    unsigned uses = 0, last_use = 0;
    bool is_needed = false;
  };

  std::optional<uint64_t> constant(ir::Ref ref) const {
    return block_.code[ref].code == Code::Constant ? std::optional(block_.code[ref].number()) : std::nullopt;
  }
  void add(const std::string& statement) { text_ += statement + '\n'; }

  void find_uses() {
    std::set<Slot> overwritten;
    for (unsigned place = block_.code.size(); place-- > 0;) {
      const ir::Instruction& at = block_.code[place];
      bool& is_needed = values_[place].is_needed;
      if (at.code == Code::Put) {
        const bool is_idle =
            (amd64().flags.contains(at.detail) && !keeps_flags_) || at.detail == x86_slot::interrupt_shadow;
        is_needed = !is_idle && overwritten.insert(at.detail).second;
      }
      // Traps, and interrupts that have waited for this instruction, are the kernel's business.
      if (at.code == Code::ExitIf && (is_needed = at.jump() <= ir::Jump::Return)) overwritten.clear();
      if (at.code == Code::Load || at.code == Code::Store || at.code == Code::Exit) is_needed = true;
      if (at.code == Code::Get) overwritten.erase(at.detail);
      const ir::Ref operands[] = {at.a, at.b, at.c};
      for (unsigned i = 0; is_needed && at.code != Code::Constant && i < at.arity; ++i) {
        Computed& operand = values_[operands[i]];
        operand.is_needed = true;
        operand.last_use = std::max(operand.last_use, place);
        ++operand.uses;
      }
    }
  }

  void keep(unsigned place) {
    Computed& value = values_[place];
    add(fmt::format("uint64_t t{} = {};", ++temporaries_, bare(value.text)));
    value.text = fmt::format("t{}", temporaries_);
    value.reads.clear();
  }

  std::string number(uint64_t value) const {
    const Unit::Extent* named = unit_.extent_at(value);
    return fmt::format(fmt::runtime(value < 10 ? "{}u" : "{:#x}u"), value) +
           (named && !named->is_function && named->name.find('/') == std::string::npos
                ? " /* " + unit_.describe(value) + " */"
                : "");
  }

  std::string operation(const ir::Instruction& at) const {
    const std::string &a = values_[at.a].text, &b = values_[at.b].text, &c = values_[at.c].text;
    const unsigned width = at.width, from = at.operand_width;
    const auto as_signed = [&](const std::string& text) {
      return fmt::format("sx({}, {})", bare(text), from);
    };
    const auto infix = [&](const char* sign) { return fmt::format("{} {} {}", a, sign, b); };
    const auto shift = [&](const char* sign, const char* function) {
      return constant(at.b) && *constant(at.b) < width ? infix(sign)
                                                       : fmt::format("{}({}, {})", function, a, b);
    };
    switch (at.code) {
    case Code::Add:
      return cut(constant(at.b) && to_signed(*constant(at.b), width) < 0 &&
                         to_signed(*constant(at.b), width) > -0x10000
                     ? fmt::format("{} - {}", a, number(-*constant(at.b) & low_mask(width)))
                     : infix("+"),
                 width);
    case Code::Sub: return cut(infix("-"), width);
    case Code::Mul: return cut(infix("*"), width);
    case Code::UMulHigh: return fmt::format("((uint64_t)((unsigned __int128){} * {} >> {}))", a, b, width);
    case Code::SMulHigh:
      return cut(fmt::format("(uint64_t)((__int128){} * {} >> {})", as_signed(a), as_signed(b), width),
                 width);
    case Code::UDiv: return cut(infix("/"), 64);
    case Code::URem: return cut(infix("%"), 64);
    case Code::SDiv:
    case Code::SRem:
      return cut(
          fmt::format("(uint64_t)({} {} {})", as_signed(a), at.code == Code::SDiv ? '/' : '%', as_signed(b)),
          width);
    case Code::UDivWide:
    case Code::URemWide:
      return cut(fmt::format("(uint64_t)(((unsigned __int128){} << {} | {}) {} {})", a, width, b,
                             at.code == Code::UDivWide ? '/' : '%', c),
                 width);
    case Code::SDivWide:
    case Code::SRemWide:
      return cut(fmt::format("(uint64_t)(({} * ((__int128)1 << {}) + {}) {} {})", as_signed(a), width, b,
                             at.code == Code::SDivWide ? '/' : '%', as_signed(c)),
                 width);
    case Code::And: return cut(infix("&"), 64);
    case Code::Or: return cut(infix("|"), 64);
    case Code::Xor: return cut(infix("^"), 64);
    case Code::Not: return width == 1 ? "(!" + a + ')' : cut('~' + a, width);
    case Code::Shl: return cut(shift("<<", "shl"), width);
    case Code::LShr: return cut(shift(">>", "shr"), 64);
    case Code::AShr: return cut(fmt::format("sar({}, {})", as_signed(a), b), width);
    case Code::RotateLeft: return fmt::format("rotate({}, {}, {})", a, b, width);
    case Code::LeadingZeros: return fmt::format("leading_zeros({}, {})", a, width);
    case Code::TrailingZeros: return fmt::format("trailing_zeros({}, {})", a, width);
    case Code::PopCount: return fmt::format("((uint64_t)__builtin_popcountll({}))", a);
    case Code::ByteSwap: return fmt::format("(__builtin_bswap64({}) >> {})", a, 64 - width);
    case Code::Eq: return cut(infix("=="), 64);
    case Code::Ne: return cut(infix("!="), 64);
    case Code::Ult: return cut(infix("<"), 64);
    case Code::Ule: return cut(infix("<="), 64);
    case Code::Slt: return fmt::format("({} < {})", as_signed(a), as_signed(b));
    case Code::Sle: return fmt::format("({} <= {})", as_signed(a), as_signed(b));
    case Code::Extract: return cut(at.detail == 0 ? bare(a) : fmt::format("{} >> {}", a, at.detail), width);
    case Code::ZeroExtend: return from == 1 ? "((uint64_t)" + a + ')' : a;
    case Code::SignExtend: return cut("(uint64_t)" + as_signed(a), width);
    case Code::Concat: return fmt::format("((uint64_t){} << {} | {})", a, width - from, b);
    case Code::Ite: return fmt::format("((uint64_t)({} ? {} : {}))", a, b, c);
    case Code::Decide: return a;
    default: return fmt::format("unexplored({:#x})", block_.address);
    }
  }

  void put(unsigned place, const ir::Instruction& at) {
    if (at.detail == x86_slot::system_request)
      return void(request_ = std::bit_cast<SystemRequest>(static_cast<uint32_t>(constant(at.a).value_or(0))));
    if (at.detail == x86_slot::system_operand)
      return add("uint64_t operand = " + bare(values_[at.a].text) + ';');
    for (unsigned earlier = 0; earlier < place; ++earlier)
      if (values_[earlier].last_use > place && values_[earlier].reads.contains(at.detail)) keep(earlier);
    add(fmt::format("{} = {};", amd64_machine().slots[at.detail].name, bare(values_[at.a].text)));
  }

  std::string system_instruction() const {
    using Kind = SystemRequest::Kind;
    const unsigned size = request_.width / 8;
    const char* repeat = request_.which != 0 ? "for (; rcx != 0; --rcx)" : "";
    switch (request_.kind) {
    case Kind::In:
      return size == 4 ? "rax = io_read(PORT, operand, 4);"
                       : fmt::format("rax = (rax & ~{:#x}ull) | io_read(PORT, operand, {});",
                                     low_mask(request_.width), size);
    case Kind::Out: return fmt::format("io_write(PORT, operand, {}, rax);", size);
    case Kind::InString:
      return fmt::format(
          "(void)operand;\n{0} store(rdi, {1}, io_read(PORT, u16(rdx), {1})), rdi += {1} * direction;",
          repeat, size);
    case Kind::OutString:
      return fmt::format(
          "(void)operand;\n{0} io_write(PORT, u16(rdx), {1}, load(rsi, {1})), rsi += {1} * direction;",
          repeat, size);
    default: return fmt::format("unexplored({:#x});", block_.address);
    }
  }

  void write(unsigned place) {
    const ir::Instruction& at = block_.code[place];
    Computed& value = values_[place];
    const auto operand = [&](ir::Ref ref) { return bare(values_[ref].text); };
    switch (at.code) {
    case Code::Constant: value.text = number(at.number()); return;
    case Code::Get:
      value.text = amd64_machine().slots[at.detail].name;
      value.reads = {at.detail};
      return;
    case Code::Put: return put(place, at);
    case Code::Load:
      value.text = fmt::format("load({}, {})", operand(at.a), at.width / 8);
      return value.uses == 0 ? add(value.text + ';') : keep(place);
    case Code::Store:
      return add(fmt::format("store({}, {}, {});", operand(at.a), at.width / 8, operand(at.b)));
    case Code::ExitIf:
      return add(fmt::format("if ({}) {}", operand(at.a), leave_(at.jump(), operand(at.b), constant(at.b))));
    case Code::Exit:
      if (at.jump() == ir::Jump::System) add(system_instruction());
      if (at.jump() == ir::Jump::Return) add("(void)" + values_[at.a].text + ';');
      return add(
          leave_(at.jump() == ir::Jump::System ? ir::Jump::Plain : at.jump(), operand(at.a), constant(at.a)));
    default: break;
    }
    value.text = operation(at);
    const ir::Ref operands[] = {at.a, at.b, at.c};
    for (unsigned i = 0; i < at.arity; ++i)
      value.reads.insert(values_[operands[i]].reads.begin(), values_[operands[i]].reads.end());
    if (value.uses > 1) keep(place);
  }

  const Unit& unit_;
  const ir::Block& block_;
  bool keeps_flags_;
  const ExitWriter& leave_;
  std::vector<Computed> values_;
  SystemRequest request_{};
  unsigned temporaries_ = 0;
  std::string text_;
};

} // namespace

std::string block_as_c(const Unit& unit, const ir::Block& block, bool keeps_flags, const ExitWriter& leave) {
  return BlockWriter(unit, block, keeps_flags, leave).write();
}

} // namespace clew::drivers
