// Plugins that are written in Python. The engine runs without the GIL, so each event takes it.
#include "bindings/plugins.h"

#include "base/error.h"
#include "bindings/errors.h"

#include <memory>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

namespace clew::python {
namespace {

/// A path's dictionary. Copies share it until one of them uses it, so that only an event runs Python code.
class Data {
public:
  nb::object shared() const { return held_ ? nb::borrow(held_.get()) : nb::dict(); }

  nb::object own() {
    if (held_.use_count() != 1) {
      nb::object copy = held_ ? nb::module_::import_("copy").attr("deepcopy")(shared()) : nb::dict();
      held_.reset(copy.release().ptr(), [](PyObject* object) {
        const nb::gil_scoped_acquire locked;
        Py_DECREF(object);
      });
    }
    return shared();
  }

private:
  std::shared_ptr<PyObject> held_;
};

Data& data_in(std::any& slot) { return slot.has_value() ? std::any_cast<Data&>(slot) : slot.emplace<Data>(); }

/// Python may keep it for longer than the path lasts.
struct LentPath {
  Path* path = nullptr;
  Path* operator->() const {
    if (!path) throw UserError("a path can be used only during its event");
    return path;
  }
};

template <class Work>
auto with_python(Work&& work) {
  const nb::gil_scoped_acquire locked;
  try {
    return work();
  } catch (const nb::python_error& error) {
    throw std::runtime_error(
        fmt::format("{}: {}", nb::type_name(error.type()).c_str(), nb::str(error.value()).c_str()));
  }
}

/// Calls `handler(path, *more())`.
template <class More>
void tell(nb::handle handler, Path& path, More&& more) {
  with_python([&] {
    const nb::object lent = nb::cast(LentPath{&path});
    const std::unique_ptr<LentPath, void (*)(LentPath*)> loan(nb::inst_ptr<LentPath>(lent),
                                                              [](LentPath* over) { over->path = nullptr; });
    handler(lent, *more());
  });
}

void tell_plain(nb::handle handler, Path& path, const auto&... arguments) {
  tell(handler, path, [&] { return nb::make_tuple(Sample(arguments)...); });
}

nb::bytes bytes_of(const std::string& text) { return nb::bytes(text.data(), text.size()); }

void subscribe_to_steps(Plugin& plugin, std::string_view event, nb::handle handler) {
  if (event == "instruction") plugin.instruction = [handler](Path& path) { tell_plain(handler, path); };
  if (event == "call")
    plugin.call = [handler](Path& path, Sample target) { tell_plain(handler, path, target); };
  if (event == "block")
    plugin.block = [handler](Path& path, size_t size) {
      tell(handler, path, [&] { return nb::make_tuple(size); });
    };
  if (event == "access")
    plugin.access = [handler](Path& path, const MemoryAccess& access) {
      tell(handler, path,
           [&] { return nb::make_tuple(Sample(access.address), access.size, access.is_write); });
    };
  if (event == "system_call")
    plugin.system_call = [handler](Path& path, std::string_view name, const std::vector<Sample>& arguments) {
      tell(handler, path, [&] {
        nb::list listed;
        for (const Sample& argument : arguments) listed.append(Sample(argument));
        return nb::make_tuple(name, listed);
      });
    };
}

void subscribe_to_paths(Plugin& plugin, std::string_view event, nb::handle handler) {
  if (event == "fork")
    plugin.fork = [handler](Path& path, std::any& other) {
      tell(handler, path, [&] { return nb::make_tuple(data_in(other).own()); });
    };
  if (event == "merge")
    plugin.merge = [handler](Path& path, std::any other) {
      tell(handler, path, [&] { return nb::make_tuple(data_in(other).own()); });
    };
  if (event == "end")
    plugin.end = [handler](Path& path, const PathEnd& end) {
      tell(handler, path, [&] { return nb::make_tuple(end.kind, Sample(end.code)); });
    };
  if (event == "report")
    plugin.report = [handler] {
      return with_python([&] { return std::string(nb::str(handler()).c_str()); });
    };
}

} // namespace

Plugin plugin_of(const nb::dict& events) {
  Plugin plugin{.name = nb::cast<std::string>(events["name"]),
                .sees_all_code = nb::cast<bool>(events["sees_all_code"])};
  for (const auto event : events) {
    subscribe_to_steps(plugin, nb::cast<std::string>(event.first), event.second);
    subscribe_to_paths(plugin, nb::cast<std::string>(event.first), event.second);
  }
  for (const nb::handle pair : nb::cast<nb::list>(events["at"]))
    plugin.at.emplace_back(
        nb::cast<std::string>(pair[0]),
        [handler = nb::handle(PyTuple_GetItem(pair.ptr(), 1))](Path& path) { tell_plain(handler, path); });
  return plugin;
}

void bind_paths(nb::module_& module) {
  nb::class_<Sample>(module, "Sample", "What a value is for one input that takes the path.")
      .def_ro("value", &Sample::value)
      .def_ro("is_symbolic", &Sample::is_symbolic);
  nb::class_<LentPath>(module, "Path", "The path that an event is about. See docs/plugins.md.")
      .def_prop_ro("pc", [](LentPath path) { return path->pc(); })
      .def_prop_ro("instructions", [](LentPath path) { return path->instructions(); })
      .def_prop_ro("data", [](LentPath path) { return data_in(path->slot()).own(); })
      .def("describe", [](LentPath path, uint64_t address) { return path->describe(address); })
      .def("function", [](LentPath path, uint64_t address) { return path->function(address); })
      .def("address_of", [](LentPath path, std::string_view place) { return path->address_of(place); })
      .def("reg", [](LentPath path, std::string_view name) { return path->reg(name); })
      .def("argument", [](LentPath path, unsigned index) { return path->argument(index); })
      .def("read",
           [](LentPath path, uint64_t address, size_t size) { return bytes_of(path->read(address, size)); })
      .def("input", [](LentPath path, std::string_view name) { return bytes_of(path->input(name)); })
      .def("make_symbolic", [](LentPath path, uint64_t address, size_t size,
                               std::string_view name) { path->make_symbolic(address, size, name); })
      .def("inject", [](LentPath path, std::string_view reg, int64_t low,
                        int64_t high) { path->inject(reg, low, high); })
      .def("skip", [](LentPath path, int64_t low, int64_t high) { path->skip(low, high); })
      .def("end", [](LentPath path, std::string_view reason) { path->end(reason); });
}

} // namespace clew::python
