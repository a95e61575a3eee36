// What users do with a character device.
#include "analysis/drivers/workload.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

namespace clew::drivers {
namespace {

constexpr uint64_t data_size = 64;
constexpr std::string_view node("/clew-device\0", 13);

uint64_t symbolic_data(Bench& bench, uint64_t size) {
  const uint64_t start = bench.path().handles.user_buffer;
  for (uint64_t at = 0; at < size; at += 4)
    bench.machine().memory().write(start + at,
                                   bench.draw(bench.label(fmt::format("the user's data+{:#x}", at)), 32, 0));
  return start;
}

Step transfer(const char* function, uint64_t size, bool has_data) {
  return [=](Bench& bench) {
    const uint64_t data = symbolic_data(bench, has_data ? size : 0),
                   position = bench.path().handles.kernel_buffer;
    bench.write(position, 0, 8);
    bench.call(function, {bench.path().handles.file, data, size, position});
  };
}

Step control(bool has_pointer) {
  return [=](Bench& bench) {
    const Value argument = has_pointer ? Value(symbolic_data(bench, data_size), 64)
                                       : resize(bench.draw(bench.label("its argument"), 12, 0), 64);
    const Value command = resize(bench.draw(bench.label("the command"), 32, 0), 64);
    bench.call(bench.kernel_symbol("vfs_ioctl"), {{bench.path().handles.file, 64}, command, argument});
  };
}

} // namespace

Routine use_of_file(Requests& requests) {
  add_common_requests(requests);
  requests.add("a user reads", {transfer("vfs_read", data_size, false)});
  requests.add("a user writes a little", {transfer("vfs_write", 4, true)});
  requests.add("a user writes", {transfer("vfs_write", data_size, true)});
  requests.add("a user makes an ioctl with a pointer", {control(true)});
  requests.add("a user makes an ioctl with a number", {control(false)});
  return {[](Bench& bench) {
            const Handles handles = bench.path().handles;
            const uint64_t major = handles.character_device >> 20,
                           minor = handles.character_device & low_mask(20);
            write_bytes(bench, handles.user_buffer, node);
            system_call(bench, "mknod",
                        {handles.user_buffer, S_IFCHR | S_IRUSR | S_IWUSR,
                         (minor & 0xff) | major << 8 | (minor >> 8) << 20});
          },
          [](Bench& bench) {
            write_bytes(bench, bench.path().handles.kernel_buffer, node);
            bench.call("filp_open", {bench.path().handles.kernel_buffer, O_RDWR, 0});
          },
          [](Bench& bench) {
            if (const uint64_t file = bench.path().handles.file = bench.settle(bench.result());
                - file < page_size)
              bench.leave();
          },
          interrupt_at_rest,
          requests.offer(2),
          requests.offer(2),
          [](Bench& bench) {
            bench.call("filp_close", {bench.path().handles.file, 0});
          },
          [](Bench& bench) { bench.call("task_work_run", {}); }};
}

} // namespace clew::drivers
