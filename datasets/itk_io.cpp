#include "datasets/itk_io.h"

#include <itkBMPImageIO.h>
#include <itkGDCMImageIO.h>
#include <itkGiplImageIO.h>
#include <itkHDF5ImageIO.h>
#include <itkMRCImageIO.h>
#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkPNGImageIO.h>
#include <itkTIFFImageIO.h>
#include <itkVTKImageIO.h>

#include <array>
#include <cstdint>
#include <regex>

#include "core/error.h"
#include "datasets/binary_file.h"
#include "datasets/dicom_check.h"
#include "datasets/file_names.h"
#include "datasets/stored_bytes.h"

namespace conetrack {
namespace {

template <class Format, class... Others>
itk::ImageIOBase::Pointer first_that_reads(const std::filesystem::path& file) {
    if (const auto io = Format::New(); io->CanReadFile(file.c_str())) {
        return io.GetPointer();
    }
    if constexpr (sizeof...(Others) > 0) {
        return first_that_reads<Others...>(file);
    } else {
        return nullptr;
    }
}

/// Drops ITK's class names, addresses and chain of NRRD calls, and puts the rest on one line.
std::string plain_cause(const std::string& description) {
    const std::string line = std::regex_replace(description, std::regex(R"(\s+)"), " ");
    return std::regex_replace(
        line, std::regex(R"(^.*\[nrrd\] \w+: |(ITK |itk::)ERROR: (\w+\(0x\w+\): )?| ?Reason: Success| $)"), "");
}

void check_length(const std::filesystem::path& file, std::size_t bytes) {
    std::array<std::byte, 1> last{};
    read_stored_bytes(file, bytes - 1, last);
}

constexpr std::int32_t nifti_header_bytes = 348;

double nifti_field(const itk::ImageIOBase& io, const std::string& name) {
    std::string text = "0";
    itk::ExposeMetaData(io.GetMetaDataDictionary(), name, text);
    return std::stod(text);
}

void read_nifti(itk::ImageIOBase& io, std::span<std::byte> pixels) {
    const std::filesystem::path file = io.GetFileName();
    if (!has_ending(file, {".nii", ".nii.gz"})) {
        throw FileError(file, "is in the two-file Analyze form; save it as .nii");
    }
    const std::size_t offset = nifti_offset(io);
    if (is_plain_nifti(io)) {
        read_stored_bytes(file, offset, pixels);
        return;
    }
    check_length(file, offset + io.GetImageSizeInPixels() * static_cast<std::size_t>(nifti_field(io, "bitpix")) / 8);
    io.Read(pixels.data());
}

}  // namespace

std::size_t nifti_offset(const itk::ImageIOBase& io) {
    return static_cast<std::size_t>(std::clamp(nifti_field(io, "vox_offset"), nifti_header_bytes + 4.0, 1e12));
}

bool is_plain_nifti(const itk::ImageIOBase& io) {
    std::int32_t first_field = 0;
    read_stored_bytes(io.GetFileName(), 0, std::as_writable_bytes(std::span(&first_field, 1)));
    const double slope = nifti_field(io, "scl_slope");
    return first_field == nifti_header_bytes && (slope == 0 || slope == 1) && nifti_field(io, "scl_inter") == 0;
}

itk::ImageIOBase::Pointer itk_reader_for(const std::filesystem::path& file) {
    if (has_ending(file, {".mha", ".mhd"}) && file.extension() != lower_case(file.extension())) {
        return itk::MetaImageIO::New().GetPointer();  // It reads such a file, but says that it cannot.
    }
    const auto io =
        first_that_reads<itk::MetaImageIO, itk::PNGImageIO, itk::TIFFImageIO, itk::NrrdImageIO, itk::NiftiImageIO,
                         itk::VTKImageIO, itk::GiplImageIO, itk::MRCImageIO, itk::HDF5ImageIO, itk::BMPImageIO>(file);
    return io.IsNull() && is_sound_dicom(file) ? first_that_reads<itk::GDCMImageIO>(file) : io;
}

void itk_read(itk::ImageIOBase& io, std::span<std::byte> pixels) {
    if (dynamic_cast<itk::NiftiImageIO*>(&io) != nullptr) {
        read_nifti(io, pixels);
        return;
    }
    if (const auto* vtk = dynamic_cast<itk::VTKImageIO*>(&io);
        vtk != nullptr && io.GetFileType() == itk::IOFileEnum::Binary) {
        check_length(io.GetFileName(), vtk->GetHeaderSize() + pixels.size());
    } else if (dynamic_cast<itk::GiplImageIO*>(&io) != nullptr) {
        check_length(io.GetFileName(), 256 + pixels.size());
    } else if (dynamic_cast<itk::MRCImageIO*>(&io) != nullptr) {
        check_length(io.GetFileName(), 1024 + pixels.size());
    } else if (const auto* bmp = dynamic_cast<itk::BMPImageIO*>(&io)) {
        if (bmp->GetBMPCompression() != 0) {
            throw FileError(io.GetFileName(), "is a compressed BMP; save it without compression");
        }
        const BinaryFile file(io.GetFileName());
        const auto bits = file.at<std::uint16_t>(file.at<std::uint32_t>(14) == 12 ? 24 : 28);
        const std::size_t row_bytes = (io.GetDimensions(0) * bits + 31) / 32 * 4;
        check_length(io.GetFileName(), file.at<std::uint32_t>(10) + row_bytes * io.GetDimensions(1));
    }
    io.Read(pixels.data());
}

void with_itk_errors(const std::filesystem::path& file, const std::string& failure,
                     const std::function<void()>& calls) {
    try {
        calls();
    } catch (const itk::ExceptionObject& error) {
        throw FileError(file, failure + " (" + plain_cause(error.GetDescription()) + ")");
    } catch (const LimitError& error) {
        throw FileError(file, error.what());
    } catch (const Error&) {
        throw;
    } catch (const std::exception& error) {
        throw FileError(file, failure + " (" + error.what() + ")");
    }
}

}  // namespace conetrack
