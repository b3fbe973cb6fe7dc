#include "datasets/dicom_series.h"

#include <fmt/chrono.h>
#include <fmt/ranges.h>
#include <gdcmDicts.h>
#include <gdcmGlobal.h>
#include <gdcmWriter.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <map>
#include <random>
#include <sstream>

#include "core/error.h"
#include "datasets/dicom_tags.h"
#include "datasets/file_names.h"

namespace conetrack {

namespace fs = std::filesystem;

namespace {

using Elements = std::map<std::uint32_t, std::string>;

constexpr std::string_view maker = "ConeTrack";
constexpr std::uint32_t sop_instance = 0x00080018;
constexpr std::uint32_t study = 0x0020000D;
constexpr std::uint32_t pixel_data = 0x7FE00010;

/// From a random UUID (PS3.5 B.2), which needs no registered root.
std::string new_uid() {
    std::random_device entropy;
    std::array<std::uint32_t, 4> words{entropy(), entropy(), entropy(), entropy()};
    words[1] = (words[1] & 0xFFFF0FFFU) | 0x4000U;
    words[2] = (words[2] & 0x3FFFFFFFU) | 0x80000000U;
    __uint128_t number = 0;
    for (const std::uint32_t word : words) {
        number = number << 32U | word;
    }
    return fmt::format("2.25.{}", number);
}

/// Each within the 16 characters of a decimal string.
std::string decimals(std::initializer_list<double> values) {
    return fmt::format("{:.9g}", fmt::join(values, "\\"));
}

std::string binary(int value) {
    return {static_cast<char>(value % 256), static_cast<char>(value / 256)};
}

Elements identity_of(const std::optional<DicomHeader>& input) {
    Elements elements;
    for (const std::uint32_t tag : {0x00080020U, 0x00080030U,     // Study Date and Time
                                    0x00080050U, 0x00080090U,     // Accession Number, Referring Physician
                                    0x00100010U, 0x00100020U,     // Patient's Name and ID
                                    0x00100030U, 0x00100040U,     // Birth Date, Sex
                                    0x00200010U, 0x00201040U}) {  // Study ID, Position Reference Indicator
        elements[tag] = input ? input->text(tag) : "";
    }
    for (const std::uint32_t tag : {0x00080005U, 0x00100021U}) {  // Character Set, Issuer of Patient ID
        if (input && !input->text(tag).empty()) {
            elements[tag] = input->text(tag);
        }
    }
    for (const std::uint32_t tag : {study, tag::frame_of_reference}) {
        elements[tag] = input && !input->text(tag).empty() ? input->text(tag) : new_uid();
    }
    // Archives file by ID, and would take all series without one for a single patient.
    if (!input) {
        const std::string& uid = elements[study];
        elements[0x00100010] = "Anonymous^";
        elements[0x00100020] = "ANON" + uid.substr(uid.size() - 10);
    }
    return elements;
}

Elements series_elements(const Grid& grid, const SeriesOrigin& origin, double slope) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    const Matrix3& axes = grid.direction;
    Elements elements = identity_of(origin.input);
    elements.insert({{0x00080008, "DERIVED\\SECONDARY\\AXIAL"},      // Image Type
                     {tag::sop_class, "1.2.840.10008.5.1.4.1.1.2"},  // CT Image Storage
                     {0x00080021, fmt::format("{:%Y%m%d}", local)},  // Series Date
                     {0x00080031, fmt::format("{:%H%M%S}", local)},  // Series Time
                     {tag::modality, "CT"},
                     {tag::manufacturer, std::string(maker)},
                     {0x0008103E, "Cone-beam CT, for research only"},  // Series Description
                     {0x00180050, decimals({grid.spacing_mm.z()})},    // Slice Thickness
                     {0x00180060, ""},                                 // KVP
                     {0x00181020, CONETRACK_VERSION},                  // Software Versions
                     {tag::patient_position, origin.patient_position},
                     {tag::series, new_uid()},
                     {0x00200011, "1"},  // Series Number
                     {0x00200012, ""},   // Acquisition Number
                     {0x00200037, decimals({axes(0, 0), axes(1, 0), axes(2, 0), axes(0, 1), axes(1, 1), axes(2, 1)})},
                     {0x00200060, ""},         // Laterality
                     {0x00280002, binary(1)},  // Samples per Pixel
                     {tag::photometric, "MONOCHROME2"},
                     {tag::rows, binary(grid.size[1])},
                     {0x00280011, binary(grid.size[0])},  // Columns
                     {0x00280030, decimals({grid.spacing_mm.y(), grid.spacing_mm.x()})},
                     {0x00280100, binary(16)},  // Bits Allocated
                     {tag::bits_stored, binary(16)},
                     {0x00280102, binary(15)},  // High Bit
                     {tag::pixel_representation, binary(1)},
                     {0x00281050, "40"},   // Window Center
                     {0x00281051, "400"},  // Window Width
                     {tag::rescale_intercept, "0"},
                     {tag::rescale_slope, decimals({slope})},
                     {0x00281054, "HU"}});  // Rescale Type
    if (!origin.input) {
        elements[0x00080020] = elements[0x00080021];  // Study Date, Time and ID
        elements[0x00080030] = elements[0x00080031];
        elements[0x00200010] = "1";
    }
    return elements;
}

std::string encoded(const Elements& elements) {
    gdcm::Writer writer;
    for (auto [number, value] : elements) {
        const gdcm::Tag tag(number);
        const gdcm::VR type = number == pixel_data ? gdcm::VR(gdcm::VR::OW)
                                                   : gdcm::Global::GetInstance().GetDicts().GetDictEntry(tag).GetVR();
        value.append(value.size() % 2, type == gdcm::VR::UI ? '\0' : ' ');
        gdcm::DataElement element(tag, 0, type);
        if (!value.empty()) {  // GDCM would copy to a null pointer.
            element.SetByteValue(value.data(), static_cast<std::uint32_t>(value.size()));
        }
        writer.GetFile().GetDataSet().Insert(element);
    }
    writer.GetFile().GetHeader().SetDataSetTransferSyntax(gdcm::TransferSyntax::ExplicitVRLittleEndian);
    std::ostringstream bytes;
    writer.SetStream(bytes);
    if (!writer.Write()) {
        throw Error("a slice could not be encoded as DICOM");
    }
    return std::move(bytes).str();
}

auto slice_values(const VolumeSource& volume, int z, Eigen::ArrayXf& room) {
    room.resize(static_cast<Eigen::Index>(volume.grid().slice_voxels()));
    return Eigen::Map<const Eigen::ArrayXf>(volume.read_slice(z, std::span(room.data(), room.size())).data(),
                                            room.size());
}

}  // namespace

