#include "analysis/drivers/contracts.h"
#include "base/plural.h"

#include <cerrno>
#include <fmt/core.h>

namespace clew::drivers {
namespace {

constexpr uint64_t red_zone = 64;
constexpr uint64_t may_reclaim = 0x400; ///< __GFP_DIRECT_RECLAIM
constexpr uint64_t no_memory = -uint64_t{ENOMEM}, is_busy = -uint64_t{EBUSY}, io_error = -uint64_t{EIO};
constexpr unsigned none = 9;

class Resources {
public:
  Resources(Bench& bench, MemoryChecks& checks) : bench_(bench), checks_(checks) {}

  void add_allocators() const;
  void add_frees() const;
  void add_copies() const;
  void add_dma() const;
  void add_holdings() const;
  void add_registrations() const;

private:
  uint64_t number(unsigned argument) const { return bench_.machine().concretize(bench_.argument(argument)); }
  void set_argument(unsigned index, uint64_t value) const {
    bench_.machine().registers().set(bench_.machine().arch().calls.arguments[index], value);
  }
  void on(std::initializer_list<const char*> functions, auto action) const {
    on_calls(bench_, functions, [self = *this, action](const char* name) { action(self, name); });
  }
  void track(Allocation allocation) const;
  void allocate(const char* name, unsigned size_at, unsigned flags_at, bool is_managed) const;
  void release(uint64_t address) const;
  void hold(Holding::Kind kind, bool is_pointer) const;
  void map(const char* name) const;
  void give_back(Holding::Kind kind, uint64_t key) const;
  void copy(unsigned to, unsigned from, unsigned size) const;

