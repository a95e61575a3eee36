#include "net/models/tcp_options.h"

#include "net/models/family.h"

#include <algorithm>

namespace clew::net::tcp_option {
namespace {

Code if_tcp(Code code) {
  // The protocol is at the same place whatever names it, and naming IPv6's would ask for IPv6 packets.
  const Field next_header = header("next_header", ip6::proto.address, 8);
  const Expr is_tcp =
      (ipv4().is() && eq(ip::proto, protocol::tcp)) || (ipv6().is() && eq(next_header, protocol::tcp));
  return branch(exists(present(mss)) && is_tcp, std::move(code));
}

} // namespace

Field present(unsigned kind) { return global("OPT_" + std::to_string(kind), 1); }
Field size(unsigned kind) { return global("SZ_" + std::to_string(kind), 8); }
Field data(unsigned kind) { return global("DATA_" + std::to_string(kind), 32); }

void enable(Network& network, const std::vector<unsigned>& kinds) {
  // MSS, window scale, SACK permitted, SACK, timestamps, MD5, multipath and fast open.
  std::vector<unsigned> all{mss, 3, 4, 5, 8, 19, 30, 34};
  all.insert(all.end(), kinds.begin(), kinds.end());
  std::vector<Code> steps{network.prepare};
  for (const unsigned kind : all) {
    for (const Field& field : {present(kind), size(kind), data(kind)}) {
      if (std::find(network.fields.begin(), network.fields.end(), field) != network.fields.end()) continue;
      network.fields.push_back(field);
      steps.push_back(assign(field, symbolic(field.width, name_of(field.name))));
    }
  }
  network.prepare = block(steps);
}

Code strip(const std::vector<unsigned>& kinds) {
  std::vector<Code> steps;
  steps.reserve(kinds.size());
  for (const unsigned kind : kinds) steps.push_back(assign(present(kind), 0));
  return if_tcp(block(steps));
}

Code allow_only(const std::vector<unsigned>& kinds) {
  return if_tcp(for_each("OPT_*", [kinds](const Field& option) -> Code {
    const auto is_it = [&](unsigned kind) { return present(kind).name == option.name; };
    return std::any_of(kinds.begin(), kinds.end(), is_it) ? nullptr : assign(option, 0);
  }));
}

Code set(unsigned kind, Wide bytes, Wide value) {
  return if_tcp(block({assign(present(kind), 1), assign(size(kind), bytes), assign(data(kind), value)}));
}

Code clamp_mss(unsigned limit) {
  return if_tcp(branch(present(mss) && gt(data(mss), limit), assign(data(mss), limit)));
}

} // namespace clew::net::tcp_option
