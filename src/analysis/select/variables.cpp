#include "analysis/select/variables.h"

#include "analysis/select/debug_info.h"
#include "base/error.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "loader/text_file.h"

#include <dwarf.h>
#include <fmt/core.h>

namespace clew {
namespace {

struct Object {
  Dwarf_Die type;
  uint64_t address = 0;
  std::optional<uint64_t> held; ///< its value, if it has no address
};

/// Without a machine it follows only the types.
class Evaluator {
public:
  Evaluator(const Module& module, uint64_t pc, Machine* machine)
      : info_(*module.image), module_(module), pc_(pc), machine_(machine) {}

  Object evaluate(std::string_view text) {
    const size_t stars = std::min(text.find_first_not_of('*'), text.size());
    text.remove_prefix(stars);
    Object object = variable(take_name(text));
    while (!text.empty()) {
      const size_t close = text.find(']');
      if (text.starts_with("->") || text[0] == '.') {
        if (text[0] == '-') object = target_of(object);
        text.remove_prefix(text[0] == '-' ? 2 : 1);
        object = member_of(object, take_name(text));
      } else if (const auto index = text[0] == '[' && close != std::string_view::npos
                                        ? number_in(text.substr(1, close - 1), 10)
                                        : std::nullopt) {
        object = element_of(object, *index);
        text.remove_prefix(close + 1);
      } else {
        throw UserError("only *, ., -> and [NUMBER] can go with a name");
      }
    }
    for (size_t i = 0; i < stars; ++i) object = target_of(object);
    if (object.held)
      throw UserError("it has no place in memory there; start at a later line, or name what it points to");
    return object;
  }

  DebugInfo& info() { return info_; }

private:
  static std::string_view take_name(std::string_view& text) {
    const std::string_view name = text.substr(0, text.find_first_of(".-["));
    text.remove_prefix(name.size());
    return name;
  }

  uint64_t register_value(uint64_t number) const {
    if (!machine_) return 0;
    // DWARF has the general registers in the order of their slots, but for the first eight of x86-64.
    constexpr std::array<Slot, 8> amd64 = {0, 2, 1, 3, 6, 7, 5, 4};
    const Arch& arch = machine_->arch();
    const bool has_sixteen = arch.id == ArchId::Amd64 || arch.id == ArchId::S390x || arch.id == ArchId::Arm;
    if (number >= (arch.id == ArchId::X86 ? 8 : has_sixteen ? 16 : 32))
      throw UserError("it is not in a general register");
    const auto first = std::ranges::find_if(arch.slots, [](const SlotInfo& slot) {
      return slot.name == "r0" || slot.name == "x0" || slot.name == "eax" || slot.name == "rax";
    });
    if (arch.id == ArchId::Amd64 && number < amd64.size()) number = amd64[number];
    return machine_->concretize(machine_->registers().get(first - arch.slots.begin() + number));
  }

  uint64_t frame_base(Dwarf_Die function) {
    const std::span<const Dwarf_Op> base = info_.location(function, DW_AT_frame_base, pc_);
    if (base.size() == 1 && base[0].atom >= DW_OP_reg0 && base[0].atom <= DW_OP_reg31)
      return register_value(base[0].atom - DW_OP_reg0);
    const auto rule =
        base.size() == 1 && base[0].atom == DW_OP_call_frame_cfa ? info_.frame_rule(pc_) : std::nullopt;
    if (!rule) throw UserError("DWARF does not say where its frame is");
    return register_value(rule->first) + rule->second;
  }

  Object variable(std::string_view name) {
    const DebugInfo::Variable found = info_.variable(name, pc_);
    Object object{info_.type_of(found.entry)};
    const std::span<const Dwarf_Op> place = info_.location(found.entry, DW_AT_location, pc_);
    const bool is_value = place.size() == 2 && place[1].atom == DW_OP_stack_value;
    const unsigned atom = place.size() == 1 || is_value ? place[0].atom : 0;
    const std::optional<Symbol> function = module_.image->symbol_at(pc_);
    const std::vector<Symbol> globals = module_.image->symbols_named(name);
    if (atom == DW_OP_fbreg && found.is_parameter && function && function->entry == pc_) {
      // The function has not stored its parameters yet.
      if (!found.argument)
        throw UserError("it is not known how it is passed; start at the function's first line");
      object.held = machine_ ? machine_->concretize(CallFrame(*machine_).argument(*found.argument)) : 0;
      return object;
    }
    if (atom == DW_OP_addr)
      object.address = module_.bias + place[0].number;
    else if (atom == DW_OP_addrx && globals.size() == 1)
      object.address = module_.bias + globals[0].address;
    else if (atom == DW_OP_fbreg && found.function)
      object.address = frame_base(*found.function) + place[0].number;
    else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
      object.address = register_value(atom - DW_OP_breg0) + place[0].number;
    else if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
      object.held = register_value(atom - DW_OP_reg0);
    else
      throw UserError("the compiler has left {} no plain place there", escaped(name));
    if (is_value) object.held = object.address;
    object.address &= low_mask(module_.image->layout().word_bits);
    return object;
  }

