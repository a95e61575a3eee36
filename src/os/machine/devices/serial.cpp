// A 16550 whose line is infinitely fast.
#include "os/machine/devices/board.h"

namespace clew::pc {
namespace {

/// The state's component.
struct Typed {
  Shared<std::string> bytes;
  size_t taken = 0;
  auto fields() { return std::tie(bytes, taken); }
};

enum Offset : unsigned { data, enable, cause, line_control, modem_control, line_status, modem_status };
constexpr uint8_t on_receiving = 1, on_sending = 2, shows_divisor = 0x80, loops_back = 0x10;
enum Cause : uint8_t { no_cause = 1, sent = 2, received = 4 };

bool has_input(const State& state) {
  const Typed* typed = state.components.find<Typed>();
  return typed && typed->taken < typed->bytes->size();
}

Cause cause_of(const State& state) {
  const Uart& uart = chipset(state).uart;
  if ((uart.interrupt_enable & on_receiving) != 0 && has_input(state)) return received;
  return (uart.interrupt_enable & on_sending) != 0 && uart.wants_data ? sent : no_cause;
}

void update_line(State& state) {
  const bool level = cause_of(state) != no_cause;
  if (level != ((board_of(state).raised_lines >> serial_line & 1) != 0))
    set_line(edit_board(state), serial_line, level);
}

void set_wants_data(State& state, bool wants) {
  state.components.edit<Board>().chipset.uart.wants_data = wants;
  update_line(state);
}

Value receive(State& state) {
  if (!has_input(state)) return {0, 8};
  Typed& typed = state.components.edit<Typed>();
  const Value byte((*typed.bytes)[typed.taken++], 8);
  update_line(state);
  return byte;
}

} // namespace

void type_on_console(State& state, std::string_view bytes) {
  if (bytes.empty()) return;
  state.components.edit<Typed>().bytes.edit() += bytes;
  update_line(state);
}

Value read_serial(State& state, unsigned offset) {
  constexpr uint8_t transmitter_empty = 0x60, carrier_and_ready = 0xb0, has_fifo = 0xc0;
  const Uart uart = chipset(state).uart;
  if ((uart.line_control & shows_divisor) != 0 && offset <= enable)
    return Value(uart.divisor >> 8 * offset, 8);
  switch (offset) {
  case data: return receive(state);
  case enable: return {uart.interrupt_enable, 8};
  case cause: {
    const Cause found = cause_of(state);
    if (found == sent) set_wants_data(state, false);
    return Value(found | ((uart.fifo_control & 1) != 0 ? has_fifo : 0), 8);
  }
  case line_control: return {uart.line_control, 8};
  case modem_control: return {uart.modem_control, 8};
  case line_status: return Value(transmitter_empty | (has_input(state) ? 1 : 0), 8);
  case modem_status: return {carrier_and_ready, 8};
  default: return {uart.scratch, 8};
  }
}

void write_serial(Machine& machine, unsigned offset, Value value) {
  constexpr uint8_t clears_transmitter = 4, kept_of_fifo_control = 0xc9;
  State& state = machine.state();
  const bool is_divisor = (chipset(state).uart.line_control & shows_divisor) != 0 && offset <= enable;
  if (offset == data && !is_divisor) {
    set_wants_data(state, false);
    set_wants_data(state, true);
    return machine.report_output(1, {&value, 1}, {1, 32});
  }
  const uint8_t byte = machine.concretize(value);
  Uart& uart = state.components.edit<Board>().chipset.uart;
  if (is_divisor) {
    uart.divisor = (uart.divisor & 0xff00 >> 8 * offset) | byte << 8 * offset;
    return;
  }
  switch (offset) {
  case enable:
    if (((uart.interrupt_enable ^ byte) & on_sending) != 0) uart.wants_data = (byte & on_sending) != 0;
    uart.interrupt_enable = byte & 15;
    break;
  case cause:
    if ((byte & clears_transmitter) != 0 || ((uart.fifo_control ^ byte) & 1) != 0) uart.wants_data = true;
    uart.fifo_control = byte & kept_of_fifo_control;
    break;
  case line_control: uart.line_control = byte; break;
  case modem_control:
    if ((byte & loops_back) != 0) throw Unmodelled("the serial port's loopback");
    uart.modem_control = byte & 0x1f;
    break;
  case line_status:
  case modem_status: break;
  default: uart.scratch = byte;
  }
  update_line(state);
}

} // namespace clew::pc
