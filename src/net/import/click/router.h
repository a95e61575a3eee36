// What the models of Click's elements are written against.
#pragma once

#include "net/import/click/graph.h"
#include "net/import/reading.h"

namespace clew::net::click {

/// Where a packet's data starts, in bytes from its Ethernet header. Clew keeps every header in place, and
/// makes an element's code once for each position at which packets come to it.
using Position = int;
constexpr Position at_ethernet = 0, at_ip = 14, at_transport = 34, at_udp_payload = 42, at_tcp_payload = 54;
/// Bytes from a source that have no headers yet.
constexpr Position bare = -1;
/// Somewhere in the headers of a radio link, which are not modelled and have the packet inside.
constexpr Position wrapped = -2;
/// Wherever a search that began at position P has ended is `searched - P`.
constexpr Position searched = -3;

/// Click's annotations.
const Field& destination(const Family& family);
inline const Field paint = local("_paint", 8), needs_source = local("_fix_ip_src", 1);

class Router;

/// One element, as packets come to one of its inputs at one position.
struct Visit {
  /// Goes on by an output, or drops the packet if nothing is connected there.
  Code out(unsigned port = 0) const { return out(port, position); }
  Code out(unsigned port, Position next) const;
  /// Any of the outputs, for a reason that cannot be known.
  Code any_output(std::string_view why, Position next) const;
  /// Output 0 if `condition` holds, and otherwise output 1.
  Code check(const Expr& condition) const { return branch(condition, out(0), out(1)); }
  /// Runs `code` on a packet of the family, and drops any other.
  Code on(const Family& family, Code code) const;
  Expr unknown(std::string_view what) const;

  /// The argument that starts with `keyword`, or else the one at `index` if that has no keyword.
  std::optional<std::string> find(size_t index, std::string_view keyword) const;
  std::string argument(size_t index, std::string_view keyword = "") const;
  bool flag(size_t index, std::string_view keyword, bool otherwise) const;
  Wide number(size_t index, std::string_view keyword, unsigned width) const;

  Router& router;
  const Element& element;
  Source source;
  unsigned input;
  Position position;
};

struct Model {
  std::string_view kinds;
  Code (*arrive)(const Visit&);
  /// For an element that packets start from. It names their port, if that is not the element.
  Code (*start)(const Visit&) = nullptr;
};

const std::vector<Model>& flow_models();
const std::vector<Model>& header_models();
const std::vector<Model>& rewriter_models();
const std::vector<Model>& device_models();
const std::vector<Model>& tcp_models();

/// The port of a device element, or of a source.
std::string port_name(const Element& element);

class Router {
public:
  Router(Import& import, std::vector<Element> elements);
  void build(BoxId box);

  Code enter(Endpoint endpoint, Position position);
  /// Leaves by the element's port.
  Code leave(const Element& element);
  Source source_of(const Element& element);
  const Element* named(const Element& user, std::string_view name) const;

  /// Addresses may be names from AddressInfo. One of the machine that Click runs on may be any.
  std::optional<Prefix> find_prefix(const Element& user, std::string_view word, unsigned width,
                                    bool is_network = false) const;
  Prefix prefix(const Visit& visit, std::string_view word, unsigned width, bool is_network = false) const;
  Expr address(const Visit& visit, std::string_view word, const Family& family);
  std::optional<Wide> find_mac(const Element& user, std::string_view word) const;
  Expr mac(const Visit& visit, std::string_view word);

  Import& import;
  const std::vector<Element> elements;

private:
  std::vector<std::string> meanings(const Element& user, std::string_view word) const;
  Expr of_machine(const Visit& visit, std::string_view word, const Field& like);
  Code arrival_check() const;

  BoxId box_ = 0;
  std::map<std::string, uint32_t> files_;
  std::map<std::string, std::vector<std::string>, std::less<>> names_;
  std::map<std::pair<Endpoint, Position>, Code> entries_;
  std::vector<std::tuple<Endpoint, Position, PortId>> waiting_;
};

/// Decimal, hexadecimal, or octal after a 0.
Wide integer_in(std::string_view word, unsigned width);

/// Whether the frame has these bytes, wherever `mask` has ones, from `offset` on.
Expr frame_holds(int offset, std::string_view bytes, std::string_view mask);
/// A pattern of Classifier, and one of IPClassifier or IPFilter.
Expr byte_pattern(const Visit& visit, std::string_view pattern);
Expr ip_pattern(const Visit& visit, std::string_view pattern);

/// Takes off the outer headers that have been stripped, so that the data starts at `wanted`.
Code uncover(Position position, Position wanted);

} // namespace clew::net::click