  Object target_of(const Object& pointer) {
    if (!info_.is_pointer(pointer.type)) throw UserError("what is followed is not a pointer");
    Object target{info_.type_of(pointer.type)};
    if (!machine_) return target;
    const unsigned word = machine_->arch().word_bytes();
    if (!pointer.held && machine_->memory().accessible(pointer.address, word, Read) < word)
      throw UserError("a pointer on the way to it is not in memory");
    target.address = pointer.held
                         ? *pointer.held
                         : machine_->concretize(machine_->load(machine_->word(pointer.address), word));
    if (machine_->memory().accessible(target.address, 1, Read) == 0)
      throw UserError("a pointer on the way to it is {:#x} there", target.address);
    return target;
  }

  Object member_of(Object whole, std::string_view name) {
    // A reference of C++ is spelled as what it refers to.
    if (info_.tag(whole.type) == DW_TAG_reference_type) whole = target_of(whole);
    for (const DebugInfo::Member& member : info_.members(whole.type)) {
      if (member.name != name) continue;
      if (member.is_bit_field || whole.held) throw UserError("{} has no bytes of its own", escaped(name));
      return {member.type, whole.address + member.offset};
    }
    throw UserError("there is no member {}", escaped(name));
  }

  Object element_of(const Object& whole, uint64_t index) {
    const bool is_array = info_.tag(whole.type) == DW_TAG_array_type;
    if (is_array && (whole.held || info_.has_rows(whole.type)))
      throw UserError("that array can only be named whole");
    Object element = is_array ? Object{info_.type_of(whole.type), whole.address} : target_of(whole);
    const uint64_t size = info_.size_of(element.type);
    if (is_array && index >= info_.size_of(whole.type) / size)
      throw UserError("the array has no element {}", index);
    element.address += index * size;
    return element;
  }

  DebugInfo info_;
  const Module& module_;
  uint64_t pc_; ///< in the image
  Machine* machine_;
};

void add_parts(DebugInfo& info, Dwarf_Die type, const std::string& name, std::vector<MemoryInput>& parts) {
  constexpr size_t most_parts = 4096, most_bytes = 1 << 20;
  if (info.is_pointer(type)) return;
  const std::vector<DebugInfo::Member> members = info.members(type);
  const bool has_pointers = info.has_pointers(type), is_union = info.tag(type) == DW_TAG_union_type;
  const bool is_whole =
      members.empty() || is_union || std::ranges::any_of(members, &DebugInfo::Member::is_bit_field);
  if (parts.size() == most_parts) throw UserError("it has more than {} parts", most_parts);
  if (is_whole && !has_pointers) {
    if (info.size_of(type) > most_bytes) throw UserError("{} has more than 1 MiB", escaped(name));
    parts.push_back({"&" + name, {.bound = info.size_of(type)}});
  } else if (info.tag(type) == DW_TAG_array_type) {
    const Dwarf_Die element = info.type_of(type);
    for (uint64_t i = 0; !info.is_pointer(element) && i < info.size_of(type) / info.size_of(element); ++i)
      add_parts(info, element, fmt::format("{}[{}]", name, i), parts);
  } else if (is_whole) {
    throw UserError("{} mixes pointers with bit-fields or in a union; name its members", escaped(name));
  } else {
    const std::string stem = !name.starts_with('*')   ? name + '.'
                             : name.starts_with("**") ? name.substr(2) + "[0]->"
                                                      : name.substr(1) + "->";
    for (const DebugInfo::Member& member : members) add_parts(info, member.type, stem + member.name, parts);
  }
}

template <class Work>
auto about(std::string_view expression, Work&& work) {
  try {
    return work();
  } catch (const UserError& error) {
    throw UserError("cannot use the variable \"{}\": {}", escaped(expression), error.what());
  }
}

} // namespace

AddressRange find_variable(const Platform& platform, Machine& machine, std::string_view expression) {
  const Module program = platform.modules(machine.state())[0];
  return about(expression, [&] {
    Evaluator evaluator(program, machine.arch().code_address(machine.pc()) - program.bias, &machine);
    const Object object = evaluator.evaluate(expression);
    return AddressRange{object.address, evaluator.info().size_of(object.type)};
  });
}

std::vector<MemoryInput> symbolic_parts(const Image& image, uint64_t pc, std::string_view expression) {
  const Module program = module_of(image, 0);
  return about(expression, [&] {
    Evaluator evaluator(program, pc, nullptr);
    std::vector<MemoryInput> parts;
    add_parts(evaluator.info(), evaluator.evaluate(expression).type, std::string(expression), parts);
    if (parts.empty())
      throw UserError("it holds only pointers, which stay as they are; name what they point to");
    return parts;
  });
}

} // namespace clew
