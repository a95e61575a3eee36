#include "search/cluster/remote_depot.h"

namespace clew {

RemoteDepot::RemoteDepot(Channel channel, std::string_view release) : channel_(channel) {
  const std::string answer = ask(request(Request::Join).text(release));
  Unpacker from(answer);
  command_ = from.text();
  next_bundle_ = from.number();
  earlier_seconds_ = static_cast<double>(from.number()) / 1000;
}

std::string RemoteDepot::ask(const Packer& question) const {
  channel_.send(question.bytes);
  return *channel_.receive(StopFlag());
}

Depot::Opening RemoteDepot::open(const std::string& search, Listener listener) {
  listener_ = std::move(listener);
  const std::string answer = ask(request(Request::Open).text(search));
  Unpacker from(answer);
  const bool leads = from.flag();
  is_over_ = from.flag();
  for (const Note& note : unpack_notes(from)) listener_(note, true);
  return {.has_begun = true, .leads = leads};
}

Reply RemoteDepot::exchange(Update update) {
  if (is_over_) return {.is_over = true};
  Packer question = request(Request::Exchange);
  pack_update(question, update);
  const std::string answer = ask(question);
  Unpacker from(answer);
  Reply reply = unpack_reply(from);
  busy_workers_ = from.number();
  for (const Note& note : unpack_notes(from)) listener_(note, true);
  is_over_ = reply.is_over;
  return reply;
}

} // namespace clew
