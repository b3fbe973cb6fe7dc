#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace conetrack {

struct UnmapPages {
    std::size_t bytes = 0;
    void operator()(void* pages) const;
};

/// Zeroed pages, huge where the system allows. Throws OutOfMemory if memory is short.
std::unique_ptr<void, UnmapPages> map_pages(std::size_t bytes);

/// A large, page-aligned array of zeros. Unlike std::vector it touches no page, so threads can share that cost.
template <class T>
    requires std::is_trivial_v<T>
class Buffer {
public:
    Buffer() = default;
    explicit Buffer(std::size_t count) : pages_(map_pages(count * sizeof(T))) {}

    [[nodiscard]] std::size_t size() const { return pages_ ? pages_.get_deleter().bytes / sizeof(T) : 0; }
    [[nodiscard]] T* data() { return static_cast<T*>(pages_.get()); }
    [[nodiscard]] const T* data() const { return static_cast<const T*>(pages_.get()); }
    [[nodiscard]] std::span<T> span() { return {data(), size()}; }
    [[nodiscard]] std::span<const T> span() const { return {data(), size()}; }

private:
    std::unique_ptr<void, UnmapPages> pages_{nullptr, UnmapPages{0}};
};

}  // namespace conetrack
