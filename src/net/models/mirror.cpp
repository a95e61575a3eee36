#include "net/models/mirror.h"

#include "net/models/neighbours.h"

namespace clew::net {

Code swap(const Field& a, const Field& b) {
  const Field held = local("_held", a.width);
  return block({allocate(held), assign(held, a), assign(a, b), assign(b, held), deallocate(held)});
}

Code swap_ends(const Family& family) {
  return block({swap(family.src, family.dst), branch(family.has_ports(), swap(l4::src, l4::dst))});
}

Code mirror() {
  const auto answer = [](const Family& family) {
    const Code acknowledge =
        branch(masked(tcp::flags, tcp::syn, tcp::syn | tcp::acknowledges),
               assign(tcp::flags, tcp::syn | tcp::acknowledges), assign(tcp::flags, tcp::acknowledges));
    return block(
        {swap_ends(family), assign(family.ttl, 64),
         first_match({{eq(family.proto, protocol::tcp), acknowledge},
                      {family.is_icmp(family.echo_request), assign(l4::src, family.echo_reply << 8)}})});
  };
  return block({forget_next_hop(), swap(eth::src, eth::dst), by_family(answer)});
}

} // namespace clew::net
