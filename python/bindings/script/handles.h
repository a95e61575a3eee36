// What the files of this folder share.
#pragma once

#include "analysis/script/project.h"
#include "bindings/ast.h"
#include "bindings/interrupts.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace clew::python {

using namespace nb::literals;

struct ProjectHandle {
  std::shared_ptr<script::Project> project;
};

/// A state that Python holds. It keeps its project alive.
struct Path {
  Path(std::shared_ptr<script::Project> of, std::unique_ptr<State> held)
      : project(std::move(of)), state(std::move(held)) {}

  Machine& machine() const { return project->enter(*state); }
  /// A copy that shares nothing that Python may still change.
  std::unique_ptr<State> fork() const;

  std::shared_ptr<script::Project> project;
  std::unique_ptr<State> state;
  bool owns_notes = false; ///< whether Python has its notes at hand
};

/// While it lives, Ctrl-C stops the project's machine and solver.
struct Interruptible {
  explicit Interruptible(script::Project& project) : scope(project.stop), stop(project.stop) {}
  ~Interruptible() { lower(stop); }
  InterruptScope scope;
  StopFlag& stop;
};

inline constexpr const char* jump_names[] = {"Ijk_Boring", "Ijk_Call",   "Ijk_Ret",    "Ijk_Sys_syscall",
                                             "Ijk_Exit",   "Ijk_NoHook", "Ijk_FakeRet"};
inline const char* name_of(script::JumpKind kind) { return jump_names[static_cast<size_t>(kind)]; }

nb::list to_paths(const std::shared_ptr<script::Project>& project, script::States& states);
/// The same as `to_bits`, but only of whole bytes.
BitVector to_byte_bits(nb::handle object, unsigned int_width = 0);
/// An int or an expression, at the width of a pointer.
Value to_word(const Arch& arch, nb::handle object);
inline Ast bit_vector(BitVector bits) { return {Sort::BV, std::move(bits)}; }
inline nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }
inline std::string to_string(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
/// A name from a guest's file, which need not be UTF-8.
nb::object to_name(std::string_view name);

void bind_path(nb::class_<Path>& path);
void bind_queries(nb::class_<Path>& path);
void bind_stepping(nb::module_& module, nb::class_<Path>& path, nb::class_<ProjectHandle>& project);
void bind_project(nb::module_& module, nb::class_<ProjectHandle>& project);

} // namespace clew::python
