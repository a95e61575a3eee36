#include "net/engine/packets.h"

#include "net/sefl/fields.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew::net {
namespace {

struct Input {
  Field field;
  Wide usual = 0;
  bool is_major = false;
};

/// In the order of the BDD's variables. The TTL and length come before the destination, so that a test of
/// them does not copy a large table's set. The rest come after it, so that a filter for each VLAN copies that
/// set only once.
const std::vector<Input>& inputs() {
  constexpr Wide documentation = Wide{0x20010db8} << 96;
  constexpr unsigned transport_bytes = tcp::bits / 8 + payload::bytes;
  static const std::vector<Input> all{{ip::ttl, 64, true},
                                      {ip6::ttl, 64, true},
                                      {ip::length, ip::bits / 8 + transport_bytes},
                                      {ip6::length, transport_bytes},

                                      {ip::dst, 0xc6336401, true},
                                      {ip6::dst, documentation | 2, true},
                                      {vlan, 0, true},
                                      {eth::dst, eth::usual_dst},
                                      {ip::src, 0xc0000201, true},
                                      {ip6::src, documentation | 1, true},
                                      {ip::proto, 6, true},
                                      {ip6::proto, 6, true},
                                      {l4::dst, 80, true},
                                      {l4::src, 40000, true},
                                      {tcp::flags, 2},
                                      {eth::src, 0x020000000001},
                                      {tcp::window, 65535}};
  return all;
}

const Input* input_for(uint32_t name) {
  const auto found =
      std::ranges::find_if(inputs(), [&](const Input& input) { return input.field.name == name; });
  return found == inputs().end() ? nullptr : &*found;
}

} // namespace

States new_packets(Interpreter& interpreter, unsigned number, bool has_ipv6, const Code& prepare,
                   const Slots& inherited) {
  Space& space = interpreter.space;
  const auto symbol = [&](const Field& field) {
    const Input* input = input_for(field.name);
    return space.symbol((number == 1 ? "" : fmt::format("in{}.", number)) + name_of(field.name), field.width,
                        field.notation, true, input ? input->usual : 0);
  };
  for (const Input& input : inputs()) symbol(input.field);
  States packets;
  for (const bool is_v6 : {false, true}) {
    if (is_v6 && !has_ipv6) break;
    Slots slots = inherited;
    const int transport = eth::bits + (is_v6 ? ip6::bits : ip::bits);
    const std::pair<const char*, int> tags[]{{"START", 0},
                                             {"L2", 0},
                                             {"L3", eth::bits},
                                             {"L4", transport},
                                             {"PAYLOAD", transport + tcp::bits},
                                             {"END", transport + tcp::bits + 8 * payload::bytes}};
    for (const auto& [name, position] : tags)
      put(slots, {.kind = Slot::Kind::Tag,
                  .key = static_cast<int32_t>(name_id(name)),
                  .value = static_cast<uint32_t>(position)});
    for (const auto& group :
         {{vlan}, eth::fields, is_v6 ? ip6::fields : ip::fields, tcp::fields, payload::fields})
      for (const Field& field : group) {
        Slot slot = *slot_for(slots, field, Slot::everyone);
        slot.value = field == eth::type     ? space.number(is_v6 ? 0x86dd : 0x0800, field.width)
                     : field == ip::version ? space.number(is_v6 ? 6 : 4, field.width)
                     : field == ip::ihl     ? space.number(5, field.width)
                                            : symbol(field);
        put(slots, slot);
      }
    const States prepared = interpreter.run_outside(prepare, interpreter.stores.add(slots), Bdd::All);
    packets.insert(packets.end(), prepared.begin(), prepared.end());
  }
  return packets;
}

bool is_notable(uint32_t name, Wide value) {
  if (const Input* input = input_for(name)) return input->is_major || value != input->usual;
  return value != 0 && name != eth::type.name && name != ip::version.name && name != ip::ihl.name;
}

} // namespace clew::net
