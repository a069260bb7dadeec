// The one function that generated bindings call and gem5 does not export. It
// belongs to the plug-in alone: under EXTRAS, gem5's own is linked.

#include "sim/init.hh"

namespace gem5
{

// Every base class is gem5's, and was bound long before the plug-in loads.
EmbeddedPyBind::EmbeddedPyBind(const char *_name,
                               void (*init_func)(pybind11::module_ &),
                               const char *_base)
    : initFunc(init_func), registered(true), name(_name), base(_base)
{
    const pybind11::gil_scoped_acquire gil;
    auto internal = pybind11::module_::import("_m5");
    initFunc(internal);
}

} // namespace gem5
