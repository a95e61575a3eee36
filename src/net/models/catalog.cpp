#include "net/models/catalog.h"

#include "base/error.h"
#include "base/text.h"
#include "net/models/connections.h"
#include "net/models/mirror.h"
#include "net/models/tcp_options.h"
#include "net/models/tunnels.h"

#include <algorithm>
#include <sstream>

namespace clew::net {
namespace {

/// Each reader takes its argument away, so that what is left over was not asked for.
class Call {
public:
  Call(Network& network, std::string_view name, ModelArguments arguments)
      : network(network), name_(name), left_(std::move(arguments)) {}

  bool has(const std::string& key) const { return left_.contains(key); }

  std::string text(const std::string& key) {
    auto argument = left_.extract(key);
    if (!argument) throw UserError("{} needs the argument {}", name_, key);
    return argument.mapped();
  }

  Wide number(const std::string& key, unsigned width) { return number_in(key, text(key), width); }
  std::optional<Wide> number_if_any(const std::string& key, unsigned width) {
    return has(key) ? std::optional(number(key, width)) : std::nullopt;
  }

  bool flag(const std::string& key, bool otherwise) {
    if (!has(key)) return otherwise;
    const std::string value = text(key);
    if (value == "true" || value == "True" || value == "1") return true;
    if (value == "false" || value == "False" || value == "0") return false;
    refuse(key, value, "true or false");
  }

  Prefix prefix(const std::string& key) {
    const std::string value = text(key);
    if (const auto prefix = parse_prefix(value)) return *prefix;
    refuse(key, value, "an IP address");
  }

  Range ports(const std::string& key) {
    const std::string value = text(key);
    const Range range{number_in(key, value.substr(0, value.find_first_of("-.")), 16),
                      number_in(key, value.substr(value.find_last_of("-.") + 1), 16)};
    if (range.low > range.high) refuse(key, value, "a range from low to high");
    return range;
  }

