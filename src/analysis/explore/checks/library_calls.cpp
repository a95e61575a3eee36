#include "analysis/explore/checks/library_calls.h"

#include "base/text.h"
#include "os/input/stream.h"
#include "os/libc/format.h"
#include "os/libc/varargs.h"

#include <fmt/core.h>

namespace clew {
namespace {

class CallCheck {
public:
  CallCheck(Machine& machine, const BoundsCheck& bounds, const Contract& contract)
      : machine_(machine), bounds_(bounds), contract_(contract), function_(summary_, machine.pc()),
        call_(machine, library_, function_) {}

  void run(const std::optional<Claim>& claim);

private:
  static constexpr uint64_t longest = 1 << 16;

  Value argument(char letter, uint64_t otherwise) const {
    const size_t index = contract_.arguments.find(letter);
    return index == std::string_view::npos ? call_.word(otherwise) : call_.argument(index);
  }
  void check(Value address, Value size, Access access) const {
    bounds_.check({address, size, access, contract_.function});
  }
  Value byte_at(uint64_t address) const {
    return machine_.memory().accessible(address, 1, Read) != 0
               ? machine_.simplify(machine_.memory().read(address, 1))
               : Value(0, 8);
  }
  /// `goes_on` says whether the function reads past the byte at an offset from the start.
  using GoesOn = std::function<Value(uint64_t start, uint64_t offset)>;
  void check_scan(Value address, Value limit, const GoesOn& goes_on) const;
  void check_string(Value address, Value limit) const {
    check_scan(address, limit,
               [&](uint64_t start, uint64_t offset) { return ne(byte_at(start + offset), 0); });
  }
  GoesOn rule_for(char letter, unsigned index) const;
  bool check_control(uint64_t format, const std::optional<Claim>& claim) const;
  void check_printed(std::string_view format, unsigned index, libc::Passed how) const;
  void add_scanned(std::string_view format, unsigned index);
  void add_receiver(Value address);

