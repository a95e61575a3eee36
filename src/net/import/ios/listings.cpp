// Reads the tables that `show` prints. They can have a million lines, so a line allocates nothing, and the
// part after its key is read once for each different text.
#include "net/import/ios/device.h"

#include <algorithm>
#include <utility>

namespace clew::net::ios {
namespace {

using std::string_view;
using Kind = NextHop::Kind;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_blank(char c) { return c == ' ' || c == '\t'; }

/// Leaves `rest` at the word after.
string_view take_word(string_view& rest) {
  const char *at = rest.data(), *end = at + rest.size();
  while (at < end && is_blank(*at)) ++at;
  const char* start = at;
  while (at < end && !is_blank(*at)) ++at;
  const string_view word(start, at);
  while (at < end && is_blank(*at)) ++at;
  rest = {at, end};
  return word;
}

bool is_interface(string_view word) {
  return word.size() > 2 && std::isalpha(static_cast<unsigned char>(word[0])) != 0 && is_digit(word.back()) &&
         !parse_ipv6(word);
}

/// As in `10.0.0.1  Gi0/1`, `[110/2] via 10.0.0.1, 1d02h, Vlan5` or `attached to Vlan5`. Nothing for a mere
/// metric.
std::optional<NextHop> hop_in(string_view text) {
  NextHop hop;
  for (const string_view word : split(text, " \t,")) {
    if (word == "receive")
      hop.kind = Kind::Receive;
    else if (is_among(word, "drop discard"))
      hop.kind = Kind::Drop;
    else if (is_among(word, "no route"))
      hop.kind = Kind::Unrouted;
    else if (word == "multicast")
      hop.kind = Kind::Multicast;
    else if (const std::optional<Prefix> gateway = parse_prefix(word))
      hop.gateway = gateway->address;
    else if (is_interface(word))
      hop.interface = short_name(word);
    else if (word[0] != '[' && !is_digit(word[0]) &&
             !is_among(word, "attached to for nexthop via is directly connected a summary tag"))
      refuse_word(word, "part of a next hop");
  }
  if (hop.gateway == Wide{0}) hop.gateway.reset();
  return hop == NextHop() ? std::nullopt : std::optional(hop);
}

class Reader {
public:
  Reader(Device& device, Listing listing, bool is_whole)
      : device_(device), listing_(listing), is_whole_(is_whole) {}

  void read(string_view line, Source source) {
    source_ = source;
    string_view rest = line;
    const string_view first = take_word(rest);
    if (!is_digit(first[0]) && first != "*")
      if (const Listing next = listing_of(line); next != Listing::None) listing_ = next;
    if (line.find_first_not_of("-+= \t") == line.npos) return;
    if (listing_ == Listing::Routes) read_route(line);
    if (listing_ == Listing::Neighbours) read_neighbour(line);
    if (listing_ == Listing::Stations) read_station(line);
    if (listing_ == Listing::SpanningTree) read_tree(line);
  }

private:
  void read_route(string_view line) {
    string_view rest = line, word = take_word(rest);
    std::optional<Prefix> prefix = parse_prefix(word);
    const bool is_local = word == "L" || word == "LC", is_continued = is_blank(line[0]);
    if (!prefix && (is_among(word, "Prefix Codes: Gateway IPv6") || line.find(" - ") != line.npos)) return;
    for (int codes = 0; !prefix && !is_continued && codes < 3 && word.size() <= 5; ++codes)
      prefix = parse_prefix(word = take_word(rest));
    if (prefix && rest.starts_with("is ") && rest.find("subnetted") != rest.npos)
      return void(subnets_ = *prefix);
    const bool has_length = word.find('/') != word.npos;
    if (is_continued && !(prefix && has_length)) return add_hop(line);
    routes_ = nullptr;
    if (!prefix) refuse("it is no route");
    if (!has_length) {
      if (!subnets_) refuse("the prefix has no length");
      prefix->length = subnets_->length;
    }
    routes_ = &device_.routes[prefix->width == 32 ? 0 : 1];
    routes_->rows.push_back({prefix->address, source_, 0, static_cast<uint8_t>(prefix->length)});
    add_hop(is_local && prefix->width == 32 ? "receive" : rest);
  }

  void add_hop(string_view text) {
    if (!routes_) refuse("there is no prefix before it");
    uint32_t& action = routes_->rows.back().action;
    auto& known = added_[routes_ == device_.routes.data() ? 0 : 1][action];
    if (const auto found = known.find(text); found != known.end()) return void(action = found->second);
    std::vector<NextHop> hops = routes_->lists[action];
    if (const std::optional<NextHop> hop = hop_in(text)) {
      // A wrapped line leaves the interface on its own.
      if (!hops.empty() && hops.back().interface.empty() && Words(text).peek(1).empty() && !hop->gateway)
        hops.back().interface = hop->interface;
      else
        hops.push_back(*hop);
    }
    action = known[text] = routes_->number(hops);
  }

  void read_neighbour(string_view line) {
    string_view rest = line;
    const string_view kind = take_word(rest);
    if (kind == "Protocol") return;
    if (is_interface(kind) && rest.empty() && !device_.neighbours.empty())
      return void(device_.neighbours.back().interface = short_name(kind));
    const std::optional<Wide> address = parse_ipv4(take_word(rest));
    const bool is_own = take_word(rest) == "-";
    const string_view hardware = take_word(rest);
    if (kind == "Internet" && hardware == "Incomplete") return;
    const std::optional<Wide> mac = parse_mac(hardware);
    if (kind != "Internet" || !address || !mac) refuse("it is no ARP entry");
    take_word(rest);
    device_.neighbours.push_back({*address, *mac, is_own ? short_name(rest) : "", is_own});
  }

