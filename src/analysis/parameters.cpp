#include "analysis/parameters.h"

#include "base/error.h"
#include "base/text.h"
#include "os/input/numbers.h"

namespace clew {
namespace {

using Kind = Parameter::Kind;

/// Returns how many of the bytes count.
Value write_input(Machine& machine, const Launch& launch, InputId id, uint64_t address) {
  const Input& input = *find_input(launch, id);
  if (!input.bound) {
    machine.memory().write_bytes(address,
                                 {reinterpret_cast<const uint8_t*>(input.bytes.data()), input.bytes.size()});
    return {input.bytes.size(), 32};
  }
  const Extent extent = extent_of(launch, id);
  const Chunk chunk = declare_bytes(machine, id, input, extent);
  Value count = chunk.count;
  for (size_t i = chunk.bytes.size(); i-- > 0;) {
    machine.memory().write(address + i, chunk.bytes[i]);
    if (extent == Extent::Terminated) count = ite(eq(chunk.bytes[i], 0), Value(i, 32), count);
  }
  return count;
}

/// Whether even an `unsigned` fills its 64-bit register with its top bit.
bool gives_unsigned_a_sign(const Arch& arch) {
  return arch.id == ArchId::RiscV64 || arch.id == ArchId::Mips64;
}

/// That to a function may have a mode bit, or be its descriptor.
uint64_t pointer_to(Machine& machine, const Places& places, const std::string& place) {
  const uint64_t address = places.find_data(place, machine);
  const std::optional<Module> module = places.platform().locate(machine.state(), address).module;
  for (const Symbol& symbol : module ? module->image->symbols() : std::span<const Symbol>()) {
    if (module->bias + symbol.address != address) continue;
    if (symbol.kind == Symbol::Kind::Indirect)
      throw UserError("{} is an IFUNC, which only chooses the function; pass one that calls it",
                      escaped(place));
    if (symbol.kind == Symbol::Kind::Function) return module->bias + symbol.pointer;
  }
  return address;
}

} // namespace

void check_parameters(const Launch& launch) {
  if (launch.call.empty() && !launch.parameters.empty()) throw UserError("--param needs --call");
  for (size_t i = 0; i < launch.parameters.size(); ++i)
    if (launch.parameters[i].kind == Kind::Length && !measured_parameter(launch, i))
      throw UserError("@len needs a parameter that is a string or a buffer");
}

Value draw_for_register(Machine& machine, InputId id, const NumberInput& input) {
  const Arch& arch = machine.arch();
  if (!input.is_symbolic() && input.width == 0 && input.fixed >> 31 == 1 && arch.calls.extends_integers)
    throw UserError("this architecture does not pass {0:#x} alike as an int, an unsigned int and a long; "
                    "write i32:{0:#x}, u32:{0:#x} or u64:{0:#x}",
                    input.fixed);
  const Value number = draw_number(machine, id, input.width != 0 ? input.width : arch.word_bits);
  if (number.width() >= arch.word_bits) return number;
  const bool has_sign = input.is_signed || (number.width() == 32 && gives_unsigned_a_sign(arch));
  return has_sign ? resize_signed(number, arch.word_bits) : resize(number, arch.word_bits);
}

std::vector<unsigned> argument_places(const Arch& arch, std::span<const Parameter> parameters) {
  std::vector<unsigned> places;
  unsigned next = 0;
  for (const Parameter& parameter : parameters) {
    const bool is_pair = parameter.kind == Kind::Number && parameter.number.width > arch.word_bits;
    if (is_pair && arch.calls.aligns_pairs) next += next % 2;
    places.push_back(next);
    next += is_pair ? 2 : 1;
  }
  return places;
}

Arguments make_arguments(Machine& machine, const Launch& launch, const Places& places) {
  const Arch& arch = machine.arch();
  Arguments arguments;
  std::vector<Value> values(launch.parameters.size()), lengths(values.size());
  for (uint32_t i = 0; i < values.size(); ++i) {
    const Parameter& parameter = launch.parameters[i];
    const InputId id{InputId::Kind::Parameter, i};
    if (parameter.kind == Kind::Number) {
      values[i] = draw_for_register(machine, id, parameter.number);
    } else if (parameter.kind == Kind::Address) {
      values[i] = machine.word(pointer_to(machine, places, parameter.place));
    } else if (parameter.kind != Kind::Length) {
      const uint64_t address = places.platform().allocate(
          machine, std::max(parameter.room, parameter.input.bound.value_or(parameter.input.bytes.size())));
      values[i] = machine.word(address);
      lengths[i] = parameter.kind == Kind::Output ? Value(parameter.room, 32)
                                                  : write_input(machine, launch, id, address);
      if (parameter.kind == Kind::Output) arguments.outputs.push_back({address, parameter.room});
    }
  }
  const std::vector<unsigned> firsts = argument_places(arch, launch.parameters);
  for (size_t i = 0; i < values.size(); ++i) {
    arguments.words.resize(firsts[i], machine.word(0));
    const Value value = launch.parameters[i].kind == Kind::Length
                            ? resize(lengths[*measured_parameter(launch, i)], arch.word_bits)
                            : values[i];
    if (value.width() == arch.word_bits) {
      arguments.words.push_back(value);
      continue;
    }

    for (const bool is_second : {false, true})
      arguments.words.push_back(extract(value, is_second != arch.big_endian ? 32 : 0, 32));
  }
  return arguments;
}

void write_region(Machine& machine, const Launch& launch, uint32_t index, uint64_t address) {
  const auto& [place, input, shown] = launch.memory[index];
  const uint64_t size = input.bound.value_or(input.bytes.size()),
                 highest = page_of(low_mask(machine.arch().word_bits));
  if (address > highest || size > highest - address)
    throw UserError("the memory at {} goes past the end of the address space", escaped(place));
  if (launch.guest && machine.memory().accessible(address, size, 0) < size)
    throw UserError("the memory at {} is not all paged in at the start", escaped(place));
  for (uint64_t page = page_of(address); !launch.guest && page < address + size; page += page_size)
    if (!machine.memory().mappings().find(page)) machine.memory().map({page, page + page_size, Read | Write});
  write_input(machine, launch, {InputId::Kind::Memory, index}, address);
}

} // namespace clew
