#include "net/models/connections.h"

namespace clew::net {
namespace {

Connections::Ends ends_named(const Family& family, const std::string& prefix) {
  return {local(prefix + ".src", family.width, family.src.notation), local(prefix + ".src_port", 16),
          local(prefix + ".dst", family.width, family.src.notation), local(prefix + ".dst_port", 16)};
}

} // namespace

Connections::Connections(const Family& family, std::string_view table, std::vector<Field> notes)
    : family_(family), table_(std::string(table) + '.' + family.name), notes_(std::move(notes)),
      original_(ends_named(family, "_original." + family.name)),
      final_(ends_named(family, "_final." + family.name)), is_reply_(local("_is_reply", 1)) {}

Code Connections::note(const Ends& into) const {
  const auto ports = [&](const Expr& src, const Expr& dst) {
    return block({assign(into.src_port, src), assign(into.dst_port, dst)});
  };
  // A ping counts as going from port 1 to port 0, so that only its reply fits the other way.
  return block({assign(into.src, family_.src), assign(into.dst, family_.dst),
                first_match({{family_.has_ports(), ports(l4::src, l4::dst)},
                             {family_.is_icmp(family_.echo_request), ports(1, 0)},
                             {family_.is_icmp(family_.echo_reply), ports(0, 1)}},
                            ports(0, 0))});
}

std::vector<Expr> Connections::key(const Ends& ends, bool reversed) const {
  if (reversed) return {ends.dst, ends.dst_port, ends.src, ends.src_port};
  return {ends.src, ends.src_port, ends.dst, ends.dst_port};
}

std::vector<Field> Connections::values() const {
  std::vector<Field> fields{final_.src, final_.src_port, final_.dst, final_.dst_port, is_reply_};
  fields.insert(fields.end(), notes_.begin(), notes_.end());
  return fields;
}

Code Connections::find(Code known, Code unknown) const {
  std::vector<Expr> keys = key(original_, false);
  keys.emplace_back(family_.proto);
  return block({note(original_), recall(table_, keys, values(), std::move(known), std::move(unknown))});
}

Code Connections::restore_source() const {
  return block(
      {assign(family_.src, final_.src), branch(family_.has_ports(), assign(l4::src, final_.src_port))});
}

Code Connections::restore_destination() const {
  return block(
      {assign(family_.dst, final_.dst), branch(family_.has_ports(), assign(l4::dst, final_.dst_port))});
}

Code Connections::translate_source(const SourcePool& pool) const {
  const Field is_taken = local("_is_taken", 1);
  std::vector<Expr> reply = key(final_, true);
  reply.emplace_back(family_.proto);
  const Code probe =
      pool.avoids_collisions
          ? block({note(final_), recall(table_, reply, values(), assign(is_taken, 1), assign(is_taken, 0))})
          : assign(is_taken, 0);
  const Code another = block({choose(l4::src, {pool.ports.value_or(Range{1024, 65535})}), probe,
                              constrain(!Expr(is_taken), "another connection has the translated port")});
  const Expr fits = pool.ports ? within(l4::src, *pool.ports) : always();
  const Code port =
      pool.prefers_own_port ? branch(fits, block({probe, branch(is_taken, another)}), another) : another;
  return block({pool.addresses.empty() ? nullptr : choose(family_.src, pool.addresses),
                branch(family_.has_ports(), block({port, deallocate(is_taken)}))});
}

Code Connections::enter(const Ends& from, const Ends& to, bool reversed, const Expr& is_reply) const {
  std::vector<Expr> keys = key(from, reversed), values = key(to, reversed);
  keys.emplace_back(family_.proto);
  values.push_back(is_reply);
  values.insert(values.end(), notes_.begin(), notes_.end());
  return remember(table_, keys, values);
}

Code Connections::record(Code for_replies) const {
  return block({note(final_), enter(original_, final_, false, never()), std::move(for_replies),
                enter(final_, original_, true, always())});
}

Code Connections::update() const {
  return block({enter(original_, final_, false, is_reply_), enter(final_, original_, true, !is_reply())});
}

Code Connections::finish() const {
  std::vector<Field> fields = values();
  fields.insert(fields.end(), {original_.src, original_.src_port, original_.dst, original_.dst_port});
  return discard(fields);
}

Code open_connection(const Family& family, std::string_view table, const SourcePool& pool) {
  const Connections connections(family, table);
  const Code translate = pool.addresses.empty() ? nullptr : connections.translate_source(pool);
  return block({connections.find(connections.restore(), block({translate, connections.record()})),
                connections.finish()});
}

Code require_connection(const Family& family, std::string_view table) {
  const Connections connections(family, table);
  const std::string_view reason = "the packet belongs to no connection";
  return block({connections.find(block({constrain(connections.is_reply(), reason), connections.restore()}),
                                 fail(reason)),
                connections.finish()});
}

} // namespace clew::net
