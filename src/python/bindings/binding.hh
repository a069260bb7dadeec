// What the files of the Python module share. Each file fills one submodule of
// secnvm._native and registers itself, so a new mode edits none of the others.
// Its types are declared in the .pyi file of the same name.

#ifndef SECNVM_BINDINGS_BINDING_HH
#define SECNVM_BINDINGS_BINDING_HH

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstdint>
#include <functional>

namespace secnvm::bindings
{

namespace py = pybind11;

// Define one at namespace scope. The types of `base` are known to `fill`.
struct Submodule
{
    Submodule(const char *name, void (*fill)(py::module_ &));
};

// A progress hook for a simulation that has released the GIL. A few times a
// second it lets Ctrl-C end the run, and calls `report` unless that is None.
// The caller keeps `report` alive.
std::function<void(uint64_t)> progressHook(py::handle report);

} // namespace secnvm::bindings

#endif // SECNVM_BINDINGS_BINDING_HH
