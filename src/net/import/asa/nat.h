// An ASA's NAT rules, of the forms both before and since version 8.3, as one ordered list.
#pragma once

#include "net/import/asa/access.h"

namespace clew::net::asa {

/// What one rule does to the first packet of a connection in one direction.
struct Translation {
  enum class Kind : uint8_t {
    Static,
    Dynamic,
    OnlyDestination, ///< other rules may still translate the source
    Refused
  };

  Source source;
  size_t rule = 0; ///< the same for both directions
  Kind kind = Kind::Static;
  std::optional<size_t> in, out; ///< none for any interface
  bool follows_routes = false;   ///< rather than leaving by `out`, if the destination is translated
  Addresses src = Addresses::any(), dst = Addresses::any();
  Service service;
  Addresses new_src = Addresses::any();
  std::optional<Addresses> new_dst;
  Service new_service;
  bool answers_arp = true; ///< for `new_src`
};

std::vector<Translation> read_translations(Resolver& resolver);

} // namespace clew::net::asa
