#include "net/import/linux/host.h"

namespace clew::net::kernel {

size_t Host::interface(std::string_view wanted) {
  for (size_t index = 0; index < interfaces.size(); ++index)
    if (interfaces[index].name == wanted) return index;
  interfaces.push_back({std::string(wanted)});
  return interfaces.size() - 1;
}

std::vector<Range> Host::addresses(const Family& family) const {
  std::vector<Range> all{family.width == 32 ? Range{0x7f000000, 0x7fffffff} : Range{1, 1}};
  for (const Interface& each : interfaces) {
    for (const Prefix& own : each.addresses) {
      // On the loopback, IPv4 makes the whole subnet local.
      const bool is_whole = each.name == "lo" && own.width == 32;
      if (own.width == family.width)
        all.push_back(is_whole ? range_of(own) : Range{own.address, own.address});
    }
  }
  const auto& routes = stacks[family.width != 32].routes;
  if (const auto own = routes.find("local"); own != routes.end())
    for (const KernelRoute& route : own->second)
      if (route.type == "local") all.push_back(range_of(route.prefix));
  return all;
}

std::vector<Range> Host::broadcasts(const Family& family) const {
  if (family.width != 32) return {};
  std::vector<Range> all{{0xffffffff, 0xffffffff}};
  for (const Interface& each : interfaces)
    for (const Prefix& own : each.addresses)
      if (own.width == 32 && own.length < 31 && each.is_up)
        all.push_back({range_of(own).high, range_of(own).high});
  return all;
}

std::optional<unsigned> Host::setting(const std::string& wanted) const {
  const auto found = settings.find(wanted);
  return found == settings.end() ? std::nullopt : std::optional(found->second);
}

Expr Context::is_interface(const Field& field, std::string_view pattern) const {
  std::vector<Expr> tests;
  const std::string_view stem = pattern.substr(0, pattern.size() - 1);
  for (size_t index = 0; index < host.interfaces.size(); ++index)
    if (const std::string& name = host.interfaces[index].name;
        name == pattern || (pattern.ends_with('+') && name.starts_with(stem)))
      tests.push_back(eq(field, index + 1));
  return pattern == "+" ? always() : any_of(tests);
}

Expr Context::is_own(const Field& address, Source source) const {
  Expr known = within(address, host.addresses(family));
  if (host.knows_addresses) return known;
  return known || (address == family.dst
                       ? is_for_host
                       : import.unknown(source, "without `ip addr`, whether a source is the host's own"));
}

} // namespace clew::net::kernel
