// An ASA's objects and access lists.
#pragma once

#include "net/import/asa/configuration.h"

namespace clew::net::asa {

struct Addresses {
  bool operator==(const Addresses&) const = default;
  static Addresses any() { return {{{0, wide_mask(32)}}, {{0, wide_mask(128)}}}; }
  void add(const Prefix& prefix) { (prefix.width == 32 ? v4 : v6).push_back(range_of(prefix)); }
  void add(const Addresses& more);
  const std::vector<Range>& of(const Family& family) const { return family.width == 32 ? v4 : v6; }

  std::vector<Range> v4, v6;
  bool has_unknown = false;                    ///< from DNS or DHCP
  std::vector<std::pair<Wide, Wide>> patterns; ///< IPv4 addresses with masks that are no prefixes
};

struct Service {
  /// `reversed` tests the packet that would answer.
  Expr holds(const Family& family, bool reversed = false) const;

  std::optional<unsigned> protocol;
  /// None for any. An ICMP type and code are where a source port would be.
  std::vector<Range> src, dst;
};

struct AccessEntry {
  Source source;
  bool permits = false, is_timed = false;
  std::vector<Service> services;
  Addresses src, dst;
};

class Resolver {
public:
  Resolver(Import& import, const Configuration& config) : import(import), config(config) {}

  Addresses of_interface(size_t interface) const;
  Addresses addresses_of(std::string_view object);
  std::vector<Service> services_of(std::string_view object);
  /// `host A`, `A MASK`, `A/LENGTH`, `any`, `object O`, `interface I` and so on.
  Addresses addresses_in(Words& words);
  std::vector<AccessEntry> access_list(std::string_view name);

  Expr holds(const Addresses& addresses, const Field& field, Source source);
  Expr holds(const AccessEntry& entry, const Family& family, bool reversed = false);

  Import& import;
  const Configuration& config;

private:
  void for_members(std::string_view object, const std::function<void(Words&)>& read);
  std::vector<Service> service_in(Words& words);
  std::optional<std::vector<Range>> ports_next(Words& words, bool takes_group);
  std::optional<AccessEntry> entry_in(Words& words);

  std::set<std::string_view> open_objects_;
  std::map<std::string_view, Addresses> known_addresses_;
  std::map<std::string_view, std::vector<Service>> known_services_;
};

unsigned port_named(std::string_view word);
/// Takes a type of ICMP message if one is next.
std::optional<Range> icmp_type_next(Words& words, unsigned protocol);

} // namespace clew::net::asa