  Bench& bench_;
  MemoryChecks& checks_;
};

/// What the running call returns.
void Resources::track(Allocation allocation) const {
  allocation.site = bench_.site();
  bench_.after_return([&bench = bench_, allocation] {
    const uint64_t start = bench.settle(bench.result());
    if (start < page_size) return;
    auto& all = bench.path().allocations;
    all.erase(all.lower_bound(start), all.lower_bound(start + allocation.size + allocation.slack));
    all[start] = allocation;
  });
}

void Resources::allocate(const char* name, unsigned size_at, unsigned flags_at, bool is_managed) const {
  const uint64_t size = number(size_at), flags = flags_at == none ? may_reclaim : number(flags_at);
  if (flags & may_reclaim) check_may_sleep(bench_, name);
  if (fails(bench_, name, 0) || size == 0 || size + red_zone < size) return;
  set_argument(size_at, size + red_zone);
  track({.size = size, .slack = red_zone, .is_managed = is_managed});
}

void Resources::add_allocators() const {
  using Self = const Resources&;
  on({"__kmalloc", "__kmalloc_node", "kmalloc_large", "kvmalloc_node"},
     [](Self self, const char* name) { self.allocate(name, 0, 1, false); });
  on({"vmalloc", "vzalloc", "vmalloc_node", "vzalloc_node"},
     [](Self self, const char* name) { self.allocate(name, 0, none, false); });
  on({"devm_kmalloc"}, [](Self self, const char* name) { self.allocate(name, 1, 2, true); });
  // The compiler has picked a cache that has no room for the red zone.
  on({"kmalloc_trace", "kmem_cache_alloc_trace"}, [](Self self, const char*) {
    const uint64_t pc = self.bench_.machine().pc();
    self.allocate("kmalloc", 2, 1, false);
    if (self.bench_.machine().pc() != pc) return;
    self.set_argument(0, self.bench_.settle(self.bench_.argument(2)));
    self.bench_.machine().jump(self.bench_.kernel_symbol("__kmalloc"));
  });
  on({"kmemdup"}, [](Self self, const char* name) {
    if (const uint64_t size = self.number(1); !fails(self.bench_, name, 0)) self.track({.size = size});
  });
  on({"alloc_etherdev_mqs", "alloc_netdev_mqs"}, [](Self self, const char* name) {
    constexpr uint64_t alignment = 32;
    const uint64_t own = self.number(0) & low_mask(32);
    const std::optional<uint64_t> common = self.bench_.unit.kernel().size_of("net_device");
    if (!fails(self.bench_, name, 0) && common)
      self.track({.noun = "network device", .size = align_up(*common, alignment) + own});
  });
  on({"__netdev_alloc_skb", "__napi_alloc_skb"},
     [](Self self, const char* name) { self.number(1), fails(self.bench_, name, 0); });
  on({"__alloc_skb", "kmem_cache_alloc", "kstrdup", "alloc_pages", "__alloc_pages", "__get_free_pages",
      "get_zeroed_page", "dma_pool_alloc", "dma_pool_create", "alloc_workqueue", "__alloc_ei_netdev",
      "pcim_iomap", "devm_ioremap"},
     [](Self self, const char* name) { fails(self.bench_, name, 0); });
}

/// The memory stays allocated, so nothing else comes to lie there.
void Resources::release(uint64_t address) const {
  auto* found = checks_.allocation_at(address);
  if (!found) return;
  Allocation& allocation = found->second;
  const std::string what =
      fmt::format("the {} from {}", allocation.noun, bench_.unit.describe(allocation.site));
  if (allocation.freed_at != 0)
    return bench_.report("double-free", fmt::format("{} has been freed by {}", what,
                                                    bench_.unit.describe(allocation.freed_at)));
  if (address != found->first || allocation.is_managed)
    return bench_.report("invalid-free", allocation.is_managed
                                             ? what + " is the kernel's to free"
                                             : fmt::format("the pointer lies {} into {}",
                                                           counted(address - found->first, "byte"), what));
  allocation.freed_at = bench_.site();
  bench_.finish(0);
}

void Resources::add_frees() const {
  using Self = const Resources&;
  // The kernel too frees what a driver has handed to it.
  for (const char* name : {"kfree", "kvfree", "vfree", "kfree_sensitive", "free_netdev"})
    bench_.hook(name, [self = *this, is_kfree = name == std::string_view("kfree")] {
      constexpr uint64_t largest_header = 64; // of struct devres
      if (!self.bench_.is_started) return;
      const uint64_t address = self.bench_.settle(self.bench_.argument(0));
      auto& all = self.bench_.path().allocations;
      if (const auto next = all.upper_bound(address);
          is_kfree && next != all.end() && next->second.is_managed && next->first - address <= largest_header)
        all.erase(next);
      self.release(address);
    });
  on({"krealloc", "kvfree_call_rcu"}, [](Self self, const char*) {
    if (const auto* found = self.checks_.allocation_at(self.number(0)))
      self.bench_.path().allocations.erase(uint64_t{found->first});
  });
}

void Resources::copy(unsigned to, unsigned from, unsigned size) const {
  if (from != none) checks_.check(bench_.argument(from), bench_.argument(size), Read, true);
  if (to != none && !bench_.machine().state().ending)
    checks_.check(bench_.argument(to), bench_.argument(size), Write, true);
  if (!bench_.machine().state().ending) set_argument(size, number(size));
}

void Resources::add_copies() const {
  using Self = const Resources&;
  on({"memcpy", "memmove"}, [](Self self, const char*) { self.copy(0, 1, 2); });
  on({"memset", "memcpy_fromio"}, [](Self self, const char*) { self.copy(0, none, 2); });
  on({"memcpy_toio"}, [](Self self, const char*) { self.copy(none, 1, 2); });
  on({"_copy_from_user"}, [](Self self, const char* name) {
    self.set_argument(1, self.number(1)), self.copy(0, none, 2), check_may_sleep(self.bench_, name);
  });
  on({"_copy_to_user"}, [](Self self, const char* name) {
    self.set_argument(0, self.number(0)), self.copy(none, 1, 2), check_may_sleep(self.bench_, name);
  });
}

void Resources::add_dma() const {
  using Self = const Resources&;
  static constexpr uint64_t to_device = 1, filled_bytes = 32;
  on({"dma_alloc_attrs", "dmam_alloc_attrs"}, [](Self self, const char* name) {
    const uint64_t size = self.number(1);
    if (self.number(3) & may_reclaim) check_may_sleep(self.bench_, name);
    if (!fails(self.bench_, name, 0))
      self.track({.noun = "DMA memory",
                  .size = size,
                  .slack = align_up(size, page_size) - size,
                  .is_shared = true,
                  .is_managed = name == std::string_view("dmam_alloc_attrs")});
  });
  bench_.hook("dma_free_attrs", [self = *this] {
    const uint64_t address = self.bench_.settle(self.bench_.argument(2));
    if (auto* found = self.checks_.allocation_at(address)) found->second.is_managed = false;
    self.release(address);
  });
  on({"dma_map_page_attrs"}, [](Self self, const char* name) {
    const bool is_written = (self.number(4) & low_mask(32)) != to_device;
    if (!fails(self.bench_, name, ~uint64_t{0}) && is_written)
      self.bench_.after_return(
          [&bench = self.bench_] { bench.path().device.streams.insert(bench.settle(bench.result())); });
  });
  // With no IOMMU there is nothing to undo, but the device may have written the buffer.
  on({"dma_unmap_page_attrs", "dma_sync_single_for_cpu"}, [](Self self, const char* name) {
    Bench& bench = self.bench_;
    const uint64_t address = bench.settle(bench.argument(1));
    if (bench.path().device.streams.contains(address) && bench.path().interruption) {
      const uint64_t size = std::min(bench.settle(bench.argument(2)), filled_bytes);
      for (uint64_t at = 0; at + 8 <= size; at += 8)
        bench.machine().memory().write_physical(
            address + at, bench.draw(bench.label(fmt::format("buffer+{:#x}", at)), 64, 0));
    }
    if (name == std::string_view("dma_unmap_page_attrs")) bench.path().device.streams.erase(address);
    bench.finish(0);
  });
}

/// If the running call succeeds.
void Resources::hold(Holding::Kind kind, bool is_pointer) const {
  constexpr uint64_t port_cookies = 0x40000; // what pci_iomap gives for ports needs no undoing
  bench_.after_return([&bench = bench_, kind, is_pointer, site = bench_.site()] {
    const uint64_t result = bench.settle(bench.result());
    if (is_pointer ? result >= port_cookies : (result & low_mask(32)) == 0)
      bench.path().holdings.push_back({kind, kind == Holding::Kind::Mapping ? page_of(result) : 0, site});
  });
}

void Resources::map(const char* name) const {
  if (!fails(bench_, name, 0)) hold(Holding::Kind::Mapping, true);
}

void Resources::give_back(Holding::Kind kind, uint64_t key) const {
  std::erase_if(bench_.path().holdings,
                [&](const Holding& one) { return one.kind == kind && one.key == key; });
}

void Resources::add_holdings() const {
  using Self = const Resources&;
  using Kind = Holding::Kind;
  on({"pci_iomap", "pci_iomap_range", "pci_ioremap_bar", "pci_ioremap_wc_bar"},
     [](Self self, const char* name) { self.map(name); });
  on({"ioremap", "ioremap_wc", "ioremap_uc"}, [](Self self, const char* name) {
    const Device::Window window{false, self.number(0), self.number(1)};
    self.map(name);
    self.bench_.path().device.fixed.push_back(window);
  });
  on({"iounmap"}, [](Self self, const char*) { self.give_back(Kind::Mapping, page_of(self.number(0))); });
  on({"pci_iounmap"}, [](Self self, const char*) { self.give_back(Kind::Mapping, page_of(self.number(1))); });

  on({"pci_request_region", "pci_request_regions", "pci_request_selected_regions"},
     [](Self self, const char* name) {
       // The kernel releases the regions of a managed device.
       if (!fails(self.bench_, name, is_busy) && !self.bench_.unit.imports("pcim_enable_device"))
         self.hold(Kind::Region, false);
     });
  on({"__request_region"}, [](Self self, const char* name) {
    const Device::Window window{self.number(0) == self.bench_.unit.kernel_symbol("ioport_resource"),
                                self.number(1), self.number(2)};
    if (fails(self.bench_, name, 0)) return;
    self.hold(Kind::Region, true);
    self.bench_.after_return([&bench = self.bench_, window] {
      if (!bench.result().is(0)) bench.path().device.fixed.push_back(window);
    });
  });
  on({"pci_release_region", "pci_release_regions", "pci_release_selected_regions", "__release_region"},
     [](Self self, const char*) { self.give_back(Kind::Region, 0); });
}

void Resources::add_registrations() const {
  using Self = const Resources&;
  on({"pci_enable_device", "pci_enable_device_mem", "pcim_enable_device", "pci_set_mwi", "dma_set_mask",
      "dma_set_coherent_mask", "pcim_iomap_regions"},
     [](Self self, const char* name) { fails(self.bench_, name, io_error); });
  on({"__pci_register_driver", "register_netdev", "misc_register", "cdev_add", "__register_chrdev",
      "alloc_chrdev_region", "watchdog_register_device", "devm_watchdog_register_device"},
     [](Self self, const char* name) { fails(self.bench_, name, no_memory); });
}

} // namespace

void on_calls(Bench& bench, std::initializer_list<const char*> functions,
              const std::function<void(const char*)>& action) {
  for (const char* name : functions) {
    const uint64_t address = bench.unit.imports(name) ? bench.unit.exported_symbol(name) : 0;
    if (address == 0) continue;
    bench.hooks.add({address, [&bench, name, action](Machine& machine) {
                       if (bench.path().callee != machine.pc()) return;
                       action(name);
                       bench.path().callee = 0;
                     }});
  }
}

bool fails(Bench& bench, const char* function, uint64_t result) {
  if (bench.machine().state().ending) return true;
  if (bench.path().has_failure || !bench.happens(fmt::format("{} fails", function))) return false;
  bench.path().has_failure = true;
  bench.finish(result);
  return true;
}

void add_resource_contracts(Bench& bench, MemoryChecks& checks) {
  const Resources resources(bench, checks);
  resources.add_allocators();
  resources.add_frees();
  resources.add_copies();
  resources.add_dma();
  resources.add_holdings();
  resources.add_registrations();
}

void check_for_leaks(Bench& bench) {
  const Path& path = bench.path();
  const auto report = [&](const std::string& what, uint64_t site) {
    bench.suspect("leak", what + " once the module has exited", site, bench.machine().state().path.model());
  };
  for (const auto& [start, one] : path.allocations)
    if (one.freed_at == 0 && !one.is_managed)
      report(fmt::format("the {} of {} is still allocated", one.noun, counted(one.size, "byte")), one.site);
  constexpr const char* states[] = {"the registers are still mapped", "the region is still claimed",
                                    "the interrupt handler is still installed"};
  for (const Holding& one : path.holdings) report(states[static_cast<int>(one.kind)], one.site);
}

} // namespace clew::drivers