  /// Also enables those options.
  std::vector<unsigned> option_kinds(const std::string& key) {
    std::string list = text(key);
    std::replace_if(
        list.begin(), list.end(), [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
    std::istringstream words(list);
    std::vector<unsigned> kinds;
    for (std::string word; words >> word;) kinds.push_back(number_in(key, word, 8));
    tcp_option::enable(network, kinds);
    return kinds;
  }

  OuterHeader outer() {
    const Prefix src = prefix("src"), dst = prefix("dst");
    if (src.width != dst.width) throw UserError("{}: src and dst must both be IPv4 or both IPv6", name_);
    return {family_of(src.width), src.address, dst.address, number_if_any("ttl", 8).value_or(64),
            unsigned(number_if_any("mtu", 16).value_or(65535))};
  }

  /// The far end of a tunnel, which takes what is sent to `dst`, or else anything.
  Code tunnel_end(const std::function<Code(const Family&)>& open) {
    if (!has("dst")) return by_family(open, fail("not an IP packet"));
    const Prefix own = prefix("dst");
    const Family& family = family_of(own.width);
    return block(
        {constrain(family.is() && within(family.dst, range_of(own)), "not for this end of the tunnel"),
         open(family)});
  }

  void name_fields(const std::vector<Field>& fields) {
    for (const Field& field : fields)
      if (std::find(network.fields.begin(), network.fields.end(), field) == network.fields.end())
        network.fields.push_back(field);
  }

  void finish() const {
    if (!left_.empty()) throw UserError("{} has no argument {}", name_, escaped(left_.begin()->first));
  }

  Network& network;

private:
  [[noreturn]] void refuse(const std::string& key, const std::string& value, std::string_view wanted) const {
    throw UserError("{}: {} must be {}, not '{}'", name_, key, wanted, escaped(value));
  }

  Wide number_in(const std::string& key, const std::string& value, unsigned width) const {
    if (const auto number = parse_number(value); number && *number <= wide_mask(width)) return *number;
    refuse(key, value, "a number up to " + to_text(wide_mask(width), Notation::Decimal));
  }

  std::string_view name_;
  ModelArguments left_;
};

Code nat_out(Call& call) {
  const Prefix address = call.prefix("address");
  const Family& family = family_of(address.width);
  SourcePool pool{{range_of(address)}};
  if (call.has("ports")) pool.ports = call.ports("ports");
  pool.prefers_own_port = call.flag("keep_port", !pool.ports);
  pool.avoids_collisions = call.flag("unique", true);
  return branch(family.is(), open_connection(family, "nat", pool));
}

Code nat_static(Call& call, bool outwards) {
  const Prefix inside = call.prefix("inside"), outside = call.prefix("outside");
  if (inside.width != outside.width || inside.length != outside.length)
    throw UserError("a static NAT needs two prefixes of the same family and length");
  const Family& family = family_of(inside.width);
  const Field& field = outwards ? family.src : family.dst;
  const Range from = range_of(outwards ? inside : outside), to = range_of(outwards ? outside : inside);
  return branch(family.is() && within(field, from), shift(field, from, to.low));
}

Code replies_only(std::string_view table) {
  return by_family([&](const Family& family) { return require_connection(family, table); },
                   fail("not an IP packet"));
}

struct Model {
  std::string_view name;
  Code (*build)(Call&);
};

const Model models[] = {
    {"nat.out", nat_out},
    {"nat.in", [](Call&) { return replies_only("nat"); }},
    {"nat.static_out", [](Call& call) { return nat_static(call, true); }},
    {"nat.static_in", [](Call& call) { return nat_static(call, false); }},
    {"firewall.out",
     [](Call&) {
       return by_family([](const Family& family) { return open_connection(family, "firewall", {}); });
     }},
    {"firewall.in", [](Call&) { return replies_only("firewall"); }},
    {"mirror", [](Call&) { return mirror(); }},
    {"mtu",
     [](Call& call) {
       const unsigned bytes = call.number("bytes", 16);
       return by_family([&](const Family& family) {
         return constrain(!family.exceeds(bytes), "the packet exceeds the MTU");
       });
     }},
    {"ipip.encap", [](Call& call) { return ipip_encapsulate(call.outer()); }},
    {"ipip.decap", [](Call& call) { return call.tunnel_end(ipip_decapsulate); }},
    {"gre.encap",
     [](Call& call) {
       call.name_fields({gre::key});
       return gre_encapsulate(call.outer(), call.number_if_any("key", 32));
     }},
    {"gre.decap",
     [](Call& call) {
       const auto key = call.number_if_any("key", 32);
       return call.tunnel_end([&](const Family& family) { return gre_decapsulate(family, key); });
     }},
    {"vxlan.encap",
     [](Call& call) {
       call.name_fields({vxlan::vni});
       return vxlan_encapsulate(call.outer(), call.number("vni", 24),
                                call.number_if_any("port", 16).value_or(vxlan::port));
     }},
    {"vxlan.decap",
     [](Call& call) {
       const Wide vni = call.number("vni", 24), port = call.number_if_any("port", 16).value_or(vxlan::port);
       return call.tunnel_end([&](const Family& family) { return vxlan_decapsulate(family, vni, port); });
     }},
    {"mpls.push",
     [](Call& call) {
       call.name_fields({mpls::label, mpls::bottom, mpls::ttl});
       return mpls_push(call.number("label", 20));
     }},
    {"mpls.swap", [](Call& call) { return mpls_swap(call.number("label", 20)); }},
    {"mpls.pop", [](Call&) { return mpls_pop(); }},
    {"encrypt", [](Call& call) { return encrypt(call.text("key")); }},
    {"decrypt", [](Call& call) { return decrypt(call.text("key")); }},
    {"tcp_options",
     [](Call& call) {
       tcp_option::enable(call.network,
                          call.has("kinds") ? call.option_kinds("kinds") : std::vector<unsigned>{});
       return Code{};
     }},
    {"tcp_options.allow", [](Call& call) { return tcp_option::allow_only(call.option_kinds("kinds")); }},
    {"tcp_options.strip", [](Call& call) { return tcp_option::strip(call.option_kinds("kinds")); }},
    {"tcp_options.set",
     [](Call& call) {
       const unsigned kind = call.number("kind", 8);
       tcp_option::enable(call.network, {kind});
       return tcp_option::set(kind, call.number("size", 8), call.number("value", 32));
     }},
    {"tcp_options.clamp_mss",
     [](Call& call) {
       tcp_option::enable(call.network);
       return tcp_option::clamp_mss(call.number("bytes", 16));
     }},
};

} // namespace

Code model(Network& network, std::string_view name, const ModelArguments& arguments) {
  std::string names;
  for (const Model& model : models) {
    names.append(names.empty() ? "" : ", ").append(model.name);
    if (model.name != name) continue;
    Call call(network, model.name, arguments);
    Code code = model.build(call);
    call.finish();
    return code;
  }
  throw UserError("there is no model '{}'; the models are: {}", escaped(name), names);
}

} // namespace clew::net
