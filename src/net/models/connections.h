// Connection tracking, on which NAT and stateful firewalls stand.
#pragma once

#include "net/models/family.h"

namespace clew::net {

struct SourcePool {
  std::vector<Range> addresses; ///< none: the address stays
  std::optional<Range> ports;   ///< none: any from 1024 up, if the port must change
  bool prefers_own_port = true;
  bool avoids_collisions = true;
};

/// A table of the box. It maps a packet of either direction to what that packet must become.
///
///     find(known: restore_destination, restore_source; new: translate at will, then record) ... finish
class Connections {
public:
  /// `notes` is private metadata that is kept with each connection.
  Connections(const Family& family, std::string_view table, std::vector<Field> notes = {});

  /// Comes first, while the packet is as it arrived.
  Code find(Code known, Code unknown) const;
  /// For a known packet.
  Expr is_reply() const { return is_reply_; }
  Code restore_source() const;
  Code restore_destination() const;
  Code restore() const { return block({restore_source(), restore_destination()}); }
  /// For a known packet, after it is restored: keeps the present values of the notes.
  Code update() const;

  /// For a new packet: picks a source whose replies no other connection would claim.
  Code translate_source(const SourcePool& pool) const;
  /// For a new packet, once it has its final addresses. `for_replies` may change the notes in between.
  Code record(Code for_replies = {}) const;

  /// Drops the metadata that the above work with.
  Code finish() const;

  struct Ends {
    Field src, src_port, dst, dst_port;
  };
  /// As the packet arrived.
  const Ends& original() const { return original_; }
  /// What a known packet must become.
  const Ends& restored() const { return final_; }

private:
  Code note(const Ends& into) const;
  std::vector<Expr> key(const Ends& ends, bool reversed) const;
  Code enter(const Ends& from, const Ends& to, bool reversed, const Expr& is_reply) const;
  std::vector<Field> values() const;

  const Family& family_;
  std::string table_;
  std::vector<Field> notes_;
  Ends original_, final_;
  Field is_reply_;
};

/// The two sides of a NAT or, with an empty pool, of a stateful firewall.
Code open_connection(const Family& family, std::string_view table, const SourcePool& pool);
Code require_connection(const Family& family, std::string_view table);

} // namespace clew::net
