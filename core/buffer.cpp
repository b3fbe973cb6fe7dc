#include "core/buffer.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "core/error.h"

namespace conetrack {

void UnmapPages::operator()(void* pages) const {
    munmap(pages, bytes);
}

std::unique_ptr<void, UnmapPages> map_pages(std::size_t bytes) {
    if (bytes == 0) {
        return {nullptr, UnmapPages{0}};
    }
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        throw OutOfMemory(fmt::format("out of memory while asking for {:.2f} GB", static_cast<double>(bytes) / 1e9));
    }
    madvise(pages, bytes, MADV_HUGEPAGE);
    return {pages, UnmapPages{bytes}};
}

}  // namespace conetrack
