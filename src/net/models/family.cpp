#include "net/models/family.h"

namespace clew::net {

const Family& ipv4() {
  static const Family family{"ipv4",         32,      ip::bits, 4,          0x0800,    protocol::ipv4,
                             protocol::icmp, 8,       0,        0,          ip::src,   ip::dst,
                             ip::proto,      ip::ttl, ip::tos,  ip::length, ip::fields};
  return family;
}

const Family& ipv6() {
  static const Family family{"ipv6",          128,      ip6::bits, 6,           0x86dd,     protocol::ipv6,
                             protocol::icmp6, 128,      129,       40,          ip6::src,   ip6::dst,
                             ip6::proto,      ip6::ttl, ip6::tos,  ip6::length, ip6::fields};
  return family;
}

Expr Family::has_ports() const {
  return any_of(
      {eq(proto, protocol::tcp), eq(proto, protocol::udp), eq(proto, 33), eq(proto, 132), eq(proto, 136)});
}

Expr Family::is_multicast(const Expr& address) const {
  return width == 32 ? in_prefix(address, 0xe0000000, 4) : in_prefix(address, Wide{0xff} << 120, 8);
}

Expr Family::exceeds(unsigned bytes) const {
  if (bytes < uncounted_bytes) return always();
  return bytes - uncounted_bytes >= 0xffff ? never() : gt(length, bytes - uncounted_bytes);
}

Code by_family(const std::function<Code(const Family&)>& code, Code otherwise) {
  return first_match({{ipv4().is(), code(ipv4())}, {ipv6().is(), code(ipv6())}}, std::move(otherwise));
}

Range range_of(const Prefix& prefix) {
  const Wide host = wide_mask(prefix.width - prefix.length);
  return {prefix.address & ~host, prefix.address | host};
}

Expr within(const Expr& value, Range range) {
  return range.low > range.high ? never() : in_range(value, range.low, range.high);
}

Expr within(const Expr& value, const std::vector<Range>& ranges) {
  std::vector<Expr> tests;
  tests.reserve(ranges.size());
  for (const Range& range : ranges) tests.push_back(within(value, range));
  return any_of(tests);
}

Code choose(const Field& field, const std::vector<Range>& ranges) {
  if (ranges.size() == 1 && ranges[0].low == ranges[0].high) return assign(field, ranges[0].low);
  const Expr any = symbolic(field.width, "chosen " + name_of(field.name), field.notation);
  return block({assign(field, any), suppose(within(field, ranges))});
}

Code shift(const Field& field, Range from, Wide to) {
  const Wide span = from.high - from.low;
  if (from.low == to) return {};
  if (span == 0) return assign(field, to);
  const bool is_aligned = (span & (span + 1)) == 0 && ((from.low | to) & span) == 0;
  return assign(field, is_aligned ? (field & span) | to : field + ((to - from.low) & wide_mask(field.width)));
}

Code one_of(const std::vector<Code>& arms) {
  if (arms.size() <= 1) return arms.empty() ? nullptr : arms[0];
  const auto middle = arms.begin() + arms.size() / 2;
  return branch(symbolic(1, "choice"), one_of({middle, arms.end()}), one_of({arms.begin(), middle}));
}

Code discard(const std::vector<Field>& fields) {
  std::vector<Code> steps;
  steps.reserve(fields.size());
  for (const Field& field : fields) steps.push_back(branch(exists(field), deallocate(field)));
  return block(steps);
}

} // namespace clew::net
