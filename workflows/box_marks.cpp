#include "workflows/box_marks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace conetrack {
namespace {

Box box_at(const double* numbers) {
    return {.corner_px = Vector2(numbers), .size_px = Vector2(numbers + 2)};
}

std::set<int> targets_of(const std::vector<BoxMark>& marks) {
    std::set<int> targets;
    std::ranges::transform(marks, std::inserter(targets, targets.end()), &BoxMark::target);
    return targets;
}

}  // namespace

int target_count(const std::vector<BoxMark>& marks) {
    return static_cast<int>(targets_of(marks).size());
}

std::vector<BoxMark> box_marks(const TrackSettings& settings) {
    if (settings.roi.size() % 4 != 0) {
        throw SettingError("--roi takes four numbers, as X,Y,W,H");
    }
    if (settings.box.size() % 6 != 0) {
        throw SettingError("--box takes six numbers, as TARGET,FRAME,X,Y,W,H");
    }
    std::vector<BoxMark> marks;
    for (std::size_t first = 0; first < settings.roi.size(); first += 4) {
        marks.push_back({.target = static_cast<int>(first / 4), .frame = 0, .box = box_at(&settings.roi[first])});
    }
    for (std::size_t first = 0; first < settings.box.size(); first += 6) {
        const Eigen::Array2d place(&settings.box[first]);
        if ((place < 0).any() || (place != place.floor()).any()) {
            throw SettingError("the target and the frame of --box are whole numbers from 0");
        }
        marks.push_back({.target = static_cast<int>(place[0]),
                         .frame = static_cast<int>(place[1]),
                         .box = box_at(&settings.box[first + 2])});
    }
    const auto place_of = [](const BoxMark& mark) { return std::pair(mark.frame, mark.target); };
    std::ranges::sort(marks, {}, place_of);
    if (const auto twice = std::ranges::adjacent_find(marks, {}, place_of); twice != marks.end()) {
        throw SettingError(fmt::format("target {} has two boxes on frame {}", twice->target, twice->frame));
    }
    if (const std::set<int> targets = targets_of(marks); !targets.empty() && *targets.rbegin() >= std::ssize(targets)) {
        throw SettingError("the targets of --box must be numbered from 0, with none left out");
    }
    return marks;
}

void set_box_marks(TrackSettings& settings, std::vector<BoxMark> marks) {
    const std::set<int> targets = targets_of(marks);
    std::ranges::sort(marks, {}, [](const BoxMark& mark) { return std::pair(mark.target, mark.frame); });
    settings.roi.clear();
    settings.box.clear();
    for (const auto& [old_target, frame, box] : marks) {
        const auto target = std::distance(targets.begin(), targets.find(old_target));
        const bool is_roi = frame == 0 && 4 * target == std::ssize(settings.roi);
        std::vector<double>& numbers = is_roi ? settings.roi : settings.box;
        if (!is_roi) {
            numbers.insert(numbers.end(), {static_cast<double>(target), static_cast<double>(frame)});
        }
        numbers.insert(numbers.end(), {box.corner_px.x(), box.corner_px.y(), box.size_px.x(), box.size_px.y()});
    }
}

}  // namespace conetrack
