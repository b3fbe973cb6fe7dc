#include "datasets/itk_io.h"

#include <itkGDCMImageIO.h>
#include <itkGiplImageIO.h>
#include <itkHDF5ImageIO.h>
#include <itkMRCImageIO.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkPNGImageIO.h>
#include <itkTIFFImageIO.h>
#include <itkVTKImageIO.h>

#include <regex>

#include "core/error.h"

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

/// Drops ITK's class names and addresses, and puts the rest on one line.
std::string plain_cause(const std::string& description) {
    const std::string text =
        std::regex_replace(description, std::regex(R"(ITK ERROR: (\w+\(0x\w+\): )?|\s*Reason: Success)"), "");
    return std::regex_replace(text, std::regex(R"(\s+)"), " ");
}

}  // namespace

itk::ImageIOBase::Pointer itk_reader_for(const std::filesystem::path& file) {
    return first_that_reads<itk::MetaImageIO, itk::PNGImageIO, itk::TIFFImageIO, itk::NrrdImageIO, itk::NiftiImageIO,
                            itk::VTKImageIO, itk::GiplImageIO, itk::MRCImageIO, itk::HDF5ImageIO, itk::GDCMImageIO>(
        file);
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
