#include "datasets/frames/frame_stack.h"

#include <oneapi/tbb/parallel_for.h>

#include <utility>

#include "core/error.h"
#include "datasets/file_names.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

template <class Pixel>
std::span<Pixel> as_pixels(std::span<std::byte> bytes) {
    return {reinterpret_cast<Pixel*>(bytes.data()), bytes.size() / sizeof(Pixel)};
}

class FrameSource final : public ProjectionSource {
public:
    FrameSource(std::vector<fs::path> files, PanelSize size) : files_(std::move(files)), size_(size) {}

    [[nodiscard]] StackShape shape() const override {
        return {.panel = size_,
                .views = static_cast<int>(files_.size()),
                .pixel_type = is(".his") ? PixelType::uint16 : PixelType::float32};
    }
    [[nodiscard]] std::string view_name(int view) const override { return files_[view]; }

    void read_view(int view, std::span<std::byte> pixels) const override {
        const BinaryFile file(files_[view]);
        if (is(".his")) {
            read_his_pixels(file, size_, as_pixels<std::uint16_t>(pixels));
        } else {
            (is(".xim") ? read_xim_pixels : read_hnd_pixels)(file, size_, as_pixels<float>(pixels));
        }
    }

private:
    [[nodiscard]] bool is(std::string_view ending) const { return has_ending(files_.front(), {ending}); }

    std::vector<fs::path> files_;
    PanelSize size_;
};

Frame read_frame(const fs::path& path) {
    const BinaryFile file(path);
    if (file.size() == 0) {
        return {.file = path};
    }
    if (has_ending(path, {".his"})) {
        return read_his_header(file);
    }
    return has_ending(path, {".xim"}) ? read_xim_header(file) : read_hnd_header(file);
}

}  // namespace

bool is_frame_file(const fs::path& file) {
    return has_ending(file, {".xim", ".hnd", ".his"});
}

std::vector<Frame> read_frames(const std::vector<fs::path>& files) {
    std::vector<Frame> frames(files.size());
    tbb::parallel_for(std::size_t{0}, files.size(),
                      [&](std::size_t index) { frames[index] = read_frame(files[index]); });
    return frames;
}

ImageStack stack_of(const std::vector<Frame>& frames, ImageSeries series) {
    const fs::path named = series.files.size() == 1 ? series.files.front() : series.files.front().parent_path();
    series.files.clear();
    series.numbers.clear();
    PanelSize size;
    for (const Frame& frame : frames) {
        if (frame.size.pixels() != 0) {
            size = series.files.empty() ? frame.size : size;
            check_same_size(frame.file, frame.size, size);
            series.files.push_back(frame.file);
        }
    }
    if (series.files.empty()) {
        throw FileError(named, "holds no frame that is not empty");
    }
    ImageStack stack;
    stack.source = std::make_shared<FrameSource>(series.files, size);
    stack.has_integer_pixels = true;
    stack.stored_type = has_ending(series.files.front(), {".his"}) ? "16-bit integer" : "32-bit integer";
    stack.series = std::move(series);
    return stack;
}

}  // namespace conetrack
