#include "net/import/reading.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <bit>

namespace clew::net {

using std::string_view;

string_view Text::file_name() const {
  return string_view(capture->path()).substr(capture->path().rfind('/') + 1);
}

bool has_extension(string_view file, string_view extension) {
  return file.size() >= extension.size() &&
         std::ranges::equal(file.substr(file.size() - extension.size()), extension,
                            [](uint8_t own, uint8_t wanted) { return std::tolower(own) == wanted; });
}

void refuse(string_view why) { throw NotUnderstood{std::string(why)}; }

void refuse_word(string_view word, string_view wanted) {
  refuse(fmt::format("'{}' is not {}", word, wanted));
}

bool is_among(string_view word, string_view list) {
  if (word.empty() || word.find(' ') != word.npos) return false;
  for (size_t at = list.find(word); at != list.npos; at = list.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

std::vector<string_view> split(string_view text, string_view separators) {
  std::vector<string_view> parts;
  for (size_t at = text.find_first_not_of(separators); at != text.npos;) {
    const size_t end = text.find_first_of(separators, at);
    parts.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  return parts;
}

std::optional<unsigned> number_named(string_view name, string_view list) {
  for (const string_view entry : split(list, " "))
    if (entry.substr(0, entry.find('=')) == name) return number_in(entry.substr(name.size() + 1), 32);
  return {};
}

Wide number_in(string_view word, unsigned width) {
  const std::optional<Wide> number = parse_number(word);
  if (!number || *number > wide_mask(width))
    refuse_word(word, "a number up to " + to_text(wide_mask(width), Notation::Decimal));
  return *number;
}

unsigned length_of_mask(Wide mask) {
  const unsigned length = std::countl_one(uint32_t(mask));
  if ((mask & wide_mask(32 - length)) != 0) refuse_word(to_text(mask, Notation::Ipv4), "a network mask");
  return length;
}

Prefix prefix_in(string_view word) {
  if (const auto prefix = parse_prefix(word)) return *prefix;
  const size_t slash = word.find('/');
  const auto address = parse_ipv4(word.substr(0, slash)), mask = parse_ipv4(word.substr(slash + 1));
  if (!address || !mask) refuse_word(word, "an IP address");
  return {*address, length_of_mask(*mask)};
}

unsigned protocol_in(string_view word) {
  if (parse_number(word)) return number_in(word, 8);
  if (const auto number =
          number_named(word, "tcp=6 udp=17 icmp=1 hopopt=0 igmp=2 ggp=3 ipencap=4 ipip=4 ipinip=4 egp=8 "
                             "igp=9 igrp=9 dccp=33 ipv6=41 ipv6-encap=41 "
                             "ipv6-route=43 ipv6-frag=44 rsvp=46 gre=47 esp=50 ah=51 ipv6-crypt=50 "
                             "ipv6-auth=51 icmp6=58 icmpv6=58 ipv6-icmp=58 ipv6-nonxt=59 ipv6-opts=60 "
                             "eigrp=88 ospf=89 nos=94 etherip=97 encap=98 pim=103 ipcomp=108 pcp=108 snp=109 "
                             "vrrp=112 pgm=113 l2tp=115 sctp=132 "
                             "mh=135 ipv6-mh=135 mobility-header=135 udplite=136"))
    return *number;
  refuse_word(word, "a protocol");
}

unsigned port_in(string_view word) {
  if (parse_number(word)) return number_in(word, 16);
  if (const auto number =
          number_named(word, "echo=7 discard=9 daytime=13 chargen=19 ftp-data=20 ftp=21 ssh=22 telnet=23 "
                             "smtp=25 time=37 nameserver=42 whois=43 "
                             "tacacs=49 domain=53 dns=53 bootps=67 bootpc=68 tftp=69 gopher=70 finger=79 "
                             "www=80 http=80 kerberos=88 hostname=101 pop2=109 "
                             "pop3=110 sunrpc=111 auth=113 ident=113 nntp=119 ntp=123 netbios-ns=137 "
                             "netbios-dgm=138 netbios-ssn=139 imap=143 imap2=143 imap4=143 "
                             "snmp=161 snmptrap=162 snmp-trap=162 xdmcp=177 bgp=179 irc=194 dnsix=195 "
                             "imap3=220 ldap=389 mobile-ip=434 https=443 microsoft-ds=445 smtps=465 "
                             "pim-auto-rp=496 isakmp=500 biff=512 exec=512 login=513 who=513 rsh=514 cmd=514 "
                             "syslog=514 lpd=515 talk=517 rip=520 route=520 uucp=540 "
                             "klogin=543 kshell=544 rtsp=554 submission=587 ipp=631 ldaps=636 rsync=873 "
                             "imaps=993 pop3s=995 openvpn=1194 pptp=1723 nfs=2049 "
                             "mysql=3306 vxlan=4789 sip=5060 mdns=5353 postgresql=5432"))
    return *number;
  refuse_word(word, "a port");
}

Words::Words(string_view line) {
  for (size_t at = line.find_first_not_of(" \t"); at != line.npos;) {
    size_t end = at + 1;
    if (line[at] == '"') {
      while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2 : 1;
      words_.push_back(line.substr(at + 1, end++ - at - 1));
    } else {
      while (end < line.size() && line[end] != ' ' && line[end] != '\t') ++end;
      words_.push_back(line.substr(at, end - at));
    }
    at = line.find_first_not_of(" \t", end);
  }
}

string_view Words::take() {
  if (done()) refuse("it ends too early");
  return words_[at_++];
}

bool Words::accept(string_view list) {
  if (!is_among(peek(), list)) return false;
  ++at_;
  return true;
}

void Words::expect(string_view list) {
  if (!accept(list)) refuse_word(take(), fmt::format("among: {}", list));
}

void Words::finish() const {
  if (!done()) refuse_word(peek(), "known here");
}

void Import::read(Source source, string_view statement, const std::function<void()>& read) {
  try {
    read();
  } catch (const NotUnderstood& refusal) {
    statement.remove_prefix(std::min(statement.find_first_not_of(" \t"), statement.size()));
    network.not_understood(source, fmt::format("{}{}: {}", statement.substr(0, 160),
                                               statement.size() > 160 ? "..." : "", refusal.why));
  }
}

void Import::read(const Statement& line, const std::function<void(Words&)>& read) {
  this->read(line.source, line.text, [&] {
    Words words(line.text);
    read(words);
  });
}

void Import::assume(Source source, string_view assumption) {
  if (!assumed.emplace(assumption).second) return;
  network.assume(source.line ? fmt::format("{} (first at {})", escaped(assumption), network.place(source))
                             : escaped(assumption));
}

Expr Import::unknown(Source source, string_view what) {
  assume(source, fmt::format("{} cannot be known, so both outcomes count", what));
  return symbolic(1, fmt::format("unknown{}", ++unknowns));
}

BoxId Import::new_box(Source source, string_view name, string_view kind) {
  if (network.find_box(name))
    throw UserError("{}: another file also describes a device named {}", network.place(source),
                    escaped(name));
  return network.box(name, kind);
}

} // namespace clew::net
