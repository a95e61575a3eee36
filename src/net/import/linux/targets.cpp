// The targets of iptables.
#include "net/import/linux/netfilter.h"
#include "net/import/linux/own_addresses.h"
#include "net/models/tcp_options.h"

namespace clew::net::kernel {
namespace {

using std::string_view;

class Target {
public:
  Target(const Context& context, Options& options, Source source)
      : context_(context), family_(context.family), options_(options), source_(source) {}

  std::optional<Code> verdict(string_view name) {
    // One object for each, so that all the rules with a verdict make one path.
    static const Code accept = leave("table"), back = leave("chain"), drop = fail("a rule drops it"),
                      reject = fail("a rule rejects it");
    if (name == "ACCEPT") return accept;
    if (name == "RETURN") return back;
    if (name == "DROP") return drop;
    if (name == "REJECT") return options_.take("--reject-with"), reject;
    if (is_among(name, "QUEUE NFQUEUE")) {
      while (options_.take("--queue-num --queue-balance --queue-bypass --queue-cpu-fanout")) continue;
      return branch(context_.import.unknown(source_, "the verdict of a program on a queue"), drop, accept);
    }
    if (is_among(name, "LOG NFLOG ULOG TRACE AUDIT CHECKSUM CLASSIFY SECMARK CONNSECMARK LED IDLETIMER "
                       "RATEEST SET ACCOUNT FLOWOFFLOAD"))
      return Code{};
    if (name == "NOTRACK" || (name == "CT" && options_.take("--notrack"))) return assign(state, Untracked);
    if (name == "CT" && !options_.take("--zone --zone-orig --zone-reply")) return Code{};
    return {};
  }

  std::optional<Code> translation(string_view name) {
    if (!is_among(name, "SNAT DNAT MASQUERADE REDIRECT NETMAP")) return {};
    const bool is_random = options_.take("--random --random-fully").has_value();
    while (options_.take("--random --random-fully --persistent")) continue;
    SourcePool pool{.prefers_own_port = !is_random};
    if (const auto ports = options_.take("--to-ports --to-port")) pool.ports = ports_in(ports->value(), '-');
    const std::optional<Option> to = options_.take("--to-source --to-destination --to");
    if (to.has_value() == is_among(name, "MASQUERADE REDIRECT"))
      refuse("the target lacks its address, or takes none");
    if (to && name != "NETMAP") read_pool(to->value(), pool);

    // A translation to the address that the packet has already counts as none.
    const bool is_open = pool.ports ||
                         (!pool.addresses.empty() && pool.addresses[0].low != pool.addresses[0].high) ||
                         (!to && !context_.host.knows_addresses);
    const auto note = [&](const Field& address, const Field& before, Translation kind) {
      return branch(is_open ? always() : ne(address, before), assign(translations, translations | kind));
    };
    const Connections::Ends original = connections_of(family_).original();
    const Code of_source = note(family_.src, original.src, OfSource),
               of_destination = note(family_.dst, original.dst, OfDestination);
    const Code leaves_host = assign(is_for_host, 0);
    const Code new_source = block({connections_of(family_).translate_source(pool), of_source});
    const Code new_port = !pool.ports ? nullptr
                                      : branch(is_random ? always() : !within(l4::dst, *pool.ports),
                                               choose(l4::dst, {*pool.ports}));
    Code code;
    if (name == "SNAT") code = new_source;
    if (name == "MASQUERADE") code = block({masquerade(context_, source_), new_source});
    if (name == "DNAT")
      code =
          block({pool.addresses.empty() ? nullptr : block({choose(family_.dst, pool.addresses), leaves_host}),
                 new_port, of_destination});
    if (name == "REDIRECT")
      code = block({branch(eq(in_interface, 0), assign(family_.dst, family_.width == 32 ? 0x7f000001 : 1),
                           redirect(context_, source_)),
                    assign(is_for_host, 1), new_port, of_destination});
    if (name == "NETMAP") {
      const Range net = range_of(prefix_in(to->value()));
      const auto map = [&](const Field& field) {
        return assign(field, (field & (net.high - net.low)) | net.low);
      };
      code = branch(is_after_routing, block({map(family_.src), new_source}),
                    block({map(family_.dst), leaves_host, of_destination}));
    }
    return block({code, leave("table")});
  }

