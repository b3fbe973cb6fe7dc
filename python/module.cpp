#include <fmt/ranges.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <array>

#include "python/bindings.h"
#include "python/jobs.h"

namespace conetrack {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    const auto raise = [](PyObject* type, const Error& error) {
        PyErr_SetObject(type, in_python_terms(error.what()).ptr());
    };
    try {
        std::rethrow_exception(thrown);
    } catch (const FileError& error) {
        raise(PyExc_OSError, error);
    } catch (const LimitError& error) {
        raise(PyExc_MemoryError, error);
    } catch (const DeviceError& error) {
        raise(PyExc_RuntimeError, error);
    } catch (const Error& error) {
        raise(PyExc_ValueError, error);
    }
}

nb::dict usable_devices() {
    DeviceList list;
    run_job(nb::none(), [&](const JobListener&) { list = list_devices(); });
    nb::dict descriptions;
    for (const DeviceInfo& device : list.usable) {
        descriptions[device.name.c_str()] = device.description;
    }
    return descriptions;
}

}  // namespace

nb::list describe(const std::vector<Setting>& settings) {
    constexpr std::array<const char*, std::variant_size_v<SettingValue>> types{
        "bool", "int", "float", "float", "str", "StrPath", "ArrayLike", "ArrayLike"};
    nb::list all;
    for (const auto& [info, value] : settings) {
        std::string name(info.name);
        std::ranges::replace(name, '-', '_');
        all.append(nb::make_tuple(
            name, info.choices.empty() ? types.at(value.index()) : fmt::format("Literal{}", info.choices),
            in_python_terms(std::string(info.help))));
    }
    return all;
}

}  // namespace conetrack

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own signature.
NB_MODULE(_core, core) {
    using namespace conetrack;
    nb::register_exception_translator(translate);
    core.attr("version") = CONETRACK_VERSION;
    core.def("devices", usable_devices);
    nb::class_<SharedDevice>(core, "Device").def(nb::init<const nb::dict&>());
    nb::dict keywords;
    keywords["DeviceSettings"] = describe(list_settings(DeviceSettings()));
    bind_arrays(core, keywords);
    bind_files(core, keywords);
    bind_tracking(core, keywords);
    core.attr("keywords") = keywords;
}
