#include "datasets/stack_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/buffer.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "datasets/binary_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

std::string name_of_view(const fs::path& file, int view) {
    return fmt::format("{}, view {}", file.string(), view);
}

/// Through ITK. Reads views as they are asked for where the format allows it, and otherwise the whole file at once.
class FileSource final : public ProjectionSource {
public:
    FileSource(fs::path file, const ImageFile& image) : file_(std::move(file)), shape_(image.shape()) {
        if (image.reads_single_slices()) {
            // A file that is cut short fails now, not at the end of the job.
            Buffer<std::byte> last(shape_.view_bytes());
            image.read(shape_.views - 1, 1, shape_.pixel_type, last.span());
            return;
        }
        const std::size_t bytes = shape_.views * shape_.view_bytes();
        check_host_memory(static_cast<double>(bytes), file_.string() + ": reading it whole");
        whole_ = Buffer<std::byte>(bytes);
        image.read(0, shape_.views, shape_.pixel_type, whole_.span());
    }

    [[nodiscard]] StackShape shape() const override { return shape_; }
    [[nodiscard]] std::string view_name(int view) const override { return name_of_view(file_, view); }
    [[nodiscard]] std::size_t held_bytes() const override { return whole_.size(); }

    void read_view(int view, std::span<std::byte> pixels) const override {
        if (whole_.size() != 0) {
            std::ranges::copy(whole_.span().subspan(view * pixels.size(), pixels.size()), pixels.begin());
            return;
        }
        const ImageFile image(file_);
        if (image.shape().panel != shape_.panel || image.shape().views != shape_.views) {
            throw FileError(file_, "changed while it was being read");
        }
        image.read(view, 1, shape_.pixel_type, pixels);
    }

private:
    fs::path file_;
    StackShape shape_;
    Buffer<std::byte> whole_;
};

/// Reads just the rows that are asked for.
class PlainSource final : public ProjectionSource {
public:
    PlainSource(fs::path file, PlainViews views)
        : file_(std::move(file)), image_(file_), views_(std::move(views)), file_bytes_(BinaryFile(views_.file).size()) {
        const std::size_t end = std::ranges::max(views_.offsets) + shape().panel.pixels() * image_.stored_pixel_bytes();
        if (end > file_bytes_) {
            throw FileError(file_, fmt::format("is cut short or damaged: its header promises {} bytes ({})", end,
                                               memory_text(static_cast<double>(end))));
        }
    }

    [[nodiscard]] StackShape shape() const override { return image_.shape(); }
    [[nodiscard]] std::string view_name(int view) const override { return name_of_view(file_, view); }

    void read_view(int view, std::span<std::byte> pixels) const override {
        read_rows(view, std::array{RowRange{0, shape().panel.rows}}, pixels);
    }

    void read_rows(int view, std::span<const RowRange> ranges, std::span<std::byte> pixels) const override {
        const BinaryFile data(views_.file);  // Anew, so that a file that was saved again is seen.
        if (data.size() != file_bytes_) {
            throw FileError(file_, "changed while it was being read");
        }
        const StackShape wanted = shape();
        const std::size_t pixel_bytes = image_.stored_pixel_bytes();
        const std::size_t row_bytes = pixel_bytes * wanted.panel.columns;
        const bool converts = !image_.is_stored_as(wanted.pixel_type);
        for (const auto [first, count] : ranges) {
            const auto target = pixels.first(count * wanted.row_bytes());
            std::vector<std::byte> room(converts ? count * row_bytes : 0);
            const auto stored = converts ? std::span(room) : target;
            data.read(views_.offsets[view] + first * row_bytes, stored);
            for (std::size_t at = 0; views_.is_big_endian && at < stored.size(); at += pixel_bytes) {
                std::ranges::reverse(stored.subspan(at, pixel_bytes));
            }
            if (converts) {
                image_.convert(stored.data(), wanted.pixel_type, target);
            }
            pixels = pixels.subspan(target.size());
        }
    }

private:
    fs::path file_;
    ImageFile image_;
    PlainViews views_;
    std::size_t file_bytes_;
};

}  // namespace

std::unique_ptr<ProjectionSource> open_stack_file(const fs::path& file, const ImageFile& image) {
    if (auto views = image.plain_views()) {
        return std::make_unique<PlainSource>(file, std::move(*views));
    }
    return std::make_unique<FileSource>(file, image);
}

}  // namespace conetrack
