// Click's own TCP stack. Input 0 takes what arrives, and input 1 what is on its way out. Its connections are
// opened through handlers, so they may be any.
#include "net/import/click/router.h"

namespace clew::net::click {
namespace {

Code if_connected(const Visit& visit, Code then) {
  return visit.on(ipv4(),
                  branch(eq(ip::proto, protocol::tcp) && visit.unknown("the state of Click's own TCP stack"),
                         std::move(then), fail(visit.element.kind + " has no connection for it")));
}

/// Fills the fields in from a connection on the way out.
Code stamp(const Visit& visit, const std::vector<Field>& fields) {
  if (visit.input == 0) return visit.out(0);
  std::vector<Code> steps;
  steps.reserve(fields.size());
  for (const Field& field : fields)
    steps.push_back(
        assign(field, symbolic(field.width, "connection's " + name_of(field.name), field.notation)));
  visit.router.import.assume(visit.source,
                             "a connection of Click's own TCP stack may have any addresses and numbers");
  return visit.on(ipv4(), block({block(std::move(steps)), visit.out(visit.input)}));
}

Code stamp_ends(const Visit& visit) { return stamp(visit, {ip::src, l4::src, ip::dst, l4::dst}); }

Code make_segment(const Visit& visit, unsigned output, unsigned flags) {
  return block({constrain(ipv4().is() && eq(vlan, 0) && eq(ip::proto, protocol::tcp) &&
                              masked(tcp::flags, flags, flags),
                          "the source makes no such packet"),
                visit.out(output, at_ip)});
}

} // namespace

const std::vector<Model>& tcp_models() {
  static const std::vector<Model> models{
      {"TCPDemux",
       [](const Visit& visit) {
         return if_connected(visit, visit.any_output("which connection a segment is of", visit.position));
       }},
      {"TCPBuffer", [](const Visit& visit) { return if_connected(visit, visit.out()); }},
      {"TCPAck", [](const Visit& visit) { return if_connected(visit, stamp(visit, {tcp::ack})); },
       [](const Visit& visit) { return make_segment(visit, 2, tcp::acknowledges); }},
      {"TCPConn", [](const Visit& visit) { return if_connected(visit, stamp_ends(visit)); },
       [](const Visit& visit) { return make_segment(visit, 2, tcp::syn); }},
      {"BufferConverter", [](const Visit&) { return deliver("the application takes it"); },
       [](const Visit& visit) { return make_segment(visit, 0, 0); }},
      {"CopyFlowID", stamp_ends},
      {"CopyTCPSeq", [](const Visit& visit) { return stamp(visit, {tcp::seq}); }},
  };
  return models;
}

} // namespace clew::net::click
