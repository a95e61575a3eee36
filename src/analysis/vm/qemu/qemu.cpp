#include "analysis/vm/qemu/qemu.h"

#include "base/error.h"
#include "base/text.h"
#include "loader/text_file.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fmt/format.h>
#include <memory>
#include <numeric>
#include <poll.h>
#include <sstream>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace clew::vm {
namespace {

constexpr int missing_program = 127;
/// The stub takes packets of 4,096 characters.
constexpr size_t packet_bytes = 1984;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open_file(const std::string& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode), std::fclose);
  if (!file) throw UserError("cannot open {}: {}", escaped(path), std::strerror(errno));
  return file;
}

bool is_plain(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_.:").find(static_cast<char>(letter)) != std::string_view::npos;
  });
}

std::vector<std::string> command_for(const Hardware& hardware) {
  if (!is_plain(hardware.machine))
    throw UserError("the snapshot is damaged: {} is not the name of a machine", escaped(hardware.machine));
  std::ranges::for_each(hardware.devices, check_device);
  std::vector<std::string> words = {"qemu-system-x86_64", "-S", "-nodefaults", "-no-user-config",
                                    "-no-reboot"};
  const std::pair<const char*, std::string> options[] = {{"-machine", hardware.machine},
                                                         {"-m", fmt::format("{}B", hardware.memory)},
                                                         {"-accel", "tcg"},
                                                         {"-cpu", "qemu64"},
                                                         {"-nic", "none"},
                                                         {"-display", "none"},
                                                         {"-serial", "chardev:channel0"},
                                                         {"-gdb", "chardev:channel1"},
                                                         {"-mon", "channel2,mode=control"},
                                                         // No card needs a boot ROM.
                                                         {"-global", "pci-device.romfile="}};
  for (const auto& [option, value] : options) words.insert(words.end(), {option, value});
  for (const std::string& device : hardware.devices) words.insert(words.end(), {"-device", device});
  return words;
}

} // namespace

void check_device(const std::string& device) {
  constexpr std::string_view of_the_host[] = {"host",    "vfio",   "passthru", "emulated",
                                              "canokey", "loader", "mtp"};
  constexpr std::string_view harmless[] = {"id", "bus", "addr", "mac", "port", "iobase", "irq", "chassis_nr"};
  std::istringstream parts(device);
  std::string part;
  std::getline(parts, part, ',');
  if (!is_plain(part) || std::ranges::any_of(of_the_host, [&](std::string_view word) {
        return part.find(word) != std::string::npos;
      }))
    throw UserError("the device {} is refused: give the name of one that QEMU only emulates",
                    escaped(device));
  while (std::getline(parts, part, ',')) {
    const size_t split = std::min(part.find('='), part.size());
    if (const std::string rest = part.substr(split);
        rest != "=on" && rest != "=off" && std::ranges::count(harmless, part.substr(0, split)) == 0)
      throw UserError("the device {} is refused, since {} might reach the host; properties are on, off, or "
                      "one of {}",
                      escaped(device), escaped(part), fmt::to_string(fmt::join(harmless, ", ")));
  }
}

Qemu::Channel::~Channel() {
  if (descriptor >= 0) close(descriptor);
}

Qemu::Process::~Process() {
  if (id <= 0) return;
  kill(id, SIGKILL);
  while (waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
  }
}

Qemu::Qemu(const Hardware& hardware, const Start& start, Patience patience) : patience_(patience) {
  launch(hardware, start);
  order(R"({"execute":"qmp_capabilities"})");
  while (order(R"({"execute":"query-status"})").find("inmigrate") != std::string::npos) receive(5);
}

void Qemu::launch(const Hardware& hardware, const Start& start) {
  std::vector<std::string> words = command_for(hardware);
  words.insert(words.end(), start.options.begin(), start.options.end());
  std::array<Channel, 4> theirs;
  for (size_t i = 0; i < theirs.size(); ++i) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      throw UserError("cannot start QEMU: {}", std::strerror(errno));
    channels_[i].descriptor = ends[0];
    theirs[i].descriptor = ends[1];
    if (i != Errors)
      words.insert(words.end(), {"-chardev", fmt::format("socket,id=channel{},fd={}", i, ends[1])});
  }
  const File state = open_file(start.state.empty() ? "/dev/null" : start.state, "rbe");
  const int incoming = fileno(state.get());
  if (!start.state.empty()) words.insert(words.end(), {"-incoming", fmt::format("fd:{}", incoming)});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  process_.id = fork();
  if (process_.id < 0) throw UserError("cannot start QEMU: {}", std::strerror(errno));
  if (process_.id != 0) return;
  // It ends with us, and leaves Ctrl-C to us.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0);
  for (const Channel& channel : theirs) fcntl(channel.descriptor, F_SETFD, 0);
  fcntl(incoming, F_SETFD, 0);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    dup2(theirs[Errors].descriptor, stream);
  execvp(arguments[0], arguments.data());
  _exit(missing_program);
}

/// Returns whether anything has happened.
bool Qemu::receive(int milliseconds) {
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - started_;
  if (patience_.stop.raised() || (patience_.seconds && spent.count() > *patience_.seconds))
    throw Impatience{};
  std::array<pollfd, 4> waits;
  for (size_t i = 0; i < waits.size(); ++i)
    waits[i] = {channels_[i].is_closed ? -1 : channels_[i].descriptor, POLLIN, 0};
  if (poll(waits.data(), waits.size(), milliseconds) <= 0) return false;
  for (size_t i = 0; i < waits.size(); ++i) {
    if (waits[i].revents == 0) continue;
    char bytes[1 << 16];
    const ssize_t count = ::read(waits[i].fd, bytes, sizeof bytes);
    if (count > 0) channels_[i].received.append(bytes, count);
    channels_[i].is_closed = count == 0 || (count < 0 && errno != EINTR);
  }
  return true;
}

