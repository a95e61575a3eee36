// The first words of an ASA's commands, by what Clew does with them.
#pragma once

#include <string_view>

namespace clew::net::asa {

/// Commands that, with all that is indented under them, decide nothing about packets that pass through.
inline constexpr std::string_view harmless =
    "aaa aaa-server asdm pdm arp auth-prompt auto-update banner boot ca call-home class-map clock "
    "command-alias compression configure conf "
    "community-list as-path console coredump ddns dhcp-client dhcprelay dns dns-group dns-group-map "
    "dns-guard domain-name "
    "dynamic-access-policy-record enable en end exit quit failover fips fixup floodguard fragment ftp hpm "
    "imap4s isakmp key l2tp lacp "
    "ldap license logging mac-address mac-address-table monitor-interface mount ntp "
    "object-group-search pager passwd "
    "password password-policy pop3s prefix-list priority-queue privilege prompt quota regex rest-api "
    "route-map scansafe serial-number "
    "service service-module sla smtp-server smtps snmp snmp-map ssl sunrpc-server tcp-map terminal "
    "tftp-server time-range timeout "
    "tls-proxy track tunnel-group tunnel-group-map url-server url-cache user-identity username vpdn vpn "
    "vpn-addr-assign vpn-sessiondb "
    "write wr copy xlate names flow-export flow-offload app-agent asp event forward-reference jumbo-frame "
    "memory kernel power "
    "crashinfo debug show sh client-update phone-proxy ctl-file hw-module sw-module ASA PIX Building Result "
    "Current";

/// Commands of those blocks, for files that have lost their indentation.
inline constexpr std::string_view harmless_below =
    "description match class parameters inspect message-length service-type authentication encryption hash "
    "group lifetime integrity prf "
    "protocol ikev1 ikev2 pre-shared-key name-server feature throughput profile destination "
    "subscribe-to-alert-group active "
    "contact-email-addr tcp-inspection network neighbor redistribute router-id log-adj-changes "
    "passive-interface default-information "
    "version auto-summary address-family exit-address-family enrollment subject-name keypair crl "
    "address-pool default-group-policy "
    "dns-server vpn-tunnel-protocol split-tunnel-policy split-tunnel-network-list anyconnect local-unit "
    "cluster-interface priority health-check";

inline constexpr std::string_view modelled =
    "hostname interface name object object-group access-list access-group route router nat static global "
    "nat-control same-security-traffic mtu ip ipv6 icmp ssh telnet http snmp-server dhcpd crypto sysopt "
    "firewall nve vxlan cluster management-access "
    "webvpn group-policy policy-map service-policy threat-detection filter dynamic-filter nameif no";
inline constexpr std::string_view of_interfaces =
    "security-level shutdown shut management-only vlan bridge-group "
    "switchport channel-group member-interface nve-only segment-id vtep-nve proxy internal-port "
    "external-port internal-segment-id external-segment-id mcast-group";
inline constexpr std::string_view interface_trivia =
    "description speed duplex mac-address ospf rip delay hello-interval hold-time authentication "
    "split-horizon summary-address flowcontrol lacp port-channel pppoe dhcp dhcprelay ddns igmp pim mfib "
    "media-type negotiate-auto fec cts propagate policy asr-group bfd isis power";
inline constexpr std::string_view of_objects =
    "host subnet range fqdn service network-object group-object port-object service-object protocol-object "
    "icmp-object user user-group security-group";

} // namespace clew::net::asa
