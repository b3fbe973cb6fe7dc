#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace conetrack {

/// The base of everything that ConeTrack throws on purpose. The message is written for users.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A file cannot be read or written, or its content cannot be used.
class FileError : public Error {
public:
    FileError(const std::filesystem::path& file, const std::string& cause) : Error(file.string() + ": " + cause) {}
};

/// A setting is missing, out of range or in conflict with another.
class SettingError : public Error {
public:
    using Error::Error;
};

/// The views do not allow the reconstruction that was asked for.
class GeometryError : public Error {
public:
    using Error::Error;
};

/// A size is past a stated limit, or past the machine's memory.
class LimitError : public Error {
public:
    using Error::Error;
};

/// An allocation failed, on the host or on a GPU. A smaller one may succeed.
class OutOfMemory : public LimitError {
public:
    using LimitError::LimitError;
};

/// A GPU, or a library that is loaded at run time, is missing or has failed.
class DeviceError : public Error {
public:
    using Error::Error;
};

class Cancelled : public Error {
public:
    Cancelled() : Error("cancelled") {}
};

}  // namespace conetrack
