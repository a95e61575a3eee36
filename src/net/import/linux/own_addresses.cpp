#include "net/import/linux/own_addresses.h"

#include "net/models/neighbours.h"

#include <span>

namespace clew::net::kernel {
namespace {

/// The first ten bits of an IPv6 address.
enum class Scope : uint16_t { Global, Link = 0xfe80 >> 6, Site = 0xfec0 >> 6 };

Scope scope_of(const Prefix& address) {
  const auto bits = static_cast<Scope>(address.address >> 118);
  return bits == Scope::Link || bits == Scope::Site ? bits : Scope::Global;
}

Expr is_bound_for(const Family& family, Scope scope) {
  return family.width == 32 ? never() : in_prefix(family.dst, Wide{static_cast<uint16_t>(scope)} << 118, 10);
}

std::vector<Prefix> addresses_of(std::span<const Interface> interfaces, const Family& family, Scope scope) {
  std::vector<Prefix> found;
  for (const Interface& interface : interfaces)
    for (const Prefix& own : interface.addresses)
      if (const bool is_loopback = own.width == 32 ? own.address >> 24 == 127 : own.address == 1;
          own.width == family.width && scope_of(own) == scope && !is_loopback)
        found.push_back(own);
  return found;
}

/// IPv4 takes the address in the subnet of the next hop, and IPv6 the one that has most leading bits in
/// common with the destination.
Code take_nearest(const Family& family, const std::vector<Prefix>& candidates, Code otherwise) {
  if (candidates.empty()) return otherwise;
  const Field& hop = next_hop(family);
  std::vector<Rule> rules;
  if (family.width == 32)
    for (const Prefix& own : candidates)
      rules.push_back({exists(hop) && within(hop, range_of(own)), assign(family.src, own.address)});
  else if (candidates.size() > 1)
    for (unsigned length = family.width; length > 0; --length)
      for (const Prefix& own : candidates)
        if (length <= own.length)
          rules.push_back({in_prefix(family.dst, own.address, length), assign(family.src, own.address)});
  return first_match(rules, assign(family.src, candidates[0].address));
}

Code no_address() { return fail("the interface has no address"); }

bool is_unknown(const Context& context, Source source) {
  if (!context.host.knows_addresses)
    context.import.assume(source, "without `ip addr`, the address of an interface may be any");
  return !context.host.knows_addresses;
}

} // namespace

Code masquerade(const Context& context, Source source) {
  const Family& family = context.family;
  if (is_unknown(context, source))
    return assign(family.src, symbolic(family.width, "interface address", family.src.notation));
  const std::vector<Interface>& all = context.host.interfaces;
  const Code any_global = take_nearest(family, addresses_of(all, family, Scope::Global), nullptr);
  const Code any_of_site = take_nearest(family, addresses_of(all, family, Scope::Site), nullptr);
  std::vector<Rule> by_interface;
  for (size_t index = 0; index < all.size(); ++index) {
    const auto own = [&](Scope scope, Code otherwise) {
      return take_nearest(family, addresses_of({&all[index], 1}, family, scope), std::move(otherwise));
    };
    // The scope counts for more than the interface, so one without a fitting address borrows another's.
    const Code link = own(Scope::Link, nullptr), site = own(Scope::Site, any_of_site),
               global = own(Scope::Global, any_global);
    const Code widest = global ? global : site ? site : link ? link : no_address();
    by_interface.push_back(
        {eq(out_interface, index + 1),
         first_match({{is_bound_for(family, Scope::Link), link ? link : own(Scope::Global, no_address())},
                      {is_bound_for(family, Scope::Site), site ? site : widest}},
                     widest)});
  }
  return first_match(by_interface, no_address());
}

Code redirect(const Context& context, Source source) {
  if (is_unknown(context, source)) return {};
  const Family& family = context.family;
  std::vector<Rule> rules;
  for (size_t index = 0; index < context.host.interfaces.size(); ++index)
    for (const Prefix& own : context.host.interfaces[index].addresses) {
      // A destination of narrow scope takes only an address of that scope.
      const auto fits = [&](Scope scope) {
        return scope_of(own) == scope ? always() : !is_bound_for(family, scope);
      };
      if (own.width == family.width)
        rules.push_back({eq(in_interface, index + 1) && fits(Scope::Link) && fits(Scope::Site),
                         assign(family.dst, own.address)});
    }
  return first_match(rules, no_address());
}

} // namespace clew::net::kernel