  void read_station(string_view line) {
    string_view rest = line, word = take_word(rest);
    if (word.size() == 1 && !is_digit(word[0]))
      word = take_word(rest);
    else if (word.starts_with('*'))
      word.remove_prefix(1);
    const std::optional<Wide> mac = parse_mac(take_word(rest));
    if (!mac) {
      if (is_among(word, "Mac Vlan vlan VLAN Total Legend: age n/a Unicast Multicast Displaying - S R") ||
          line.find(" - ") != line.npos)
        return;
      if (!is_blank(line[0]) || device_.stations.empty()) refuse("it is no entry of a MAC table");
      return add_ports(line.substr(line.find_first_not_of(" \t")));
    }
    const unsigned number = is_among(word, "All --- N/A -") ? 0 : vlan_in(word);
    device_.stations.push_back({static_cast<uint64_t>(*mac), source_, 0, static_cast<uint16_t>(number)});
    // The columns between the type and the ports differ between models: learning, age, protocols.
    take_word(rest);
    for (string_view after = rest; !rest.empty(); rest = after)
      if (const string_view column = take_word(after); !is_digit(column[0]) &&
                                                       !is_among(column, "Yes No - ~~~ F T") &&
                                                       !column.starts_with("ip") && column != "other")
        break;
    add_ports(rest);
  }

  void add_ports(string_view text) {
    Station& station = device_.stations.back();
    auto& known = added_[2][station.ports];
    if (const auto found = known.find(text); found != known.end()) return void(station.ports = found->second);
    std::vector<std::string> ports = device_.port_lists[station.ports];
    for (const string_view word : split(text, ", \t")) {
      if (word == "Router" || word.starts_with("Vl"))
        ports.emplace_back("router");
      else if (is_interface(word))
        ports.push_back(short_name(word));
      else if (!is_among(word, "Switch CPU Drop <drop>"))
        refuse_word(word, "a port");
    }
    device_.port_lists.push_back(std::move(ports));
    station.ports = known[text] = device_.port_lists.size() - 1;
  }

  void read_tree(string_view line) {
    Words words(line);
    const string_view first = words.take();
    if (first.starts_with("VLAN") && words.done()) {
      vlan_ = 0;
      device_.in_spanning_tree.set(vlan_ = vlan_in(first.substr(4)));
      if (is_whole_) device_.in_spanning_tree.set();
    } else if (is_interface(first) && !words.done() && vlan_ != 0) {
      words.expect("Desg Root Altn Back Mstr Disb");
      device_.interfaces[short_name(first)].forwarding.set(vlan_, words.take() == "FWD");
    } else if (!is_blank(line[0]) && !is_among(first, "Interface Peer(STP) Edge P2p Shr") &&
               !line.starts_with("-")) {
      refuse("only spanning trees for each VLAN are understood");
    }
  }

  Device& device_;
  Listing listing_;
  bool is_whole_;
  Source source_;
  Routes* routes_ = nullptr; ///< of the last prefix
  std::optional<Prefix> subnets_;
  unsigned vlan_ = 0;
  /// What a list of hops of either family, or of ports, becomes with a further text.
  std::array<std::unordered_map<uint32_t, std::unordered_map<string_view, uint32_t>>, 3> added_;
};

} // namespace

Listing listing_of(string_view line) {
  string_view rest = line;
  const string_view first = take_word(rest), second = take_word(rest), third = take_word(rest);
  if ((first == "Prefix" && second == "Next") || (first == "Codes:" && third == "-") ||
      (first == "IPv6" && second == "Routing") || (first == "Gateway" && third == "last") ||
      (first == "nexthop" && parse_ipv6(second)) || (first == "attached" && second == "to") ||
      (first.find('/') != first.npos && parse_prefix(first) &&
       (parse_ipv4(second) || is_among(second, "attached receive drop"))))
    return Listing::Routes;
  if ((first == "Protocol" && second == "Address") || (first == "Internet" && parse_ipv4(second)))
    return Listing::Neighbours;
  if ((is_among(first, "vlan Vlan VLAN") && is_among(second, "mac Mac MAC")) ||
      (first == "Mac" && third == "Table") || (first == "*" && parse_number(second) && parse_mac(third)) ||
      (parse_number(first) && second.size() == 14 && parse_mac(second)))
    return Listing::Stations;
  return (first == "Spanning" && second == "tree") ||
                 (first.size() == 8 && first.starts_with("VLAN") && second.empty())
             ? Listing::SpanningTree
             : Listing::None;
}

void read_listings(Import& import, const Text& text, Listing listing, Device& device) {
  for (Routes& routes : device.routes) routes.number({});
  if (device.port_lists.empty()) device.port_lists.emplace_back();
  const std::string& command = text.section->command;
  if (command.find(" vrf ") != command.npos)
    return import.network.not_understood(text.source(text.section->lines[0]), "the table of a VRF");
  if (listing == Listing::Stations)
    device.stations.reserve(device.stations.size() + text.section->lines.size());
  Reader reader(device, listing, command.find(" vl") == command.npos);
  const Line* current = nullptr;
  const std::function<void()> read = [&] { reader.read(current->text, text.source(*current)); };
  for (const Line& line : text.section->lines) import.read(text.source(*(current = &line)), line.text, read);
}

} // namespace clew::net::ios
