// Security groups, port security and firewall policies.
#pragma once

#include "net/import/neutron/listings.h"

namespace clew::net::neutron {

/// Those of the family among the objects' values at `key`, or their ids.
std::vector<Range> addresses_in(const std::vector<Resource>& list, std::string_view key,
                                const Family& family);
/// Its fixed addresses and its allowed pairs.
std::vector<Range> addresses_of(const Resource& port, const Family& family);

class Filters {
public:
  Filters(Import& import, const Cloud& cloud, const Family& family);

  /// For what an instance sends by `port`, or is sent.
  Code of_port(const Resource& port, bool is_sent);
  /// The firewall of a router, and that of one of its ports for what comes in or goes out by it.
  Code of_router(const Resource& router) const;
  Code of_router_port(const Resource& port, bool is_inwards) const;

private:
  Code group(const std::string& id, bool is_sent);
  Expr matches(const Resource& rule, bool is_sent) const;
  Code policy(const std::string& id) const;

  Import& import_;
  const Cloud& cloud_;
  const Family& family_;
  std::map<std::string, std::vector<Range>> members_;
  std::map<std::pair<std::string, bool>, Code> groups_;
};

} // namespace clew::net::neutron