  std::optional<Code> change(string_view name) {
    if (name == "MARK") return marked(mark, "--set-xmark", "--set-mark");
    if (name == "CONNMARK") return connection_marked();
    if (name == "TOS") return marked(family_.tos, "--set-tos", "");
    if (name == "DSCP")
      return assign(family_.tos, (family_.tos & 3) | number_in(needed("--set-dscp"), 6) << 2);
    if (name == "TTL" || name == "HL") {
      const Field& ttl = family_.ttl;
      if (const auto less = options_.take("--ttl-dec --hl-dec")) {
        const Wide step = number_in(less->value(), 8);
        return branch(gt(ttl, step), assign(ttl, ttl + (256 - step) % 256), assign(ttl, 0));
      }
      if (const auto more = options_.take("--ttl-inc --hl-inc")) {
        const Wide step = number_in(more->value(), 8);
        return branch(lt(ttl, 255 - step), assign(ttl, ttl + step), assign(ttl, 255));
      }
      return assign(ttl, number_in(needed("--ttl-set --hl-set"), 8));
    }
    if (name != "TCPMSS") return {};
    if (!options_.take("--clamp-mss-to-pmtu"))
      return tcp_option::clamp_mss(number_in(needed("--set-mss"), 16));
    std::vector<Rule> by_interface;
    for (size_t index = 0; index < context_.host.interfaces.size(); ++index)
      by_interface.push_back(
          {eq(out_interface, index + 1), tcp_option::clamp_mss(context_.host.interfaces[index].mtu -
                                                               (family_.header_bits + tcp::bits) / 8)});
    return first_match(by_interface);
  }

private:
  string_view needed(string_view names) {
    const std::optional<Option> option = options_.take(names);
    if (!option) refuse("the target needs one of: " + std::string(names));
    return option->value();
  }

  /// `1.2.3.4-1.2.3.9:80-90`, `[::1]:80`, `::1` or `:80`.
  void read_pool(string_view text, SourcePool& pool) const {
    const size_t colon = text.rfind(':');
    if (colon != text.npos && (text.find(':') == colon || text[colon - 1] == ']')) {
      pool.ports = ports_in(text.substr(colon + 1), '-');
      text = text.substr(0, colon);
    }
    const std::vector<string_view> ends = split(text, "[]-");
    if (ends.empty()) return;
    const Prefix low = prefix_in(ends.front()), high = prefix_in(ends.back());
    if (low.width != family_.width || high.width != family_.width)
      refuse_word(text, "an " + family_.name + " address");
    pool.addresses = {{low.address, high.address}};
  }

  /// `exclusive` clears the mask's bits and flips the value's; `inclusive` sets them.
  Code marked(const Field& field, string_view exclusive, string_view inclusive) {
    const std::optional<Option> set = options_.take(inclusive);
    Marking marking = marking_in(set ? set->value() : needed(exclusive));
    if (set) marking.mask |= marking.value;
    const Wide all = wide_mask(field.width);
    return assign(field, (field & (~marking.mask & all)) ^ (marking.value & all));
  }

  Code connection_marked() {
    const bool saves = options_.take("--save-mark").has_value();
    if (!saves && !options_.take("--restore-mark"))
      return if_tracked(marked(connection_mark, "--set-xmark", "--set-mark"));
    const auto mask = [&](string_view name, Wide otherwise) {
      const std::optional<Option> option = options_.take(name);
      return option ? number_in(option->value(), 32) : otherwise;
    };
    const Wide both = mask("--mask", wide_mask(32)), of_packet = mask("--nfmask", both),
               of_connection = mask("--ctmask", both);
    return if_tracked(
        saves ? assign(connection_mark, (connection_mark & uint32_t(~of_connection)) ^ (mark & of_packet))
              : assign(mark, (mark & uint32_t(~of_packet)) ^ (connection_mark & of_connection)));
  }

  static Code if_tracked(Code code) {
    return branch(eq(state, New) || eq(state, Established), std::move(code));
  }

  const Context& context_;
  const Family& family_;
  Options& options_;
  Source source_;
};

} // namespace

std::optional<Code> target_of(const Context& context, string_view name, Options& options, Source source) {
  Target target(context, options, source);
  std::optional<Code> code = target.verdict(name);
  if (!code) code = target.translation(name);
  return code ? code : target.change(name);
}

} // namespace clew::net::kernel