void Qemu::await(Name name) {
  if (channels_[name].is_closed) fail();
  receive(50);
}

void Qemu::fail() {
  while (!channels_[Errors].is_closed) receive(50);
  int status = 0;
  waitpid(std::exchange(process_.id, 0), &status, 0);
  if (WIFEXITED(status) && WEXITSTATUS(status) == missing_program && channels_[Errors].received.empty())
    throw UserError("cannot run qemu-system-x86_64; on Debian, install qemu-system-x86");
  std::string said;
  for (const std::string_view line : lines_of(channels_[Errors].received, "QEMU's message"))
    if (!line.empty()) said += (said.empty() ? ": " : "; ") + escaped(line);
  throw UserError("QEMU has stopped{}", said);
}

void Qemu::send(Name name, std::string_view bytes, int descriptor) {
  iovec part{const_cast<char*>(bytes.data()), bytes.size()};
  msghdr message{.msg_iov = &part, .msg_iovlen = 1};
  alignas(cmsghdr) char room[CMSG_SPACE(sizeof descriptor)]{};
  if (descriptor >= 0) {
    message.msg_control = room;
    message.msg_controllen = sizeof room;
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  }
  // If QEMU has gone, waiting for its answer says why.
  sendmsg(channels_[name].descriptor, &message, MSG_NOSIGNAL);
}

std::string Qemu::order(std::string_view json, int descriptor) {
  send(Monitor, json, descriptor);
  for (std::string& received = channels_[Monitor].received;;) {
    const size_t end = received.find('\n');
    if (end == std::string::npos) {
      await(Monitor);
      continue;
    }
    std::string line = received.substr(0, end);
    received.erase(0, end + 1);
    if (line.starts_with(R"({"return")")) return line;
    if (line.starts_with(R"({"error")")) throw UserError("QEMU refuses: {}", escaped(trimmed(line)));
  }
}

void Qemu::save(const std::string& path) {
  const File file = open_file(path, "wbe");
  order(R"({"execute":"migrate-set-parameters","arguments":{"max-bandwidth":100000000000}})");
  order(R"({"execute":"getfd","arguments":{"fdname":"state"}})", fileno(file.get()));
  order(R"({"execute":"migrate","arguments":{"uri":"fd:state"}})");
  for (;; receive(5)) {
    const std::string answer = order(R"({"execute":"query-migrate"})");
    if (answer.find(R"("completed")") != std::string::npos) break;
    if (answer.find(R"("failed")") != std::string::npos)
      throw UserError("QEMU cannot save the machine: {}", escaped(trimmed(answer)));
  }
  while (order(R"({"execute":"query-status"})").find("finish-migrate") != std::string::npos) receive(1);
}

void Qemu::send_packet(std::string_view body) {
  send(Debugger, fmt::format("${}#{:02x}", body, std::accumulate(body.begin(), body.end(), 0U) & 0xff));
}

std::optional<std::string> Qemu::take_packet() {
  std::string& received = channels_[Debugger].received;
  const size_t start = received.find('$'), end = received.find('#', start);
  if (end == std::string::npos || end + 3 > received.size()) return std::nullopt;
  std::string body = received.substr(start + 1, end - start - 1);
  received.erase(0, end + 3);
  send(Debugger, "+");
  return body;
}

std::string Qemu::ask(std::string_view body) {
  for (send_packet(body);; await(Debugger))
    if (std::optional<std::string> answer = take_packet()) return std::move(*answer);
}

Qemu::Registers Qemu::registers() {
  Registers registers{};
  from_hex(ask("g").substr(0, 2 * sizeof registers))
      .copy(reinterpret_cast<char*>(&registers), sizeof registers);
  return registers;
}

void Qemu::set_registers(const Registers& registers) {
  ask('G' + to_hex({reinterpret_cast<const char*>(&registers), sizeof registers}));
}

std::optional<std::string> Qemu::read(uint64_t address, size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const size_t part = std::min(size - bytes.size(), packet_bytes);
    const std::string answer = ask(fmt::format("m{:x},{:x}", address + bytes.size(), part));
    if (answer.size() != 2 * part) return std::nullopt;
    bytes += from_hex(answer);
  }
  return bytes;
}

bool Qemu::write(uint64_t address, std::string_view bytes) {
  for (size_t at = 0; at < bytes.size(); at += packet_bytes)
    if (const std::string_view part = bytes.substr(at, packet_bytes);
        ask(fmt::format("M{:x},{:x}:{}", address + at, part.size(), to_hex(part))) != "OK")
      return false;
  return true;
}

void Qemu::add_breakpoint(uint64_t address) { ask(fmt::format("Z0,{:x},1", address)); }

void Qemu::step_over(uint64_t address) {
  ask(fmt::format("z0,{:x},1", address));
  ask("s");
  add_breakpoint(address);
}

Qemu::Stop Qemu::resume(const std::function<bool()>& wants_stop) {
  for (send_packet("c");; await(Debugger)) {
    const std::optional<std::string> answer = take_packet();
    while (answer && receive(0)) {
    }
    if (wants_stop()) return Stop::Output;
    if (!answer) continue;
    if (answer->starts_with("T05")) return Stop::Breakpoint;
    // With -no-reboot a reset ends QEMU too, and only the monitor's event tells the two apart.
    return channels_[Monitor].received.find("guest-reset") != std::string::npos ? Stop::Reset
                                                                                : Stop::PoweredOff;
  }
}

} // namespace clew::vm
