#pragma once

#include <itkImageIOBase.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

namespace conetrack {

// ITK's ImageIO classes are used directly: they read single views of a large stack.

/// Null if no format of ITK's recognises the file.
itk::ImageIOBase::Pointer itk_reader_for(const std::filesystem::path& file);

/// `io.Read`, without the habits of some formats: zeros for the missing end of a file, and zeros for NaN.
void itk_read(itk::ImageIOBase& io, std::span<std::byte> pixels);

/// Where the voxels start.
std::size_t nifti_offset(const itk::ImageIOBase& io);

/// Whether they are in this machine's byte order, and not scaled.
bool is_plain_nifti(const itk::ImageIOBase& io);

/// Runs ITK calls, and turns what they throw into a FileError that starts with `failure`.
void with_itk_errors(const std::filesystem::path& file, const std::string& failure, const std::function<void()>& calls);

}  // namespace conetrack
