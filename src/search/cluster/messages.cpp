#include "search/cluster/messages.h"

#include "search/store/journal.h"

namespace clew {
namespace {

void pack_bundles(Packer& into, const std::vector<Bundle>& bundles) {
  into.number(bundles.size());
  for (const Bundle& bundle : bundles) {
    into.number(bundle.id).text(bundle.routes).number(bundle.is_open.size());
    for (const bool is_open : bundle.is_open) into.number(is_open);
  }
}

std::vector<Bundle> unpack_bundles(Unpacker& from) {
  std::vector<Bundle> bundles(from.count());
  for (Bundle& bundle : bundles) {
    bundle.id = from.number();
    bundle.routes = from.text();
    for (size_t left = from.count(); left > 0; --left) bundle.is_open.push_back(from.flag());
  }
  return bundles;
}

} // namespace

void pack_notes(Packer& into, std::span<const Note> notes) {
  into.number(notes.size());
  for (const Note& note : notes) pack_note(into, note);
}

Notes unpack_notes(Unpacker& from) {
  Notes notes(from.count());
  for (Note& note : notes) note = unpack_note(from);
  return notes;
}

void pack_update(Packer& into, const Update& update) {
  pack_bundles(into, update.held);
  pack_bundles(into, update.stored);
  pack_tickets(into, update.closed);
  pack_tickets(into, update.returned);
  pack_notes(into, update.notes);
  pack_counts(into, update.done);
  into.number(update.room).number(update.is_idle).number(update.ends_search);
}

Update unpack_update(Unpacker& from) {
  return {unpack_bundles(from), unpack_bundles(from), unpack_tickets(from),
          unpack_tickets(from), unpack_notes(from),   unpack_counts(from),
          from.number(),        from.flag(),          from.flag()};
}

void pack_reply(Packer& into, const Reply& reply) {
  pack_bundles(into, reply.lent);
  into.number(reply.demand != Reply::Demand::None).number(reply.has_more).number(reply.is_over);
}

Reply unpack_reply(Unpacker& from) {
  return {unpack_bundles(from), from.flag() ? Reply::Demand::Some : Reply::Demand::None, from.flag(),
          from.flag()};
}

} // namespace clew