  Machine& machine_;
  const BoundsCheck& bounds_;
  const Contract& contract_;
  const libc::Library library_;
  const libc::Summary summary_{};
  const libc::Function function_;
  const libc::Call call_;
  std::vector<uint64_t> receivers_;
};

void CallCheck::check_scan(Value address, Value limit, const GoesOn& goes_on) const {
  check(address, ite(eq(limit, 0), limit, call_.word(1)), Read);
  if (machine_.state().ending || address.is_symbolic()) return;
  const uint64_t start = address.number();
  const std::optional<MemoryObject> object = bounds_.object_at(start);
  if (!object) return;
  const Value room = object->size - (start - object->start);
  const uint64_t most = std::min(call_.most(room), call_.most(limit));
  if (most > longest && room.is_symbolic()) return;
  Value runs_on = ult(room, limit);
  uint64_t size = 0;
  while (size < most && !runs_on.is(0) && !goes_on(start, size++).is(0)) {
  }
  for (uint64_t i = size; i-- > 0 && !runs_on.is(0);) runs_on = runs_on & (ule(room, i) | goes_on(start, i));
  if (!runs_on.is(0))
    bounds_.check_inside({address, ite(runs_on, room + 1, call_.word(0)), Read, contract_.function}, *object);
}

/// Each holds only where the function is sure to go on.
CallCheck::GoesOn CallCheck::rule_for(char letter, unsigned index) const {
  const auto by_byte = [this](const std::function<Value(Value byte, uint64_t offset)>& passes) -> GoesOn {
    return [this, passes](uint64_t start, uint64_t offset) {
      const Value byte = byte_at(start + offset);
      return ne(byte, 0) & passes(byte, offset);
    };
  };
  switch (letter) {
  case 'c':
  case 'C':
    return by_byte([this, letter, other = call_.pointer(1 - index)](Value byte, uint64_t offset) {
      const auto folded = [&](Value one) {
        return letter == 'C' ? ite(within(one, 'A', 'Z'), one + 32, one) : one;
      };
      return eq(folded(byte), folded(byte_at(other + offset)));
    });
  case 'H':
    return [this, sought = resize(argument('k', 0), 8)](uint64_t start, uint64_t offset) {
      return ne(byte_at(start + offset), sought);
    };
  case 'h': {
    const bool is_string = contract_.arguments[index + 1] == 's';
    const Value sought = is_string ? byte_at(call_.pointer(index + 1)) : resize(argument('k', 0), 8);
    return by_byte([=](Value byte, uint64_t) {
      return ne(byte, sought) & (is_string ? ne(sought, 0) : Value::truth(true));
    });
  }
  case 'p':
  case 'P':
    return by_byte([letter, set = call_.concrete_string(call_.pointer(index + 1))](Value byte, uint64_t) {
      Value is_member = Value::truth(false);
      if (!set) return is_member;
      for (const uint8_t member : *set) is_member = is_member | eq(byte, member);
      return letter == 'p' ? is_member : ~is_member;
    });
  case 'i':
    return by_byte([base = resize(argument('x', 10), 32)](Value byte, uint64_t) {
      const Value digit = resize(byte - '0', 32);
      return ult(digit, 10) & ite(eq(base, 0), ult(digit, 8), within(base, 2, 36) & ult(digit, base));
    });
  default:
    return [this](uint64_t start, uint64_t offset) {
      const unsigned size = wide_character_size(machine_.arch());
      Value goes_on = Value::truth(offset % size != size - 1);
      for (unsigned back = 0; back < size && !goes_on.is(1); ++back)
        goes_on = goes_on | ne(byte_at(start + offset - back), 0);
      return goes_on;
    };
  }
}

/// Returns whether the format is concrete.
bool CallCheck::check_control(uint64_t format, const std::optional<Claim>& claim) const {
  Value converts = Value::truth(false), writes = converts, is_reached = Value::truth(true);
  const bool is_claimed = claim && claim->pc == machine_.pc();
  bool is_concrete = true;
  constexpr uint64_t furthest = 256;
  for (uint64_t at = format; at < format + furthest && !is_reached.is(0); ++at) {
    const Value byte = byte_at(at), next = byte_at(at + 1);
    is_concrete = is_concrete && byte.is_concrete();
    if (byte.is_symbolic()) converts = converts | (is_reached & eq(byte, '%'));
    if (byte.is_symbolic() || is_claimed) writes = writes | (is_reached & eq(byte, '%') & eq(next, 'n'));
    is_reached = is_reached & ne(byte, 0) & (byte.is_symbolic() ? ne(byte, '%') : Value::truth(true));
  }
  // What other conversions would do is the same bug.
  if (is_possible(machine_, writes))
    suspect(machine_, converts | writes, [&] {
      return Finding{.kind = BugKind::FormatString,
                     .what = fmt::format("the input controls the format of {}, and can put %n in it",
                                         contract_.function),
                     .claim = Claim{machine_.pc()},
                     .wish = writes};
    });
  return is_concrete;
}

void CallCheck::check_printed(std::string_view format, unsigned index, libc::Passed how) const {
  libc::Varargs arguments(call_, index, how);
  for (libc::FormatReader reader{format}; !reader.rest.empty() && !machine_.state().ending;) {
    if (reader.next() != '%' || reader.skip("%") || reader.skip("m")) continue;
    while (reader.skip("-") || reader.skip("+") || reader.skip(" ") || reader.skip("#") || reader.skip("'")) {
    }
    if (reader.skip("*")) arguments.next(32);
    reader.number();
    Value limit = call_.word(~uint64_t{0});
    if (reader.skip("."))
      limit = reader.skip("*") ? resize_signed(arguments.next(32), call_.word_bits())
                               : call_.word(reader.number().value_or(0));
    const std::optional<unsigned> width = reader.integer_width(call_.machine.arch());
    const char conversion = reader.next();
    if (conversion == 's')
      check_string(machine_.simplify(arguments.next(call_.word_bits())), width ? call_.word(1) : limit);
    else if (libc::is_float(conversion))
      arguments.next_double();
    else if (libc::base_of(conversion) != 0 || conversion == 'c' || conversion == 'p')
      arguments.next(conversion == 'p' ? call_.word_bits() : std::max(width.value_or(32), 32U));
    else
      return;
  }
}

void CallCheck::add_receiver(Value address) {
  if (address.is_concrete()) receivers_.push_back(address.number());
}

void CallCheck::add_scanned(std::string_view format, unsigned index) {
  libc::Varargs arguments(call_, index);
  for (libc::FormatReader reader{format}; !reader.rest.empty();) {
    if (reader.next() != '%' || reader.skip("%")) continue;
    if (!reader.skip("*")) add_receiver(arguments.next(call_.word_bits()));
    reader.number();
    if (reader.skip("[")) {
      reader.skip("^"), reader.skip("]");
      while (!reader.rest.empty() && reader.next() != ']') {
      }
    }
  }
}

void CallCheck::run(const std::optional<Claim>& claim) {
  const Value limit = argument('n', ~uint64_t{0}), size = limit * argument('m', 1);
  for (unsigned i = 0; i < contract_.arguments.size() && !machine_.state().ending; ++i) {
    const char letter = contract_.arguments[i];
    if (std::string_view("-nmkx").find(letter) != std::string_view::npos) continue;
    const Value pointer = call_.argument(i);
    if (letter == '!')
      return report_finding(machine_, {BugKind::Assertion, fmt::format("the assertion `{}` fails",
                                                                       guest_text(machine_, pointer))});
    if (letter == 'r' || letter == 'w') check(pointer, size, letter == 'r' ? Read : Write);
    if (letter == 'b') check(pointer, ite(eq(limit, 0), limit, call_.word(1)), Read);
    if (letter == 'd' || letter == 'a') add_receiver(machine_.word(machine_.concretize(pointer)));
    if (letter == 't') check_string(pointer, limit);
    if (std::string_view("cChHpPil").find(letter) != std::string_view::npos)
      check_scan(pointer,
                 letter == 'l' ? ite(ule(limit, longest), limit * wide_character_size(machine_.arch()), limit)
                               : limit,
                 rule_for(letter, i));
    if (std::string_view("safgv").find(letter) == std::string_view::npos) continue;
    check_string(pointer, call_.word(~uint64_t{0}));
    if (letter == 's' || letter == 'a' || machine_.state().ending || !check_control(call_.pointer(i), claim))
      continue;
    const std::string format = call_.concrete_string(call_.pointer(i)).value_or("");
    letter == 'g'
        ? add_scanned(format, i + 1)
        : check_printed(format, i + 1, letter == 'v' ? libc::Passed::InList : libc::Passed::Directly);
  }
  if (!receivers_.empty()) edit_call_stack(machine_).receivers = receivers_;
}

} // namespace

void check_call(Machine& machine, const BoundsCheck& bounds, const Contract& contract,
                const std::optional<Claim>& claim) {
  CallCheck(machine, bounds, contract).run(claim);
}

std::string guest_text(Machine& machine, Value address) {
  constexpr uint64_t longest = 200;
  const Model& model = machine.state().path.model();
  const uint64_t start = model.evaluate(address);
  std::string text;
  while (text.size() < machine.memory().accessible(start, longest, Read)) {
    const auto byte = static_cast<char>(model.evaluate(machine.memory().read(start + text.size(), 1)));
    if (byte == 0) break;
    text += byte;
  }
  return escaped(text);
}

} // namespace clew
