#include "net/import/neutron/listings.h"

#include "base/error.h"
#include "base/json_depth.h"
#include "base/text.h"

#include <nlohmann/json.hpp>
#include <unordered_map>

namespace clew::net::neutron {
namespace {

using Json = nlohmann::json;

constexpr std::string_view modelled =
    "networks subnets ports routers floatingips security_groups security_group_rules address_groups "
    "firewalls firewall_groups firewall_policies firewall_rules";
constexpr std::string_view harmless =
    "agents availability_zones extensions quotas rbac_policies subnetpools address_scopes policies "
    "service_providers flavors network_ip_availabilities metering_labels metering_label_rules logs servers";

/// The kind of a resource that comes without its listing, by a key that only that kind has.
std::string kind_of(const Json& object) {
  for (const auto& [key, kind] :
       std::initializer_list<std::pair<const char*, const char*>>{{"floating_ip_address", "floatingips"},
                                                                  {"fixed_ips", "ports"},
                                                                  {"cidr", "subnets"},
                                                                  {"external_gateway_info", "routers"},
                                                                  {"subnets", "networks"},
                                                                  {"security_group_rules", "security_groups"},
                                                                  {"rules", "security_groups"},
                                                                  {"direction", "security_group_rules"}})
    if (object.contains(key) && object.contains("id")) return kind;
  return "";
}

class Reader {
public:
  Reader(Import& import, const Text& text, Cloud& cloud)
      : import_(import), cloud_(cloud), text_(text), start_(text.source(text.section->lines[0])) {
    for (const Line& line : text.section->lines) {
      for (size_t at = line.text.find("\"id\""); at != line.text.npos; at = line.text.find("\"id\"", at + 1))
        if (const auto parts = split(line.text.substr(at + 4, 80), "\": ,"); !parts.empty())
          lines_.try_emplace(parts[0], line.number);
    }
  }

  void read() {
    const std::string text = text_of(*text_.section);
    check_json_depth(text, text_.capture->path());
    try {
      const Json document = Json::parse(text);
      if (document.is_array() || !kind_of(document).empty()) return add("", document);
      for (const auto& item : document.items()) add(item.key(), item.value());
    } catch (const Json::exception& error) {
      throw UserError("{}: {}", escaped(text_.capture->path()), escaped(error.what()));
    }
  }

private:
  void add(std::string kind, const Json& value) {
    if (kind.ends_with("_links") || is_among(kind, harmless)) return;
    if (value.is_object() && !kind.empty())
      kind = kind.ends_with('y') ? kind.substr(0, kind.size() - 1) + "ies" : kind + 's';
    for (const Json& item : value.is_array() ? value : Json::array({value})) {
      const std::string own = kind.empty() ? kind_of(item) : kind;
      Resource resource = convert(item, 0);
      if (is_among(own, modelled)) {
        cloud_.listings.lists[own].push_back(std::move(resource));
        continue;
      }
      return import_.network.not_understood(
          resource.source,
          own.empty() ? "JSON that is no resource of Neutron's API; `openstack ... list` leaves out too much"
                      : "Clew has no model of Neutron's " + own);
    }
  }

  Resource convert(const Json& value, int depth) const {
    Resource resource{start_};
    if (value.is_string()) resource.values["id"] = value.get<std::string>();
    if (!value.is_object() || depth > 4) return resource;
    for (const auto& item : value.items()) {
      const Json& part = item.value();
      if (part.is_object())
        resource.lists[item.key()] = {convert(part, depth + 1)};
      else if (part.is_array())
        for (const Json& member : part) resource.lists[item.key()].push_back(convert(member, depth + 1));
      else if (!part.is_null())
        resource.values[item.key()] = part.is_string() ? part.get<std::string>() : part.dump();
    }
    if (const auto line = lines_.find(resource["id"]); line != lines_.end())
      resource.source.line = line->second;
    return resource;
  }

  Import& import_;
  Cloud& cloud_;
  const Text& text_;
  Source start_;
  std::unordered_map<std::string_view, uint32_t> lines_;
};

} // namespace

const std::string& Resource::operator[](std::string_view key) const {
  static const std::string none;
  const auto found = values.find(key);
  return found == values.end() ? none : found->second;
}

const std::vector<Resource>& Resource::list(std::string_view key) const {
  static const std::vector<Resource> none;
  const auto found = lists.find(key);
  return found == lists.end() ? none : found->second;
}

const Resource& Cloud::get(std::string_view kind, const std::string& id) const {
  const auto found = by_id.find({kind, id});
  if (found == by_id.end()) refuse(fmt::format("no listing of {} has '{}'", kind, id));
  return *found->second;
}

void read_listings(Import& import, const std::vector<Text>& texts, Cloud& cloud) {
  for (const Text& text : texts) Reader(import, text, cloud).read();
  for (auto& [kind, resources] : cloud.listings.lists) {
    std::set<std::string> seen;
    std::erase_if(resources, [&](const Resource& resource) {
      return !resource["id"].empty() && !seen.insert(resource["id"]).second;
    });
    for (const Resource& resource : resources) cloud.by_id[{kind, resource["id"]}] = &resource;
  }
}

} // namespace clew::net::neutron
