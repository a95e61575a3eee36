#pragma once

#include "base/stop.h"

#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace clew::vm {

struct Hardware {
  std::string machine = "pc";
  uint64_t memory = 128 << 20;
  std::vector<std::string> devices; ///< as QEMU's -device takes them
};

/// Throws `UserError` for a device that could reach the host's files or hardware. A snapshot may be a
/// stranger's.
void check_device(const std::string& device);

/// A stock QEMU with software emulation and no network, steered through its gdb stub and its monitor. It
/// opens no port and no named socket. Everything here throws `UserError` if QEMU fails, with what it said.
class Qemu {
public:
  struct Start {
    std::vector<std::string> options; ///< such as -kernel
    std::string state;                ///< a file to restore, if any
  };
  struct Patience {
    const StopFlag& stop;
    std::optional<double> seconds;
  };
  /// The time has run out, or the stop flag is raised.
  struct Impatience {};

  /// The machine stands still until `resume`.
  Qemu(const Hardware& hardware, const Start& start, Patience patience);
  Qemu(const Qemu&) = delete;
  Qemu& operator=(const Qemu&) = delete;

  /// In gdb's order.
  enum Register : uint8_t { Rax, Rbx, Rcx, Rdx, Rsi, Rdi, Rbp, Rsp, R8, Rip = 16 };
  using Registers = std::array<uint64_t, 17>;
  Registers registers();
  void set_registers(const Registers& registers);
  /// By virtual address. Nothing, or false, unless all of it is paged in.
  std::optional<std::string> read(uint64_t address, size_t size);
  bool write(uint64_t address, std::string_view bytes);
  void add_breakpoint(uint64_t address);
  /// Runs the instruction at a breakpoint.
  void step_over(uint64_t address);

  enum class Stop : uint8_t { Breakpoint, Output, PoweredOff, Reset };
  /// Runs until one of those. Output stops it once `wants_stop` says so, and then for good.
  Stop resume(const std::function<bool()>& wants_stop);
  /// What the guest has written to its serial port.
  const std::string& console() const { return channels_[Console].received; }
  /// Writes a migration stream. The machine can go on afterwards.
  void save(const std::string& path);

private:
  enum Name : uint8_t { Console, Debugger, Monitor, Errors };
  struct Channel {
    Channel() = default;
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    ~Channel();
    int descriptor = -1;
    std::string received;
    bool is_closed = false;
  };
  struct Process {
    Process() = default;
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();
    int id = 0;
  };

  void launch(const Hardware& hardware, const Start& start);
  bool receive(int milliseconds);
  void await(Name name);
  [[noreturn]] void fail();
  void send(Name name, std::string_view bytes, int descriptor = -1);
  std::string order(std::string_view json, int descriptor = -1);
  void send_packet(std::string_view body);
  std::optional<std::string> take_packet();
  std::string ask(std::string_view body);

  Patience patience_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::array<Channel, 4> channels_;
  Process process_;
};

} // namespace clew::vm
