#include "datasets/sequence.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "datasets/dicom_header.h"
#include "datasets/dicom_tags.h"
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

/// From HHMMSS.FFFFFF, which follows a date of `date_digits`.
std::vector<double> clock_times(const std::vector<DicomHeader>& frames, std::uint32_t which, std::size_t date_digits) {
    constexpr double day_s = 86400;
    std::vector<double> times_s;
    for (const DicomHeader& frame : frames) {
        const std::string text = frame.text(which);
        double clock = 0;
        std::from_chars(text.data() + std::min(date_digits, text.size()), text.data() + text.size(), clock,
                        std::chars_format::fixed);
        const double time =
            std::floor(clock / 10000) * 3600 + std::fmod(std::floor(clock / 100), 100) * 60 + std::fmod(clock, 100);
        times_s.push_back(!times_s.empty() && time < times_s.back() - day_s / 2 ? time + day_s : time);
    }
    return if_rising(times_s);
}

std::vector<double> dicom_times(const std::vector<DicomFile>& files, int frames) {
    std::vector<DicomHeader> headers;
    std::ranges::transform(files, std::back_inserter(headers), &DicomFile::header);
    for (const auto& times_s :
         {clock_times(headers, tag::acquisition_time, 0), clock_times(headers, tag::content_time, 0),
          clock_times(headers.front().functional_group(tag::frame_content), tag::frame_date_time, 8)}) {
        if (frames > 1 && std::ssize(times_s) == frames) {
            return times_s;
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
    for (std::size_t index = 1; index < files.size(); ++index) {
        if (files[index].header.number(tag::instance_number) == files[index - 1].header.number(tag::instance_number)) {
            throw FileError(path, "has DICOM files with the same instance number, so their order is not known");
        }
    }
    Sequence sequence;
    sequence.stack = stack_of(series_of(files));
    sequence.stack.grid.reset();
    sequence.stack.has_integer_pixels = true;  // A rescale makes floats of them, but not line integrals.
    sequence.is_picture = true;
    sequence.times_s = dicom_times(files, sequence.stack.source->shape().views);
    const DicomHeader pixels = files.front().header.group_or_top(tag::frame_pixel_properties);
    sequence.is_logarithmic = pixels.text(tag::intensity_relationship) == "LOG";
    sequence.pitch_mm = panel_pitch_mm(files.front().header);
    const DicomHeader beam = files.front().header.group_or_top(tag::x_ray_geometry);
    for (const auto& [far, near] : {std::pair(tag::source_to_detector, beam.number(tag::source_to_patient)),
                                    std::pair(tag::source_to_detector, beam.binary_float(tag::source_to_isocentre)),
                                    std::pair(tag::image_sid, beam.number(tag::machine_sad))}) {
        if (const double to_panel = beam.number(far).value_or(0); near && *near > 0 && to_panel >= *near) {
            sequence.magnification = to_panel / *near;
        }
    }
    return sequence;
}

}  // namespace

std::vector<double> even_times_s(std::size_t frames, double fps) {
    std::vector<double> times_s(frames);
    for (std::size_t frame = 0; frame < frames; ++frame) {
        times_s[frame] = static_cast<double>(frame) / fps;
    }
    return times_s;
}

void check_frame_order(const fs::path& path, const ImageStack& stack) {
    if (!stack.series.irregularity.empty()) {
        throw FileError(path, stack.series.irregularity + ", so the frames' times are not known");
    }
}

Sequence open_sequence(const fs::path& path) {
    Sequence sequence;
    if (is_video(path)) {
        Video video = read_video(path);
        sequence.stack.source = std::move(video.frames);
        sequence.stack.series.files = {path};
        sequence.stack.has_integer_pixels = true;
        sequence.stack.stored_type = "video";
        sequence.is_picture = true;
        sequence.times_s = if_rising(std::move(video.times_s));
        return sequence;
    }
    if (const std::vector<DicomFile> files = dicom_files_of(path); !files.empty()) {
        return from_dicom(path, files);
    }
    sequence.stack = open_image_stack(path);
    // Exactly 1 is what writers put where they know none.
    if (const auto& grid = sequence.stack.grid; grid && grid->spacing_mm.head<2>() != Vector2::Ones()) {
        sequence.pitch_mm = grid->spacing_mm.head<2>();
    }
    return sequence;
}

}  // namespace conetrack
