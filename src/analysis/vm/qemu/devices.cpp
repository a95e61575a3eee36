#include "analysis/vm/qemu/devices.h"

#include "base/error.h"
#include "loader/text_file.h"

#include <algorithm>

namespace clew::vm {
namespace {

using Devices = std::span<const SavedDevice>;

const SavedDevice* find(Devices devices, std::string_view name, uint32_t instance = 0) {
  const auto found = std::ranges::find_if(
      devices, [&](const SavedDevice& device) { return device.name == name && device.instance == instance; });
  return found == devices.end() ? nullptr : &*found;
}

const SavedDevice& need(Devices devices, std::string_view name, uint32_t instance = 0) {
  const SavedDevice* device = find(devices, name, instance);
  return device ? *device : throw UserError("the snapshot's machine has no {}", name);
}

/// Copies fields, whatever their widths.
struct Copier {
  const SavedDevice& device;

  template <class Number>
  const Copier& operator()(std::string_view field, Number& into, size_t index = 0) const {
    return into = static_cast<Number>(device.number(field, index)), *this;
  }
  template <class Number, size_t count>
  const Copier& operator()(std::string_view field, std::array<Number, count>& into) const {
    for (size_t i = 0; i < count; ++i) (*this)(field, into[i], i);
    return *this;
  }
  const Copier& operator()(const std::string& field, pc::Segment& into, size_t index = 0) const {
    (*this)(field + "/base", into.base, index)(field + "/limit", into.limit, index);
    return (*this)(field + "/flags", into.flags, index)(field + "/selector", into.selector, index);
  }
};

template <size_t count>
void copy_bytes(std::string_view bytes, std::array<uint8_t, count>& into) {
  std::ranges::copy(bytes.substr(0, count), into.begin());
}

void check_cpu(Devices devices) {
  if (find(devices, "cpu", 1))
    throw UserError("the snapshot has more than one CPU, which is unsupported; start QEMU with -smp 1");
  if (find(devices, "kvmclock"))
    throw UserError("the snapshot is of the host's CPU under KVM, which is unsupported; start QEMU with "
                    "-accel tcg -cpu qemu64");
  if (need(devices, "cpu").bytes("env.eip").size() != 8)
    throw UserError("the snapshot is of a 32-bit CPU, which is unsupported; use qemu-system-x86_64");
}

pc::SavedCpu cpu_of(const SavedDevice& device) {
  pc::SavedCpu cpu;
  pc::SystemRegisters& system = cpu.system;
  const Copier copy{device};
  copy("env.regs", cpu.general)("env.eip", cpu.rip)("env.eflags", cpu.rflags);
  for (size_t i = 0; i < cpu.segments.size(); ++i) copy("env.segs", cpu.segments[i], i);
  copy("env.gdt", system.gdt)("env.idt", system.idt)("env.ldt", system.ldt)("env.tr", system.tr);
  copy("env.cr[0]", system.cr0)("env.cr[2]", system.cr2)("env.cr[3]", system.cr3)("env.cr[4]", system.cr4);
  copy("env.efer", system.efer)("env.star", system.star)("env.lstar", system.lstar);
  copy("env.cstar", system.cstar)("env.fmask", system.fmask)("env.kernelgsbase", cpu.kernel_gs_base);
  copy("env.sysenter_cs", system.sysenter_cs)("env.sysenter_esp", system.sysenter_esp);
  copy("env.sysenter_eip", system.sysenter_eip)("env.pat", system.pat)("env.tsc_aux", system.tsc_aux);
  copy("env.dr", system.debug)("env.mxcsr", cpu.mxcsr);
  copy("env.fpuc", cpu.x87_control)("env.fpus_vmstate", cpu.x87_status)("env.fptag_vmstate", cpu.x87_used);
  for (size_t i = 0; i < cpu.x87_significands.size(); ++i) {
    const std::string_view bytes = device.bytes("env.fpregs", i);
    cpu.x87_significands[i] = big_endian(bytes.substr(0, 8));
    cpu.x87_exponents[i] = big_endian(bytes);
  }
  for (size_t i = 0; i < cpu.xmm.size(); ++i)
    copy("env.xmm_regs[0]/_q_ZMMReg[0]", cpu.xmm[i][0], i)("env.xmm_regs[0]/_q_ZMMReg[1]", cpu.xmm[i][1], i);
  return cpu;
}

/// The emulated counter runs at the host's rate, which only the two offsets show.
pc::SavedClock clock_of(const SavedDevice& timer, const SavedDevice& cpu) {
  const uint64_t ticks = timer.number("cpu_ticks_offset"), nanoseconds = timer.number("cpu_clock_offset");
  pc::SavedClock clock{nanoseconds, ticks + cpu.number("env.tsc_offset")};
  if (ticks != 0 && nanoseconds != 0)
    clock.tsc_khz = std::max<uint64_t>(1, static_cast<__uint128_t>(ticks) * 1'000'000 / nanoseconds);
  return clock;
}

void read_interrupt_controllers(Devices devices, pc::Chipset& chipset) {
  pc::LocalApic& local = chipset.local_apic;
  const Copier apic{need(devices, "apic")};
  apic("apicbase", local.base)("id", local.id)("tpr", local.task_priority)("spurious_vec", local.spurious);
  apic("log_dest", local.logical_destination)("dest_mode", local.destination_mode);
  apic("isr", local.in_service)("tmr", local.level_triggered)("irr", local.requested);
  apic("lvt", local.lvt)("icr", local.command)("divide_conf", local.divide);
  apic("initial_count", local.initial_count)("initial_count_load_time", local.loaded_at);
  local.is_overdue = apic.device.number("timer_expiry") <= need(devices, "timer").number("cpu_clock_offset");

  pc::IoApic& io = chipset.io_apic;
  const Copier io_apic{need(devices, "ioapic")};
  io_apic("id", io.id)("ioregsel", io.selected)("irr", io.requested)("ioredtbl", io.redirections);

  for (uint32_t i = 0; pc::Pic & pic : chipset.pics) {
    const Copier copy{need(devices, "i8259", i++)};
    copy("last_irr", pic.levels)("irr", pic.requested)("imr", pic.mask)("isr", pic.in_service);
    copy("irq_base", pic.vector_base)("elcr", pic.level_triggered)("init_state", pic.init_step);
    copy("init4", pic.wants_fourth_word)("read_reg_select", pic.reads_in_service);
    copy("auto_eoi", pic.ends_automatically);
  }
}

pc::Hpet hpet_of(const SavedDevice& device) {
  pc::Hpet hpet{.exists = true};
  const Copier copy{device};
  copy("config", hpet.config)("isr", hpet.status)("hpet_counter", hpet.counter);
  for (size_t i = 0; i < hpet.timers.size(); ++i) {
    pc::Hpet::Timer& timer = hpet.timers[i];
    copy("timer/config", timer.config, i)("timer/cmp", timer.comparator, i)("timer/period", timer.period, i);
  }
  return hpet;
}

pc::Uart uart_of(const SavedDevice& device) {
  pc::Uart uart{.wants_data = (device.number("state/iir") & 6) == 2};
  const Copier copy{device};
  copy("state/divider", uart.divisor)("state/ier", uart.interrupt_enable)("state/lcr", uart.line_control);
  copy("state/mcr", uart.modem_control)("state/fcr_vmstate", uart.fifo_control)("state/scr", uart.scratch);
  if (device.has("state/thr_ipending")) copy("state/thr_ipending", uart.wants_data);
  return uart;
}

/// Its name is like "0000:00:03.0/e1000".
std::optional<pc::PciFunction> pci_function_of(const SavedDevice& device) {
  const std::string_view name = device.name;
  const auto config = std::ranges::find_if(device.fields, [](const auto& field) {
    return field.first.ends_with("config[0]") || field.first.ends_with("config[1]");
  });
  if (!name.starts_with("0000:00:") || name.find('/') != 12 || config == device.fields.end())
    return std::nullopt;
  pc::PciFunction function;
  function.address = number_in(name.substr(8, 2), 16).value_or(0) << 3 | (name[11] & 7);
  copy_bytes(config->second[0], function.config);
  return function;
}

} // namespace

pc::SavedMachine machine_of(Devices devices, std::shared_ptr<const Blob> memory) {
  constexpr uint64_t video = 0xa0000, roms = 0xc0000;
  check_cpu(devices);
  const uint64_t size = memory->bytes().size();
  if (size <= roms) throw UserError("the snapshot's machine has too little memory");
  pc::SavedMachine machine{.memory = std::move(memory),
                           .ranges = {{0, video, 0}, {roms, size - roms, roms}},
                           .cpu = cpu_of(need(devices, "cpu")),
                           .clock = clock_of(need(devices, "timer"), need(devices, "cpu"))};
  machine.cpu.is_halted = need(devices, "cpu_common").number("halted") != 0;

  pc::Chipset& chipset = machine.chipset;
  read_interrupt_controllers(devices, chipset);
  if (const SavedDevice* hpet = find(devices, "hpet")) chipset.hpet = hpet_of(*hpet);
  if (const SavedDevice* serial = find(devices, "serial")) chipset.uart = uart_of(*serial);
  copy_bytes(need(devices, "mc146818rtc").bytes("cmos_data"), chipset.cmos.bytes);
  chipset.cmos.index = need(devices, "mc146818rtc").number("cmos_index");
  if (const SavedDevice* host = find(devices, "PCIHost")) chipset.pci_address = host->number("config_reg");
  chipset.power_port = 0;
  for (const SavedDevice& device : devices) {
    const std::optional<pc::PciFunction> function = pci_function_of(device);
    if (!function) continue;
    machine.pci.push_back(*function);
    if (device.name.ends_with("/piix4_pm"))
      chipset.power_port = (function->config[0x41] << 8 | function->config[0x40]) & 0xffc0;
  }
  return machine;
}

} // namespace clew::vm
