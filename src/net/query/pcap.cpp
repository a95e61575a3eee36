#include "net/query/pcap.h"

#include "net/sefl/fields.h"

#include <algorithm>

namespace clew::net {
namespace {

constexpr unsigned icmp4 = 1, tcp_number = 6, udp_number = 17, icmp6 = 58;

std::string big_endian(Wide value, unsigned bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

Wide value_in(const Packet& packet, const Field& field) {
  const auto found = std::ranges::find(packet, name_of(field.name), &FieldValue::name);
  return found == packet.end() ? 0 : found->value;
}

std::string header_of(const Packet& packet, const std::vector<Field>& fields, unsigned bits) {
  std::string bytes(bits / 8, '\0');
  for (const Field& field : fields) {
    const Wide value = value_in(packet, field);
    for (unsigned i = 0, at = field.address.offset; i < field.width; ++i, ++at)
      bytes[at / 8] |= static_cast<char>((value >> (field.width - 1 - i) & 1) << (7 - at % 8));
  }
  return bytes;
}

/// Writes at `at` the Internet checksum of `before` and `bytes`.
void put_checksum(std::string& bytes, size_t at, const std::string& before = "") {
  if (bytes.size() < at + 2) return;
  const std::string all = before + bytes;
  uint64_t sum = 0;
  for (size_t i = 0; i < all.size(); ++i) sum += static_cast<uint8_t>(all[i]) << (i % 2 == 0 ? 8 : 0);
  while (sum >> 16 != 0) sum = (sum & 0xffff) + (sum >> 16);
  bytes.replace(at, 2, big_endian(sum == 0xffff && !before.empty() ? sum : ~sum, 2));
}

std::string frame_of(const Packet& packet) {
  const bool is_v6 = value_in(packet, ip::version) == 6;
  std::string network =
      is_v6 ? header_of(packet, ip6::fields, ip6::bits) : header_of(packet, ip::fields, ip::bits);
  const Wide proto = value_in(packet, is_v6 ? ip6::proto : ip::proto);
  const size_t length =
      is_v6 ? value_in(packet, ip6::length) : std::max<size_t>(value_in(packet, ip::length), 20) - 20;
  std::string transport = header_of(packet, tcp::fields, tcp::bits);
  if (proto == tcp_number) transport[12] = 5 << 4;
  if (proto == udp_number) transport = transport.substr(0, 4) + big_endian(length << 16, 4);
  if (proto == icmp4 || proto == icmp6) transport = transport.substr(0, 2) + std::string(6, '\0');
  transport += header_of(packet, payload::fields, 8 * payload::bytes);
  transport.resize(length);
  const std::string pseudo = network.substr(is_v6 ? 8 : 12) + big_endian(proto << 16 | length, 4);
  if (proto == tcp_number || proto == udp_number)
    put_checksum(transport, proto == tcp_number ? 16 : 6, pseudo);
  if (proto == icmp4 || proto == icmp6) put_checksum(transport, 2, proto == icmp6 ? pseudo : "");
  if (!is_v6) put_checksum(network, 10);
  std::string link = header_of(packet, eth::fields, eth::bits);
  if (const Wide number = value_in(packet, vlan); number != 0)
    link.insert(12, big_endian(0x81000000 | number, 4));
  return link + network + transport;
}

} // namespace

std::string to_pcap(const std::vector<Packet>& packets) {
  constexpr uint32_t magic = 0xa1b2c3d4, version = 0x00020004, longest = 1 << 18, ethernet = 1;
  std::string file;
  for (const uint32_t word : {magic, version, 0U, 0U, longest, ethernet}) file += big_endian(word, 4);
  for (size_t second = 0; second < packets.size(); ++second) {
    const std::string frame = frame_of(packets[second]);
    for (const size_t word : {second, size_t{0}, frame.size(), frame.size()}) file += big_endian(word, 4);
    file += frame;
  }
  return file;
}

} // namespace clew::net