bool names_dicom_series(const fs::path& output) {
    return !output.empty() && (!output.has_extension() || has_ending(output, {".dcm"}));
}

void check_series_can_replace(const fs::path& folder) {
    if (std::error_code absent; !fs::exists(folder, absent)) {
        return;
    }
    const auto is_ours = [](const fs::directory_entry& entry) {
        const auto header = DicomHeader::read(entry.path());
        return header && header->text(tag::manufacturer) == maker;
    };
    if (!fs::is_directory(folder) || !std::all_of(fs::directory_iterator(folder), {}, is_ours)) {
        throw FileError(folder,
                        "is in the way: a DICOM series needs a folder that is new, empty, or holds only an "
                        "earlier series from ConeTrack");
    }
}

void write_dicom_series(const VolumeSource& volume, const SeriesOrigin& origin, const PendingFile& folder) {
    const Grid& grid = volume.grid();
    std::vector<float> peaks(grid.size[2]);
    tbb::parallel_for(0, grid.size[2], [&](int z) {
        Eigen::ArrayXf room;
        peaks[z] = slice_values(volume, z, room).abs().maxCoeff();
    });
    const float slope = std::max(std::ceil(std::ranges::max(peaks) / 32767), 1.0F);
    const Elements common = series_elements(grid, origin, slope);
    // A frame of reference that is kept has an origin of its own.
    const std::vector<double> stated =
        origin.input ? origin.input->numbers(tag::isocentre_position) : std::vector<double>();
    const Vector3 isocentre_mm = stated.size() == 3 ? Vector3(stated.data()) : Vector3::Zero();

    tbb::parallel_for(0, grid.size[2], [&](int z) {
        Eigen::ArrayXf room;
        const Eigen::ArrayX<std::int16_t> pixels = (slice_values(volume, z, room) / slope).rint().cast<std::int16_t>();
        const Vector3 corner_mm = isocentre_mm + grid.position_mm(Vector3(0, 0, z));
        Elements elements = common;
        elements[sop_instance] = new_uid();
        elements[tag::instance_number] = std::to_string(z + 1);
        elements[tag::image_position] = decimals({corner_mm.x(), corner_mm.y(), corner_mm.z()});
        elements[pixel_data].assign(reinterpret_cast<const char*>(pixels.data()), pixels.size() * sizeof(std::int16_t));
        folder.write_within(fmt::format("CT{:05}.dcm", z + 1), encoded(elements));
    });
}

}  // namespace conetrack
