// The IP side of an IOS device: filters, source checks, NAT, policy routing and the forwarding table.
#pragma once

#include "net/import/ios/device.h"

namespace clew::net::ios {

class Router {
public:
  /// `exit` gives the code that puts a routed packet on the wire of an interface.
  Router(Import& import, Device& device, std::function<Code(const std::string&)> exit)
      : import_(import), device_(device), exit_(std::move(exit)) {}

  /// What an interface does before the table is asked.
  Code entry(const std::string& interface);
  /// Drops a frame for another station, unless the router answers for that one, which lies behind it.
  Code proxy_arp(const std::string& interface);
  /// Takes the routes, so it comes last.
  Code take_table();
  /// Nothing for a list that is not defined, which IOS takes to permit all.
  Code filter(const std::optional<Use>& use, size_t family);
  /// The addresses of NAT that the interface answers ARP for.
  std::vector<Range> aliases(const std::string& interface) const;

private:
  std::optional<std::vector<AccessRule>> rules_of(const std::string& name, size_t family);
  Code source_check(const std::string& interface, const Layer::SourceCheck& check, size_t family);
  /// Runs `action` on the packets that the list permits.
  Code if_permitted(const std::string& list, size_t family, const Code& action);
  /// Runs the action of the first clause that matches, if that permits. `exit` is empty before routing.
  Code route_map(const std::string& name, size_t family, const std::string& exit,
                 const std::function<Code(const Clause&)>& action);
  Code policy(const Use& use, size_t family);
  Code translate_arriving(const std::string& interface);
  Code translate_leaving(const std::string& interface);
  /// Undoes the static translations of one side's addresses.
  Code unmap_destination(bool of_inside, Code otherwise);
  Code forward(const std::vector<NextHop>& hops, size_t family);
  Code forward(const NextHop& hop, size_t family);

  Import& import_;
  Device& device_;
  std::function<Code(const std::string&)> exit_;
  std::array<std::map<std::string, Code>, 2> filters_;
  std::map<std::string, Code> translations_;
  std::array<std::map<NextHop, Code>, 2> hops_;
};

} // namespace clew::net::ios
