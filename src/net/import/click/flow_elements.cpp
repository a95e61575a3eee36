// Elements that decide where a packet goes, and leave it as it is.
#include "net/import/click/router.h"
#include "net/import/click/tokens.h"
#include "net/models/neighbours.h"

namespace clew::net::click {
namespace {

using std::string_view;

Code nowhere(const Visit& visit) { return fail(visit.element.kind + " takes it"); }

Code to_numbered_output(const Visit& visit, const Expr& number) {
  std::vector<Rule> rules;
  for (const auto& [port, end] : visit.element.outputs)
    if (port <= 255) rules.push_back({eq(number, port), visit.out(port)});
  return first_match(rules, nowhere(visit));
}

Code classify(const Visit& visit, Expr (*pattern)(const Visit&, string_view)) {
  std::vector<Rule> rules;
  for (const std::string& argument : visit.element.arguments)
    rules.push_back({pattern(visit, argument), visit.out(rules.size())});
  return first_match(rules, fail("no pattern matches"));
}

Code filter(const Visit& visit) {
  std::vector<Rule> rules;
  const Code deny = fail("IPFilter denies it");
  for (const string_view argument : visit.element.arguments) {
    const string_view action = argument.substr(0, argument.find_first_of(" \t\n"));
    const Code code =
        is_among(action, "deny drop") ? deny : visit.out(action == "allow" ? 0 : integer_in(action, 16));
    rules.push_back(
        {action == argument ? always() : ip_pattern(visit, argument.substr(action.size())), code});
  }
  return visit.on(ipv4(), first_match(rules, deny));
}

/// Each route is `PREFIX [GATEWAY] OUTPUT`; the prefix may be two words, and keys for IPsec may follow.
Code look_up(const Visit& visit, const Family& family) {
  const bool has_keys = visit.element.kind == "RadixIPsecLookup";
  PrefixTable table{destination(family)};
  std::map<std::pair<Wide, Wide>, uint32_t> actions;
  for (const std::string& argument : visit.element.arguments) {
    std::vector<std::string> words = words_of(argument);
    if (has_keys && words.size() > 3) words.resize(3);
    if (words.size() < 2) refuse_word(argument, "a route");
    const std::optional<Wide> second = parse_ipv4(words[1]);
    if (words[0].find('/') == std::string::npos && second &&
        (words.size() == 4 || (words.size() == 3 && *second >> 24 == 255))) {
      words[0] += '/' + words[1];
      words.erase(words.begin() + 1);
    }
    const Prefix prefix = visit.router.prefix(visit, words[0], family.width, true);
    const Wide gateway =
        words.size() > 2 && words[1] != "-" ? visit.router.prefix(visit, words[1], family.width).address : 0;
    const Wide output = integer_in(words.back(), 16);
    const auto [known, is_new] = actions.try_emplace({gateway, output}, table.actions.size());
    if (is_new) {
      const Code out = has_keys && output == 0
                           ? branch(eq(ip::proto, protocol::esp), visit.out(0), visit.out(2))
                           : visit.out(output);
      table.actions.push_back(block({gateway ? assign(destination(family), gateway) : nullptr, out}));
    }
    table.add(prefix.address, prefix.length, known->second);
  }
  return lookup(std::move(table), lose("no route"));
}

Expr is_group_frame() { return masked(eth::dst, Wide{1} << 40, Wide{1} << 40); }

Code filter_by_host(const Visit& visit) {
  if (visit.position < 0)
    return visit.check(visit.unknown("what lies in bytes that are no Ethernet or IP header"));
  const Expr own = visit.router.mac(visit, visit.argument(0, "ETHER"));
  const Expr is_other =
      ne(eth::dst, own) && !is_group_frame() && !(has_next_hop() && eq(eth::dst, unresolved_mac));
  return visit.check(!((visit.flag(1, "DROP_OWN", false) ? eq(eth::src, own) : never()) ||
                       (visit.flag(2, "DROP_OTHER", true) ? is_other : never())));
}

Code check_length(const Visit& visit) {
  if (visit.position < 0) return visit.check(visit.unknown("the length of bytes that are no Ethernet frame"));
  const int most = int(visit.number(0, "LENGTH", 30)) + visit.position - at_ip;
  const Field ipv6_length = header("payload length", ip6::length.address, 16);
  if (most < 0) return visit.out(1);
  return visit.check((ipv4().is() && !ipv4().exceeds(most)) ||
                     (ipv6().is() && le(resize(ipv6_length, 32) + 40, most)));
}

/// Refuses an element that names another annotation, at `index` or by keyword.
const Field& usual_paint(const Visit& visit, size_t index) {
  if (visit.find(index, "ANNO")) refuse("Clew models only the usual paint annotation");
  return paint;
}

Expr has_paint(const Visit& visit) { return eq(usual_paint(visit, 1), visit.number(0, "COLOR", 8)); }

} // namespace

const std::vector<Model>& flow_models() {
  static const std::vector<Model> models{
      {"Queue SimpleQueue NotifierQueue FullNoteQueue ThreadSafeQueue QuickNoteQueue FrontDropQueue "
       "MixedQueue CPUQueue Unqueue2 "
       "TimedUnqueue DelayUnqueue LinkUnqueue Burster Shaper "
       "BandwidthShaper DelayShaper PrioSched "
       "RoundRobinSched StrideSched DRRSched SimpleRoundRobinSched SimplePrioSched TimeSortedSched Null "
       "Null1 PushNull PullNull Counter "
       "AverageCounter AggregateCounter PacketStore TimestampAccum TimeRange SetCycleCount CycleCountAccum "
       "Print IPPrint IP6Print ARPPrint "
       "Print80211 PrintWifi PrintTXFeedback SetTimestamp Align SetIPChecksum SetTCPChecksum "
       "SetUDPChecksum IPGWOptions "
       "IPReassembler FTPPortMapper EtherPad Pad IPsecESPEncap IPsecAuthHMACSHA1 IPsecAES "
       "IPsecDES",
       [](const Visit& visit) { return visit.out(); }},
      {"Unqueue RatedUnqueue BandwidthRatedUnqueue",
       [](const Visit& visit) {
         return visit.flag(99, "ACTIVE", true) ? visit.out() : fail(visit.element.kind + " is not active");
       }},
      {"Suppressor IPRateMonitor", [](const Visit& visit) { return visit.out(visit.input); }},
      {"Discard DiscardNoFree Idle TimedSink ToHostSniffers AddressInfo PortInfo AlignmentInfo ScheduleInfo "
       "StaticThreadSched "
       "SchedOrderTest SamplePackageElement BalancedThreadSched ControlSocket ChatterSocket DriverManager "
       "Message ClickyInfo QuitWatcher "
       "ProgressBar KernelFilter ARPTable "
       "IPRewriterPatterns RoundRobinIPMapper SourceIPHashMapper",
       nowhere},
      {"Script PokeHandlers",
       [](const Visit& visit) {
         return visit.any_output("what a script does with a packet", visit.position);
       }},
      {"ToDump ToIPSummaryDump", [](const Visit& visit) { return visit.out(); }},
      {"Tee PullTee",
       [](const Visit& visit) {
         std::vector<Code> copies;
         for (const auto& [port, end] : visit.element.outputs) copies.push_back(visit.out(port));
         return copies.empty() ? nowhere(visit) : fork(copies);
       }},
      {"Switch StaticSwitch",
       [](const Visit& visit) {
         const std::string output = visit.find(0, "OUTPUT").value_or("0");
         return output.starts_with('-') ? nowhere(visit) : visit.out(integer_in(output, 16));
       }},
      {"PullSwitch StaticPullSwitch",
       [](const Visit& visit) {
         return visit.find(0, "INPUT").value_or("0") == std::to_string(visit.input) ? visit.out()
                                                                                    : nowhere(visit);
       }},
      {"RoundRobinSwitch StrideSwitch RandomSwitch HashSwitch CPUSwitch RoundRobinUnqueue Meter "
       "BandwidthMeter RatedSplitter BandwidthRatedSplitter Block",
       [](const Visit& visit) {
         return visit.any_output("the choice of a meter or a load balancer", visit.position);
       }},
      {"RED AdaptiveRED CoDel PI RandomSample",
       [](const Visit& visit) { return visit.check(visit.unknown("a random drop")); }},
      {"Classifier", [](const Visit& visit) { return classify(visit, byte_pattern); }},
      {"IPClassifier", [](const Visit& visit) { return visit.on(ipv4(), classify(visit, ip_pattern)); }},
      {"IPFilter", filter},
      {"StaticIPLookup LinearIPLookup SortedIPLookup RadixIPLookup DirectIPLookup RangeIPLookup "
       "LookupIPRoute LookupIPRouteMP RadixIPsecLookup",
       [](const Visit& visit) { return look_up(visit, ipv4()); }},
      {"LookupIP6Route", [](const Visit& visit) { return look_up(visit, ipv6()); }},
      {"Paint",
       [](const Visit& visit) {
         return block({assign(usual_paint(visit, 1), visit.number(0, "COLOR", 8)), visit.out()});
       }},
      {"CheckPaint", [](const Visit& visit) { return visit.check(has_paint(visit)); }},
      {"PaintTee",
       [](const Visit& visit) {
         return branch(has_paint(visit), fork({visit.out(0), visit.out(1)}), visit.out(0));
       }},
      {"PaintSwitch", [](const Visit& visit) { return to_numbered_output(visit, usual_paint(visit, 0)); }},
      {"SetPacketType",
       [](const Visit& visit) {
         visit.router.import.assume(visit.source,
                                    "a frame is a broadcast by its address, whatever SetPacketType says");
         return visit.out();
       }},
      {"HostEtherFilter", filter_by_host},
      {"DropBroadcasts", [](const Visit& visit) { return visit.check(!is_group_frame()); }},
      {"CheckLength", check_length},
      {"CheckTCPHeader",
       [](const Visit& visit) { return visit.on(ipv4(), visit.check(eq(ip::proto, protocol::tcp))); }},
      {"CheckUDPHeader",
       [](const Visit& visit) { return visit.on(ipv4(), visit.check(eq(ip::proto, protocol::udp))); }},
      {"CheckICMPHeader",
       [](const Visit& visit) { return visit.on(ipv4(), visit.check(eq(ip::proto, protocol::icmp))); }},
      {"IPFragmenter",
       [](const Visit& visit) {
         const Expr may_split = visit.flag(1, "HONOR_DF", true) ? masked(ip::flags, 0, 2) : always();
         return visit.on(ipv4(), visit.check(may_split || !ipv4().exceeds(visit.number(0, "MTU", 16))));
       }},
      // No ARP or neighbour discovery message is followed, so these see only what they pass over.
      {"ARPResponder CheckARPHeader IP6NDAdvertiser", [](const Visit& visit) { return visit.out(1); }},
      {"ICMPError ICMP6Error",
       [](const Visit& visit) {
         visit.router.import.assume(visit.source, "the ICMP errors that Click sends are not followed");
         return fail("answered with an ICMP error");
       }},
  };
  return models;
}

} // namespace clew::net::click
