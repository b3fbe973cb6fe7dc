#include "datasets/sequence.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "datasets/dicom_header.h"
#include "datasets/dicom_tags.h"
#include "datasets/file_names.h"
#include "datasets/video.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

std::vector<double> if_rising(std::vector<double> times_s) {
    if (times_s.empty() || std::ranges::adjacent_find(times_s, std::greater_equal()) != times_s.end()) {
        return {};
    }
    std::ranges::for_each(times_s, [first = times_s.front()](double& time) { time -= first; });
    return times_s;
}

/// From each file's HHMMSS.FFFFFF.
std::vector<double> clock_times(const std::vector<DicomFile>& files, std::uint32_t which) {
    constexpr double day_s = 86400;
    std::vector<double> times_s;
    for (const DicomFile& file : files) {
        const double clock = file.header.number(which).value_or(0);
        const double time =
            std::floor(clock / 10000) * 3600 + std::fmod(std::floor(clock / 100), 100) * 60 + std::fmod(clock, 100);
        times_s.push_back(!times_s.empty() && time < times_s.back() - day_s / 2 ? time + day_s : time);
    }
    return if_rising(times_s);
}

std::vector<double> dicom_times(const std::vector<DicomFile>& files, int frames) {
    if (files.size() > 1) {
        for (const std::uint32_t which : {tag::acquisition_time, tag::content_time}) {
            if (auto times_s = clock_times(files, which); !times_s.empty()) {
                return times_s;
            }
        }
    }
    const DicomHeader& header = files.front().header;
    std::vector<double> steps_ms = header.numbers(tag::frame_time_vector);
    if (std::ssize(steps_ms) != frames) {
        steps_ms.assign(frames, header.number(tag::frame_time).value_or(0));
    }
    if (std::ranges::max(steps_ms) <= 0) {
        return {};
    }
    std::vector<double> times_s(frames);
    std::transform_inclusive_scan(steps_ms.begin(), steps_ms.end(), times_s.begin(), std::plus(),
                                  [](double step) { return step / 1000; });
    return if_rising(times_s);
}

Sequence from_dicom(const fs::path& path, const std::vector<DicomFile>& files) {
    ImageSeries series;
    for (std::size_t index = 0; index < files.size(); ++index) {
        series.files.push_back(files[index].path);
        if (index > 0 &&
            files[index].header.number(tag::instance_number) == files[index - 1].header.number(tag::instance_number)) {
            throw FileError(path, "has DICOM files with the same instance number, so their order is not known");
        }
    }
    Sequence sequence;
    sequence.stack = stack_of(std::move(series));
    sequence.stack.grid.reset();
    sequence.stack.has_integer_pixels = true;  // A rescale makes floats of them, but not line integrals.
    sequence.is_picture = true;
    sequence.times_s = dicom_times(files, sequence.stack.source->shape().views);
    const DicomHeader& header = files.front().header;
    for (const std::uint32_t which : {tag::imager_pixel_spacing, tag::image_plane_pixel_spacing}) {
        if (const auto pitch = header.numbers(which); pitch.size() == 2 && std::ranges::min(pitch) > 0) {
            sequence.pitch_mm = Vector2(pitch[1], pitch[0]);
        }
    }
    for (const auto& [far, near] :
         {std::pair(tag::source_to_detector, tag::source_to_patient), std::pair(tag::image_sid, tag::machine_sad)}) {
        const double to_axis = header.number(near).value_or(0);
        if (const double to_panel = header.number(far).value_or(0); to_axis > 0 && to_panel >= to_axis) {
            sequence.magnification = to_panel / to_axis;
        }
    }
    return sequence;
}

}  // namespace

Sequence open_sequence(const fs::path& path) {
    Sequence sequence;
    if (has_ending(path, {".mp4", ".m4v", ".mov", ".avi"})) {
        Video video = read_video(path);
        sequence.stack.source = std::move(video.frames);
        sequence.stack.series.files = {path};
        sequence.stack.has_integer_pixels = true;
        sequence.stack.stored_type = "video";
        sequence.is_picture = true;
        sequence.times_s = if_rising(std::move(video.times_s));
        return sequence;
    }
    if (std::error_code absent; fs::is_directory(path, absent)) {
        if (const auto files =
                find_image_series(path).files.size() > 1 ? std::vector<DicomFile>() : find_dicom_images(path);
            !files.empty()) {
            return from_dicom(path, files);
        }
    } else if (const auto header = DicomHeader::read(path)) {
        return from_dicom(path, {{.path = path, .header = *header}});
    }
    sequence.stack = open_image_stack(path);
    // Exactly 1 is what writers put where they know none.
    if (const auto& grid = sequence.stack.grid; grid && grid->spacing_mm.head<2>() != Vector2::Ones()) {
        sequence.pitch_mm = grid->spacing_mm.head<2>();
    }
    return sequence;
}

}  // namespace conetrack
