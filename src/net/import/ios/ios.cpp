#include "net/import/ios/ios.h"

#include "net/import/ios/device.h"

#include <algorithm>
#include <filesystem>

namespace clew::net {
namespace {

using ios::Listing;

bool is_configuration(const Text& text) {
  return std::ranges::any_of(text.section->lines, [](const Line& line) {
    const std::string_view words = line.text.substr(line.text.find_first_not_of(" \t"));
    return std::ranges::any_of(
               std::array{"interface ", "hostname ", "access-list ", "ip access-list ", "ip route "},
               [&](const char* start) { return words.starts_with(start); }) &&
           !words.ends_with('{');
  });
}

Listing listing_in(const Text& text) {
  const std::vector<Line>& lines = text.section->lines;
  for (size_t i = 0; i < std::min<size_t>(lines.size(), 12); ++i)
    if (const Listing listing = ios::listing_of(lines[i].text); listing != Listing::None) return listing;
  return Listing::None;
}

std::string hostname_in(const Text& text) {
  for (const Line& line : text.section->lines)
    if (line.text.starts_with("hostname ")) return std::string(Words(line.text).peek(1));
  return "";
}

/// Without what says which command the file holds: `core1_mac_table.txt` is of `core1`, and so is
/// `core1/arp`.
std::string name_from_path(const Text& text) {
  const std::filesystem::path path = std::filesystem::absolute(text.capture->path()).lexically_normal();
  std::string name = is_among(path.extension().string(), ".txt .log .cfg .conf .config .out .ios")
                         ? path.stem()
                         : path.filename();
  while (!name.empty()) {
    const size_t start = name.find_last_of("_-. ") + 1;
    if (!is_among(name.substr(start),
                  "config configuration confg cfg conf running run startup show sh ip ipv6 route routes "
                  "route6 cef cef6 fib arp mac address table spanning tree stp"))
      return name;
    name.resize(start == 0 ? 0 : start - 1);
  }
  return path.parent_path().filename();
}

} // namespace

std::string ios::short_name(std::string_view name) {
  std::string full = full_interface_name(name);
  for (const std::string_view kind :
       {"GigabitEthernet", "FastEthernet", "TenGigabitEthernet", "Port-channel"})
    if (full.starts_with(kind)) full.erase(2, kind.size() - 2);
  for (char& c : full) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return full;
}

bool ios::is_point_to_point(std::string_view interface) {
  return is_among(interface.substr(0, interface.find_first_of("0123456789")),
                  "serial tunnel pos atm dialer multilink cellular async bri virtual-access virtual-ppp");
}

unsigned ios::vlan_in(std::string_view word) {
  const std::optional<Wide> number = parse_number(word);
  if (!number || *number == 0 || *number > 4095) refuse_word(word, "a VLAN");
  return *number;
}

bool is_ios(const Text& text) { return listing_in(text) != Listing::None || is_configuration(text); }

void import_ios(Import& import, const std::vector<Text>& texts) {
  // The tables in `a_route.txt` belong to the device that `a_config.txt` names.
  std::map<std::string, std::string> hosts;
  std::vector<Listing> listings;
  const auto host_of = [&](const Text& text, Listing listing) {
    const std::string configured = listing == Listing::None ? hostname_in(text) : "";
    return configured.empty() ? text.section->host : configured;
  };
  for (const Text& text : texts)
    if (const std::string host = host_of(text, listings.emplace_back(listing_in(text))); !host.empty())
      hosts.try_emplace(name_from_path(text), host);
  std::map<std::string, ios::Device> devices;
  for (size_t i = 0; i < texts.size(); ++i) {
    std::string name = host_of(texts[i], listings[i]);
    if (name.empty())
      name = hosts.try_emplace(name_from_path(texts[i]), name_from_path(texts[i])).first->second;
    ios::Device& device = devices[name];
    device.source = texts[i].source(texts[i].section->lines[0]);
    if (listings[i] == Listing::None)
      ios::read_configuration(import, texts[i], device);
    else
      ios::read_listings(import, texts[i], listings[i], device);
  }
  bool needs_proxy = false;
  for (const auto& [name, device] : devices)
    for (const ios::StaticRoute& route : device.statics) {
      const std::string& interface = route.hop.interface;
      if (route.hop.gateway || interface.empty() || route.prefix.width != 32 ||
          ios::is_point_to_point(interface) || interface.starts_with("null") ||
          interface.starts_with("loopback"))
        continue;
      needs_proxy = true;
      import.assume(route.source,
                    "for a route with no next hop, only the routed ports of IOS answer by proxy ARP");
    }
  ios::Addresses addresses;
  for (const auto& [name, device] : devices)
    for (const ios::Neighbour& each : device.neighbours) {
      const auto [first, last] = addresses.equal_range(each.mac);
      if (std::none_of(first, last, [&](const auto& known) { return known.second == each.address; }))
        addresses.emplace(each.mac, each.address);
    }
  for (auto& [name, device] : devices) {
    device.is_asked_by_proxy = needs_proxy;
    ios::complete_routes(import, device);
    ios::complete_translations(import, device);
    ios::build(import, name, device, addresses);
    device = {};
  }
}

} // namespace clew::net
