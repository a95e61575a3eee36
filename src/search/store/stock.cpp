#include "search/store/stock.h"

#include "search/store/packing.h"

#include <utility>

namespace clew {

void Stock::count(uint64_t id, Entry& entry, Holder holder, int64_t change) {
  if (holder == closed) return;
  entry.open += change, open_ += change;
  if (holder == local) local_ += change;
  if (holder != disk) return;
  if (entry.stored == 0) with_stored_.insert(id);
  entry.stored += change, stored_ += change;
  if (entry.stored == 0) with_stored_.erase(id);
}

void Stock::add(uint64_t id, size_t size, uint64_t offset, uint64_t bytes, Holder holder) {
  const auto [place, is_new] = entries_.try_emplace(id, Entry{offset, bytes, static_cast<uint32_t>(size)});
  Unpacker::expect(is_new && size != 0 && size <= Bundle::capacity);
  if (holder != disk) place->second.holders.assign(size, holder);
  count(id, place->second, holder, static_cast<int64_t>(size));
  bytes_ += bytes;
}

void Stock::move(uint64_t ticket, Holder to) {
  const auto place = entries_.find(ticket / Bundle::capacity);
  const size_t index = ticket % Bundle::capacity;
  Unpacker::expect(place != entries_.end() && index < place->second.size);
  auto& [id, entry] = *place;
  entry.holders.resize(entry.size, disk);
  count(id, entry, std::exchange(entry.holders[index], to), -1);
  count(id, entry, to, 1);
  if (entry.open != 0) return;
  bytes_ -= entry.bytes;
  entries_.erase(place);
}

std::vector<Bundle> Stock::lend(size_t most, Holder to) {
  // Each record is read whole, however few of its routes are open.
  constexpr uint64_t most_bytes = 1 << 20;
  std::vector<Bundle> lent;
  for (uint64_t bytes = 0; most > 0 && stored_ > 0 && bytes < most_bytes;) {
    const uint64_t id = *with_stored_.begin();
    const Entry& entry = entries_.at(id);
    Bundle& bundle = lent.emplace_back(Bundle{id, std::vector<bool>(entry.size)});
    bytes += entry.bytes;
    for (size_t index = 0; index < entry.size && most > 0; ++index) {
      if (entry.holder(index) != disk) continue;
      move(Bundle::ticket(id, index), to);
      bundle.is_open[index] = true;
      --most;
    }
  }
  return lent;
}

void Stock::take_back(Holder from) {
  for (const auto& [id, entry] : entries_)
    for (size_t index = 0; index < entry.holders.size(); ++index)
      if (entry.holders[index] == from) move(Bundle::ticket(id, index), disk);
}

} // namespace clew
