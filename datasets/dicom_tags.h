#pragma once

#include <cstdint>

/// DICOM tags as 0xGGGGEEEE (PS3.6).
namespace conetrack::tag {

inline constexpr std::uint32_t sop_class = 0x00080016;
inline constexpr std::uint32_t acquisition_time = 0x00080032;
inline constexpr std::uint32_t content_time = 0x00080033;
inline constexpr std::uint32_t modality = 0x00080060;
inline constexpr std::uint32_t manufacturer = 0x00080070;
inline constexpr std::uint32_t referenced_frame = 0x00081160;
inline constexpr std::uint32_t frame_time = 0x00181063;
inline constexpr std::uint32_t frame_time_vector = 0x00181065;
inline constexpr std::uint32_t source_to_detector = 0x00181110;
inline constexpr std::uint32_t source_to_patient = 0x00181111;
inline constexpr std::uint32_t imager_pixel_spacing = 0x00181164;
inline constexpr std::uint32_t primary_angle = 0x00181510;
inline constexpr std::uint32_t secondary_angle = 0x00181511;
inline constexpr std::uint32_t primary_increment = 0x00181520;
inline constexpr std::uint32_t secondary_increment = 0x00181521;
inline constexpr std::uint32_t patient_position = 0x00185100;
inline constexpr std::uint32_t frame_date_time = 0x00189074;
inline constexpr std::uint32_t source_to_isocentre = 0x00189402;
inline constexpr std::uint32_t positioner_position = 0x00189405;
inline constexpr std::uint32_t x_ray_geometry = 0x00189476;
inline constexpr std::uint32_t series = 0x0020000E;
inline constexpr std::uint32_t instance_number = 0x00200013;
inline constexpr std::uint32_t patient_orientation = 0x00200020;
inline constexpr std::uint32_t image_position = 0x00200032;
inline constexpr std::uint32_t frame_of_reference = 0x00200052;
inline constexpr std::uint32_t frame_content = 0x00209111;
inline constexpr std::uint32_t orientation_in_frame = 0x00209450;
inline constexpr std::uint32_t photometric = 0x00280004;
inline constexpr std::uint32_t frames = 0x00280008;
inline constexpr std::uint32_t rows = 0x00280010;
inline constexpr std::uint32_t bits_stored = 0x00280101;
inline constexpr std::uint32_t pixel_representation = 0x00280103;
inline constexpr std::uint32_t intensity_relationship = 0x00281040;
inline constexpr std::uint32_t intensity_sign = 0x00281041;
inline constexpr std::uint32_t rescale_intercept = 0x00281052;
inline constexpr std::uint32_t rescale_slope = 0x00281053;
inline constexpr std::uint32_t frame_pixel_properties = 0x00289443;
inline constexpr std::uint32_t receptor_translation = 0x3002000D;
inline constexpr std::uint32_t receptor_angle = 0x3002000E;
inline constexpr std::uint32_t rt_image_orientation = 0x30020010;
inline constexpr std::uint32_t image_plane_pixel_spacing = 0x30020011;
inline constexpr std::uint32_t rt_image_position = 0x30020012;
inline constexpr std::uint32_t machine_sad = 0x30020022;
inline constexpr std::uint32_t image_sid = 0x30020026;
inline constexpr std::uint32_t exposures = 0x30020030;
inline constexpr std::uint32_t structures = 0x30060020;
inline constexpr std::uint32_t structure_number = 0x30060022;
inline constexpr std::uint32_t structure_frame = 0x30060024;
inline constexpr std::uint32_t structure_name = 0x30060026;
inline constexpr std::uint32_t contour_sets = 0x30060039;
inline constexpr std::uint32_t contours = 0x30060040;
inline constexpr std::uint32_t contour_points = 0x30060050;
inline constexpr std::uint32_t referenced_number = 0x30060084;
inline constexpr std::uint32_t gantry_angle = 0x300A011E;
inline constexpr std::uint32_t couch_angle = 0x300A0122;
inline constexpr std::uint32_t isocentre_position = 0x300A012C;
inline constexpr std::uint32_t shared_groups = 0x52009229;
inline constexpr std::uint32_t per_frame_groups = 0x52009230;

}  // namespace conetrack::tag
