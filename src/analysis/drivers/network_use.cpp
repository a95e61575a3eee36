// What users do with a network interface.
#include "analysis/drivers/workload.h"

#include <fmt/core.h>
#include <linux/ethtool.h>
#include <linux/if.h>
#include <linux/if_arp.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/sockios.h>
#include <sys/socket.h>

namespace clew::drivers {
namespace {

/// In the user's buffer, which starts with a struct ifreq.
constexpr uint64_t argument_at = IFNAMSIZ, address_at = 0x80, data_at = 0x100;

uint64_t buffer(Bench& bench) { return bench.path().handles.user_buffer; }

void control(Bench& bench, uint64_t request) {
  for (uint64_t at = 0; at < IFNAMSIZ; at += 8)
    bench.write(buffer(bench) + at, bench.read(bench.path().handles.net_device + at, 8), 8);
  system_call(bench, "ioctl", {bench.path().handles.socket, request, buffer(bench)});
}

Step control_with(uint64_t request, uint64_t argument) {
  return
      [=](Bench& bench) { bench.write(buffer(bench) + argument_at, argument, 8), control(bench, request); };
}

Step set_flags(unsigned flags) { return control_with(SIOCSIFFLAGS, IFF_BROADCAST | IFF_MULTICAST | flags); }

/// A word of an ethtool command. The low `bits` of it are symbolic.
struct Word {
  uint32_t usual = 0;
  unsigned bits = 0;
};

Step ethtool(uint32_t command, std::vector<Word> words) {
  return [command, words = std::move(words)](Bench& bench) {
    constexpr size_t cleared = 256;
    const uint64_t data = buffer(bench) + data_at;
    write_bytes(bench, data, std::string(cleared, '\0'));
    bench.write(data, command, 4);
    for (size_t i = 0; i < words.size(); ++i)
      bench.machine().memory().write(
          data + 4 + 4 * i, words[i].bits == 0
                                ? Value(words[i].usual, 32)
                                : resize(bench.draw(bench.label(fmt::format("word {} of the request", i + 1)),
                                                    words[i].bits, words[i].usual),
                                         32));
    control_with(SIOCETHTOOL, data)(bench);
  };
}

/// How the kernel is to leave work to the device, as in struct virtio_net_hdr.
enum class Offload : uint8_t { None, Checksum, Segments };

Step send(size_t size, uint8_t protocol = 6, Offload offload = Offload::None) {
  constexpr size_t header = 10, ip_at = header + ETH_HLEN, payload_at = ip_at + 20;
  constexpr uint8_t tcp = 6, segment_size = 200;
  std::string bytes(header + size, '\0');
  if (offload != Offload::None) {
    bytes[0] = 1;
    bytes[2] = payload_at + 20 - header;
    bytes[6] = payload_at - header;
    bytes[8] = protocol == tcp ? 16 : 6;
  }
  if (offload == Offload::Segments) bytes[1] = 1, bytes[4] = static_cast<char>(segment_size);
  bytes[ip_at - 2] = 0x08;
  bytes[ip_at] = 0x45;
  bytes[ip_at + 2] = static_cast<char>((size - ETH_HLEN) >> 8);
  bytes[ip_at + 3] = static_cast<char>(size - ETH_HLEN);
  bytes[ip_at + 9] = static_cast<char>(protocol);
  if (protocol == tcp) bytes[payload_at + 12] = 0x50;
  return [bytes](Bench& bench) {
    const uint64_t address = buffer(bench) + address_at, data = buffer(bench) + data_at;
    write_bytes(bench, address, std::string(sizeof(sockaddr_ll), '\0'));
    bench.write(address,
                AF_PACKET | __builtin_bswap16(ETH_P_IP) << 16 | bench.path().handles.interface_index << 32,
                8);
    write_bytes(bench, data, bytes);
    system_call(
        bench, "sendto",
        {bench.path().handles.socket, data, bytes.size(), MSG_DONTWAIT, address, sizeof(sockaddr_ll)});
  };
}

Step switch_on(int option) {
  return [option](Bench& bench) {
    bench.write(buffer(bench), 1, 4);
    system_call(bench, "setsockopt",
                {bench.path().handles.socket, SOL_PACKET, static_cast<uint64_t>(option), buffer(bench), 4});
  };
}

/// One that only the kernel asks for, on an interface that is up.
Routine operation(const char* name, bool masks_interrupts) {
  constexpr uint64_t lock_at = page_size / 2; // in the kernel's buffer
  const auto with_lock = [](const char* function) {
    return [function](Bench& bench) { bench.call(function, {bench.path().handles.kernel_buffer + lock_at}); };
  };
  return {[](Bench& bench) {
            if (!bench.path().handles.is_up) bench.leave();
          },
          send(ETH_ZLEN), with_lock(masks_interrupts ? "_raw_spin_lock_irq" : "_raw_spin_lock_bh"),
          [name](Bench& bench) {
            const uint64_t device = bench.path().handles.net_device;
            const auto table = bench.unit.kernel().offset("net_device.netdev_ops"),
                       entry = bench.unit.kernel().offset(std::string("net_device_ops.") + name);
            if (const uint64_t function =
                    table && entry ? bench.read(bench.read(device + *table, 8) + *entry, 8) : 0)
              bench.call(function, {{device, 64}, {0, 64}});
          },
          with_lock(masks_interrupts ? "_raw_spin_unlock_irq" : "_raw_spin_unlock_bh")};
}

void add_ethtool_requests(Requests& requests) {
  const Word any{1, 32}, small{2, 8};
  const std::tuple<const char*, uint32_t, std::vector<Word>> commands[] = {
      {"GSET", ETHTOOL_GSET, {}},
      {"SSET", ETHTOOL_SSET, {{}, any, {SPEED_100 | PORT_MII << 24, 32}, any}},
      {"GDRVINFO", ETHTOOL_GDRVINFO, {}},
      {"GREGS", ETHTOOL_GREGS, {{}, {1 << 16}}},
      {"GWOL", ETHTOOL_GWOL, {}},
      {"SWOL", ETHTOOL_SWOL, {{}, small}},
      {"GMSGLVL", ETHTOOL_GMSGLVL, {}},
      {"SMSGLVL", ETHTOOL_SMSGLVL, {{0xffff}}},
      {"NWAY_RST", ETHTOOL_NWAY_RST, {}},
      {"GLINK", ETHTOOL_GLINK, {}},
      {"GEEPROM", ETHTOOL_GEEPROM, {{}, {0, 2}, {4, 3}}},
      {"SEEPROM", ETHTOOL_SEEPROM, {any, {0, 2}, {4, 3}, any}},
      {"GCOALESCE", ETHTOOL_GCOALESCE, {}},
      {"SCOALESCE", ETHTOOL_SCOALESCE, {any}},
      {"GRINGPARAM", ETHTOOL_GRINGPARAM, {}},
      {"SRINGPARAM", ETHTOOL_SRINGPARAM, {{}, {}, {}, {}, {8, 8}, {}, {}, {8, 8}}},
      {"GPAUSEPARAM", ETHTOOL_GPAUSEPARAM, {}},
      {"SPAUSEPARAM", ETHTOOL_SPAUSEPARAM, {small, small, small}},
      {"SRXCSUM", ETHTOOL_SRXCSUM, {{0}}},
      {"SFLAGS", ETHTOOL_SFLAGS, {{0}}},
      {"TEST", ETHTOOL_TEST, {{ETH_TEST_FL_OFFLINE, 1}}},
      {"GSTRINGS", ETHTOOL_GSTRINGS, {{ETH_SS_STATS, 2}}},
      {"PHYS_ID", ETHTOOL_PHYS_ID, {{1}}},
      {"GSTATS", ETHTOOL_GSTATS, {}}};
  for (const auto& [name, command, words] : commands)
    requests.add(std::string("ethtool asks for ") + name, {ethtool(command, words)});
}

void add_requests(Requests& requests) {
  constexpr uint8_t tcp = 6, udp = 17;
  constexpr uint64_t unicast = 0x0504030201060000 | ARPHRD_ETHER, multicast = 0x0100005e00010000 | AF_UNSPEC;
  constexpr unsigned burst = 70;
  add_common_requests(requests);
  add_ethtool_requests(requests);
  requests.add("the interface becomes promiscuous", {set_flags(IFF_UP | IFF_PROMISC)});
  requests.add("the interface takes all multicast", {set_flags(IFF_UP | IFF_ALLMULTI)});
  requests.add("a group is joined", {control_with(SIOCADDMULTI, multicast)});
  requests.add("the address is changed", {control_with(SIOCSIFHWADDR, unicast)});
  requests.add("the MTU is lowered", {control_with(SIOCSIFMTU, 1000)});
  requests.add("the MTU is raised", {control_with(SIOCSIFMTU, 4000)});
  for (const auto& [name, request] : {std::pair("SIOCGMIIPHY", SIOCGMIIPHY),
                                      {"SIOCGMIIREG", SIOCGMIIREG},
                                      {"SIOCSMIIREG", SIOCSMIIREG},
                                      {"SIOCDEVPRIVATE", SIOCDEVPRIVATE}})
    requests.add(std::string("a user asks for ") + name, {[request = request](Bench& bench) {
                   bench.machine().memory().write(buffer(bench) + argument_at,
                                                  bench.draw(bench.label("the request"), 64, 0));
                   control(bench, request);
                 }});
  requests.add("the statistics are read", {[](Bench& bench) {
                 bench.call("dev_get_stats", {bench.path().handles.net_device,
                                              bench.path().handles.kernel_buffer + page_size / 4});
               }});
  requests.add("frames of odd sizes are sent", {send(43, udp), interrupt_at_rest, send(ETH_FRAME_LEN - 1)});
  requests.add("frames without checksums are sent",
               {send(100, tcp, Offload::Checksum), send(100, udp, Offload::Checksum)});
  requests.add("a frame is sent to be cut into segments", {send(2 * page_size, tcp, Offload::Segments)});
  requests.add("a burst of frames is sent", Routine(burst, send(ETH_ZLEN)));
  requests.add("a transmission times out", operation("ndo_tx_timeout", false));
  requests.add("netpoll polls", operation("ndo_poll_controller", true));
}

} // namespace

Routine use_of_network(Requests& requests) {
  add_requests(requests);
  return {
      [](Bench& bench) {
        system_call(bench, "socket", {AF_PACKET, SOCK_RAW, 0});
      },
      [](Bench& bench) {
        bench.path().handles.socket = result_of(bench);
        control(bench, SIOCGIFINDEX);
      },
      [](Bench& bench) { bench.path().handles.interface_index = bench.read(buffer(bench) + argument_at, 4); },
      switch_on(PACKET_QDISC_BYPASS),
      switch_on(PACKET_VNET_HDR),
      requests.offer(1),
      set_flags(IFF_UP),
      [](Bench& bench) {
        if (!(bench.path().handles.is_up = result_of(bench) == 0)) return bench.leave();
        bench.call("netif_carrier_on", {bench.path().handles.net_device});
      },
      requests.offer(1),
      send(ETH_ZLEN),
      interrupt_at_rest,
      set_flags(0)};
}

} // namespace clew::drivers
