#include "datasets/image_stack.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "datasets/file_names.h"
#include "datasets/frames/frame_stack.h"
#include "datasets/stack_file.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

class FolderSource final : public ProjectionSource {
public:
    FolderSource(std::vector<fs::path> files, const ImageFile& first)
        : files_(std::move(files)), shape_(first.shape()), stored_type_(first.stored_type()) {
        shape_.views = static_cast<int>(files_.size());
    }

    [[nodiscard]] StackShape shape() const override { return shape_; }
    [[nodiscard]] std::string view_name(int view) const override { return files_[view]; }

    void read_view(int view, std::span<std::byte> pixels) const override {
        const ImageFile image(files_[view]);
        const StackShape& found = image.shape();
        if (found.views != 1) {
            throw FileError(files_[view],
                            fmt::format("has {} pages, but each file of a series must be one image", found.views));
        }
        if (found.panel != shape_.panel || found.pixel_type != shape_.pixel_type ||
            image.stored_type() != stored_type_) {
            throw FileError(files_[view],
                            fmt::format("is {} x {}, {}, but {} is {} x {}, {}", found.panel.columns, found.panel.rows,
                                        image.stored_type(), files_[0].filename().string(), shape_.panel.columns,
                                        shape_.panel.rows, stored_type_));
        }
        image.read(0, 1, shape_.pixel_type, pixels);
    }

private:
    std::vector<fs::path> files_;
    StackShape shape_;
    std::string stored_type_;
};

ImageSeries find_images(const fs::path& folder) {
    ImageSeries series = find_image_series(folder);
    std::vector<fs::path> stacks = list_stacks(folder);
    if (series.files.size() > 1 || (stacks.empty() && !series.files.empty())) {
        return series;
    }
    if (stacks.empty()) {
        throw FileError(folder, "holds no TIFF or PNG images, no scanner's frames and no stack of projections");
    }
    if (stacks.size() > 1) {
        std::erase_if(stacks,
                      [](const fs::path& file) { return !lower_case(file.filename()).starts_with("projections."); });
    }
    if (stacks.size() != 1) {
        throw FileError(folder, "holds several stacks; name the file with the projections");
    }
    return {.files = stacks};
}

bool is_pattern(const fs::path& path) {
    std::error_code absent;
    return path.filename().string().find_first_of("*?") != std::string::npos && !fs::exists(path, absent);
}

}  // namespace

ImageStack open_image_stack(const fs::path& path) {
    std::error_code reported_by_the_reader;
    return stack_of(fs::is_directory(path, reported_by_the_reader) ? find_images(path) : ImageSeries{.files = {path}});
}

ImageStack stack_of(ImageSeries series) {
    if (is_frame_file(series.files.front())) {
        const std::vector<Frame> frames = read_frames(series.files);
        return stack_of(frames, std::move(series));
    }
    ImageStack stack;
    stack.series = std::move(series);
    const std::vector<fs::path>& files = stack.series.files;
    const ImageFile first(files.front());
    stack.has_integer_pixels = first.has_integer_pixels();
    stack.stored_type = first.stored_type();
    if (first.has_coordinates()) {
        stack.grid = first.grid();
    }
    if (files.size() == 1) {
        stack.source = open_stack_file(files.front(), first);
    } else {
        stack.source = std::make_unique<FolderSource>(files, first);
    }
    return stack;
}

std::vector<fs::path> files_named_by(const fs::path& path) {
    if (!is_pattern(path)) {
        return folder_of(path) == path ? list_files(path) : std::vector{path};
    }
    std::vector<fs::path> files = list_files(path.parent_path());
    std::erase_if(files, [&](const fs::path& file) {
        return fnmatch(path.filename().c_str(), file.filename().c_str(), FNM_CASEFOLD) != 0;
    });
    if (files.empty()) {
        throw FileError(path, "matches no file");
    }
    return files;
}

std::vector<float> read_mean_image(const fs::path& path, PanelSize panel) {
    const ImageStack stack = is_pattern(path) ? stack_of({.files = files_named_by(path)}) : open_image_stack(path);
    const StackShape shape = stack.source->shape();
    check_same_size(path, shape.panel, panel);
    std::vector<double> sum(panel.pixels());
    for (int view = 0; view < shape.views; ++view) {
        std::ranges::transform(sum, stack.source->read_as_float(view), sum.begin(), std::plus());
    }
    std::vector<float> mean(sum.size());
    std::ranges::transform(sum, mean.begin(), [&](double total) { return static_cast<float>(total / shape.views); });
    return mean;
}

}  // namespace conetrack
