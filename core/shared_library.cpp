#include "core/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <utility>

#include "core/error.h"

namespace conetrack {

SharedLibrary::SharedLibrary(std::string name) : name_(std::move(name)), handle_(dlopen(name_.c_str(), RTLD_LAZY)) {
    if (handle_ == nullptr) {
        throw DeviceError(dlerror());  // NOLINT(concurrency-mt-unsafe): glibc keeps the message per thread.
    }
}

std::filesystem::path SharedLibrary::folder() const {
    const link_map* map = nullptr;
    dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map));
    return std::filesystem::path(map->l_name).parent_path();
}

void* SharedLibrary::address_of(const char* symbol_name) const {
    void* address = dlsym(handle_, symbol_name);
    if (address == nullptr) {
        throw DeviceError(fmt::format("{} has no function {}", name_, symbol_name));
    }
    return address;
}

}  // namespace conetrack
