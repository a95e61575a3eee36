// Neutron's resources, as its API or `openstack ... show -f json` gives them.
#pragma once

#include "net/import/reading.h"

#include <map>

namespace clew::net::neutron {

/// A JSON object. Numbers and booleans are text, and a null is left out.
struct Resource {
  /// Empty if there is none.
  const std::string& operator[](std::string_view key) const;
  const std::vector<Resource>& list(std::string_view key) const;
  /// Its name, or else its id.
  const std::string& label() const { return (*this)["name"].empty() ? (*this)["id"] : (*this)["name"]; }
  bool is_off(std::string_view key = "admin_state_up") const { return is_among((*this)[key], "false DOWN"); }

  Source source;
  std::map<std::string, std::string, std::less<>> values;
  /// An object is a list of one. A string in a list is an object with that id.
  std::map<std::string, std::vector<Resource>, std::less<>> lists;
};

struct Cloud {
  /// `kind` is the key of a listing, such as "ports".
  const std::vector<Resource>& all(std::string_view kind) const { return listings.list(kind); }
  /// Refuses an id that no listing has.
  const Resource& get(std::string_view kind, const std::string& id) const;

  Resource listings;
  std::map<std::pair<std::string_view, std::string_view>, const Resource*> by_id;
};

void read_listings(Import& import, const std::vector<Text>& texts, Cloud& cloud);

} // namespace clew::net::neutron
