#include "analysis/drivers/workload.h"

#include "analysis/drivers/contracts.h"
#include "base/error.h"
#include "base/text.h"

#include <cstring>
#include <elf.h>
#include <sys/mman.h>

namespace clew::drivers {
namespace {

constexpr uint64_t room = 1 << 17; ///< in the user's buffer, beyond the largest module

Step with_device(const char* function) {
  return [function](Bench& bench) {
    if (const uint64_t device = bench.path().handles.device) bench.call(function, {device});
  };
}

std::array<Bar, 6> bars_with_ports(unsigned count) {
  constexpr uint32_t ports = 256, bytes = 1 << 20;
  std::array<Bar, 6> bars;
  for (unsigned i = 0; i < bars.size(); ++i) bars[i] = {i < count, i < count ? ports : bytes};
  return bars;
}

} // namespace

void system_call(Bench& bench, std::string_view name, std::initializer_list<uint64_t> arguments) {
  constexpr uint64_t places[] = {112, 104, 96, 56, 72, 64}; // in struct pt_regs
  const uint64_t registers = bench.path().handles.kernel_buffer;
  for (size_t i = 0; i < arguments.size(); ++i) bench.write(registers + places[i], arguments.begin()[i], 8);
  bench.call("__x64_sys_" + std::string(name), {registers});
}

int result_of(Bench& bench) { return static_cast<int>(bench.settle(resize(bench.result(), 32))); }

void write_bytes(Bench& bench, uint64_t address, std::string_view bytes) {
  bench.machine().memory().write_bytes(address,
                                       {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
}

void interrupt_at_rest(Bench& bench) {
  static const Routine routine = {
      [](Bench& own) {
        if (own.can_interrupt()) own.interrupt();
      },
      [](Bench& own) {
        const auto& handlers = own.path().handlers;
        const auto threaded =
            std::ranges::find_if(handlers, [](const InterruptHandler& one) { return one.thread != 0; });
        if (std::exchange(own.path().is_thread_woken, false) && threaded != handlers.end())
          own.call(threaded->thread, {{threaded->line, 64}, {threaded->data, 64}});
      }};
  bench.begin_request();
  bench.follow(routine);
}

Step Requests::offer(unsigned most) const {
  return [this, most](Bench& bench) {
    const unsigned chosen = bench.path().handles.requests < most ? bench.choose(names) : 0;
    if (chosen == 0) return;
    ++bench.path().handles.requests;
    bench.follow(routines[chosen - 1]);
  };
}

void add_common_requests(Requests& requests) {
  requests.add("the device interrupts", {interrupt_at_rest});
  requests.add("three seconds pass", {[](Bench& bench) { bench.call("msleep", {3000}); }});
  requests.add("the machine sleeps and wakes", {with_device("pci_pm_suspend"), with_device("pci_pm_resume")});
}

Workload::Workload(Bench& bench, Hardware& hardware, std::function<void()> on_start)
    : bench_(bench), hardware_(hardware), networking_(use_of_network(of_network_)),
      filing_(use_of_file(of_file_)) {
  constexpr uint64_t may_wait = 0xcc0 | 0x100; // GFP_KERNEL and __GFP_ZERO
  add_hooks(std::move(on_start));
  add_common_requests(of_others_);
  idling_ = {interrupt_at_rest, of_others_.offer(1)};
  uint64_t largest = 0;
  for (const ModuleObject& module : bench.unit.modules())
    largest = std::max<uint64_t>(largest, module.bytes.size());
  life_ = {[largest](Bench& own) {
             own.call("vm_mmap", {0, 0, largest + room, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, 0});
           },
           [](Bench& own) {
             if (static_cast<int64_t>(own.path().handles.user_buffer = own.result().number()) < 0)
               throw UserError("the snapshot's running process can have no memory for a module");
             own.call("__kmalloc", {page_size, may_wait});
           },
           [](Bench& own) { own.path().handles.kernel_buffer = own.result().number(); }};
  for (size_t module = 0; module < bench.unit.modules().size(); ++module) add_loading(module);

  plugging_ = {
      [this](Bench&) { plug_device(); },
      [](Bench& own) {
        own.call("pci_find_bus", {0, 0});
      },
      [](Bench& own) {
        own.call("pci_scan_single_device", {own.path().handles.bus = own.result().number(), device_function});
      },
      [](Bench& own) {
        if ((own.path().handles.pci_device = own.result().number()) == 0)
          throw UserError("the snapshot's kernel does not see a new device on PCI bus 0");
        own.call("pci_assign_unassigned_bus_resources", {own.path().handles.bus});
      },
      [](Bench& own) { own.call("pci_bus_add_device", {own.path().handles.pci_device}); }};
  life_.emplace_back([this](Bench& own) { own.follow(plugging_); });
  life_.emplace_back([this](Bench& own) {
    const Handles& handles = own.path().handles;
    if (handles.pci_device == 0 || handles.device != 0)
      own.follow(handles.net_device != 0 ? networking_ : handles.character_device != 0 ? filing_ : idling_);
  });
  add_removal();
}

void Workload::add_hooks(std::function<void()> on_start) {
  Bench& bench = bench_;
  bench.hook("module_finalize", [this, &bench] {
    if (bench.is_started) return;
    std::vector<uint64_t> sections(bench.read(bench.argument(0).number() + offsetof(Elf64_Ehdr, e_shnum), 2));
    for (uint64_t header = bench.argument(1).number(); uint64_t & address : sections) {
      if (bench.read(header + offsetof(Elf64_Shdr, sh_flags), 8) & SHF_ALLOC)
        address = bench.read(header + offsetof(Elf64_Shdr, sh_addr), 8);
      header += sizeof(Elf64_Shdr);
    }
    bench.unit.place(loading_, std::move(sections));
  });
  bench.hook("do_init_module", [this, &bench, on_start = std::move(on_start)] {
    if (bench.is_started) return draw_parameters();
    if (bench.unit.modules()[loading_].is_studied) bench.unit.find_blocks(loading_, bench.machine().memory());
    if (loading_ + 1 == bench.unit.modules().size()) on_start();
  });

  const auto on_success = [&bench](const char* function,
                                   const std::function<void(Handles&, uint64_t, uint64_t)>& note) {
    bench.hook(function, [&bench, note] {
      if (!bench.is_started) return;
      bench.after_return([&bench, note, first = bench.settle(bench.argument(0)),
                          second = bench.evaluate(bench.argument(1))] {
        if (result_of(bench) == 0) note(bench.path().handles, first, second);
      });
    });
  };
  on_success("pci_device_probe", [](Handles& handles, uint64_t device, uint64_t) {
    if (handles.pci_device != 0) handles.device = device;
  });
  on_success("register_netdevice",
             [](Handles& handles, uint64_t device, uint64_t) { handles.net_device = device; });
  on_success("cdev_add", [](Handles& handles, uint64_t, uint64_t number) {
    handles.character_device = number & low_mask(32);
  });
  on_success("misc_register", [&bench](Handles& handles, uint64_t device, uint64_t) {
    constexpr uint64_t misc_major = 10 << 20;
    handles.character_device = misc_major | bench.read(device, 4);
  });
}

void Workload::draw_parameters() {
  if (!bench_.options.symbolic_parameters || bench_.path().answers != 0) return;
  for (size_t module = 0; module < bench_.unit.modules().size(); ++module)
    for (const ModuleObject::Parameter& one : bench_.unit.modules()[module].parameters) {
      const uint64_t address = bench_.unit.address_of(module, one.section, one.offset);
      const unsigned size = (one.bits + 7) / 8;
      if (!bench_.unit.modules()[module].is_studied ||
          bench_.machine().memory().accessible(address, size, Write) < size)
        continue;
      const Value value =
          bench_.draw(bench_.label("the parameter " + one.name), one.bits, bench_.read(address, size));
      bench_.machine().memory().write(address, resize(value, 8 * size));
    }
}

void Workload::add_loading(size_t index) {
  const ModuleObject& module = bench_.unit.modules()[index];
  life_.emplace_back([this, index, &module](Bench& bench) {
    loading_ = index;
    const uint64_t image = bench.path().handles.user_buffer, settings = image + module.bytes.size();
    // The code of debugging messages is otherwise patched out of reach.
    write_bytes(bench, image, module.bytes + (module.is_studied ? "dyndbg=+p" : "") + '\0');
    system_call(bench, "init_module", {image, module.bytes.size(), settings});
  });
  life_.emplace_back([&module](Bench& bench) {
    const int error = -result_of(bench);
    if (error <= 0 || (error == EEXIST && !module.is_studied)) return;
    if (bench.is_started) return check_for_leaks(bench), bench.leave();
    throw UserError("the snapshot's kernel does not load {}, which is built for {}: {}", escaped(module.path),
                    module.kernel_version,
                    error == EEXIST   ? "it has the module already"
                    : error == ENOENT ? "it lacks a symbol that the module needs"
                                      : std::strerror(error));
  });
}

void Workload::plug_device() {
  std::vector<PciIdentity> devices;
  for (const ModuleObject& module : bench_.unit.modules())
    if (module.is_studied) devices.insert(devices.end(), module.devices.begin(), module.devices.end());
  if (devices.empty()) return bench_.leave();

  // Nothing says which BARs are what. A driver that has port instructions and maps no memory wants ports.
  const Unit& unit = bench_.unit;
  const bool wants_ports = unit.has_port_instructions() && !unit.imports("iounmap");
  std::array<Bar, 6> usual = bars_with_ports(wants_ports ? 6 : 0);
  if (!bench_.options.bars.empty()) usual = {}, std::ranges::copy(bench_.options.bars, usual.begin());
  std::vector<std::pair<PciIdentity, std::array<Bar, 6>>> ways{{devices[0], usual}};
  std::vector<std::string> others;
  for (const PciIdentity& other : std::span(devices).subspan(1)) {
    ways.emplace_back(other, usual);
    others.push_back(fmt::format("the device is {:04x}:{:04x}", other.vendor, other.device));
  }
  if (bench_.options.bars.empty()) {
    ways.emplace_back(devices[0], bars_with_ports(wants_ports ? 0 : 6));
    ways.emplace_back(devices[0], bars_with_ports(1));
    others.insert(others.end(), {wants_ports ? "the BARs are memory" : "the BARs are ports",
                                 "only the first BAR is ports"});
  }
  const unsigned way = bench_.choose(others);
  bench_.path().device.kind = way < devices.size() ? way : 0;
  hardware_.plug(ways[way].first, ways[way].second);
}

/// Only the modules' own functions are called: what the kernel does after them concerns no driver.
void Workload::add_removal() {
  life_.emplace_back([](Bench& bench) {
    if (bench.path().handles.device == 0 || !bench.happens("the machine shuts down")) return;
    bench.leave();
    with_device("pci_device_shutdown")(bench);
  });
  for (size_t module = bench_.unit.modules().size(); module-- > 0;)
    if (bench_.unit.modules()[module].is_studied)
      life_.emplace_back([module](Bench& bench) {
        const uint64_t exit = bench.unit.symbol(module, "cleanup_module");
        if (exit != 0) return bench.call(exit, {});
        if (bench.unit.symbol(module, "init_module") != 0) bench.leave();
      });
  life_.emplace_back(check_for_leaks);
}

} // namespace clew::drivers
