#include "datasets/dicom_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "core/error.h"
#include "datasets/binary_file.h"

namespace conetrack {
namespace {

constexpr std::size_t signature_at = 128;
constexpr std::uint32_t transfer_syntax = 0x00020010;
constexpr std::uint32_t pixel_data = 0x7FE00010;
constexpr std::uint32_t item = 0xFFFEE000;
constexpr std::uint32_t item_end = 0xFFFEE00D;
constexpr std::uint32_t sequence_end = 0xFFFEE0DD;
constexpr std::uint32_t undefined_length = 0xFFFFFFFF;
constexpr std::size_t deepest = 64;

bool is_among(std::string_view type, std::string_view types) {
    return types.find(type) % 3 == 0 && types.find(type) != std::string_view::npos;
}

/// Walks the elements as PS3.5 section 7 lays them out.
class Walk {
public:
    Walk(const BinaryFile& file, std::size_t start) : file_(&file), place_(start) {}

    void run() {
        while (place_ + 2 <= file_->size() && file_->at<std::uint16_t>(place_) == 2) {
            read_meta_element();
        }
        if (syntax_ == "1.2.840.10008.1.2.1.99") {  // Deflated.
            return;
        }
        encoding_ = {.is_explicit = syntax_.empty() ? has_type() : syntax_ != "1.2.840.10008.1.2",
                     .is_big_endian = syntax_ == "1.2.840.10008.1.2.2"};
        // Some writers state an explicit syntax and then use the implicit one.
        encoding_.is_explicit = encoding_.is_explicit && has_type();
        // Some writers pad the file.
        while (!open_.empty() || (end() - place_ >= 8 && !file_->is_zero(place_, end() - place_))) {
            take(next());
            while (!open_.empty() && open_.back().has_length && place_ == open_.back().end) {
                close();
            }
        }
    }

private:
    struct Element {
        std::uint32_t tag;
        std::string type;
        std::uint32_t length;
    };
    struct Encoding {
        bool is_explicit = true;
        bool is_big_endian = false;
    };
    enum class Kind : std::uint8_t { sequence, elements, fragments };
    struct Container {
        Kind kind;
        bool has_length;
        std::size_t end;
        Encoding outer;
    };

    void expect(bool holds) const {
        if (!holds) {
            throw FileError(file_->path(),
                            fmt::format("is cut short or damaged: its DICOM elements break off near byte {}", place_));
        }
    }

    [[nodiscard]] std::size_t end() const { return open_.empty() ? file_->size() : open_.back().end; }

    std::uint32_t number(std::size_t bytes) {
        expect(bytes <= end() - place_);
        std::uint32_t value = 0;
        const std::span target = std::as_writable_bytes(std::span(&value, 1)).first(bytes);
        file_->read(place_, target);
        if (encoding_.is_big_endian) {
            std::ranges::reverse(target);
        }
        place_ += bytes;
        return value;
    }

    static bool is_long(std::string_view type) { return is_among(type, "OB OD OF OL OV OW SQ SV UC UN UR UT UV"); }

    [[nodiscard]] std::string type_at(std::size_t place) const {
        const auto letters = file_->at<std::array<char, 2>>(place);
        return {letters.begin(), letters.end()};
    }

    [[nodiscard]] bool has_type() const {
        const std::string type = type_at(place_ + 4);
        return is_long(type) || is_among(type, "AE AS AT CS DA DS DT FD FL IS LO LT PN SH SL SS ST TM UI UL US");
    }

    Element next() {
        const bool is_typed = has_type();
        Element element{.tag = number(2) << 16U, .type = {}, .length = 0};
        element.tag |= number(2);
        if (encoding_.is_explicit && element.tag >> 16U != item >> 16U) {
            expect(is_typed);
            element.type = type_at(place_);
            number(is_long(element.type) ? 4 : 2);
        }
        element.length = number(element.type.empty() || is_long(element.type) ? 4 : 2);
        expect(element.length == undefined_length || element.length <= end() - place_);
        return element;
    }

    void read_meta_element() {
        encoding_.is_explicit = has_type();
        const Element element = next();
        expect(element.length != undefined_length && element.type != "SQ");
        if (element.tag == transfer_syntax) {
            const std::vector bytes = file_->bytes(place_, element.length, 1);
            syntax_ = reinterpret_cast<const char*>(bytes.data());
            std::erase(syntax_, ' ');
        }
        place_ += element.length;
    }

    void enter_or_skip(bool enter, Kind kind, const Element& element) {
        if (!enter) {
            place_ += element.length;
            return;
        }
        expect(open_.size() < deepest);
        const bool has_length = element.length != undefined_length;
        open_.push_back({.kind = kind,
                         .has_length = has_length,
                         .end = has_length ? place_ + element.length : end(),
                         .outer = encoding_});
        encoding_ = element.type == "UN" ? Encoding{.is_explicit = false} : encoding_;
    }

    void close() {
        encoding_ = open_.back().outer;
        open_.pop_back();
    }

    void take(const Element& element) {
        const Kind within = open_.empty() ? Kind::elements : open_.back().kind;
        const bool has_length = element.length != undefined_length;
        if (element.tag == (within == Kind::elements ? item_end : sequence_end)) {
            expect(!open_.empty() && !open_.back().has_length && element.length == 0);
            close();
        } else if (within != Kind::elements) {
            expect(element.tag == item && (has_length || within == Kind::sequence));
            enter_or_skip(within == Kind::sequence, Kind::elements, element);
        } else if (element.tag == pixel_data) {
            expect(element.type.empty() || element.type == "OB" || element.type == "OW" || element.type == "UN");
            enter_or_skip(!has_length, Kind::fragments, element);
        } else {
            expect(element.tag >> 16U != item >> 16U);
            const bool may_nest = element.type.empty() || element.type == "UN";
            // A private element may hold anything.
            const bool starts_with_item = element.length >= 8 && (element.tag >> 16U) % 2 == 0 && may_nest &&
                                          file_->at<std::uint32_t>(place_) == 0xE000FFFE;
            expect(has_length || may_nest || element.type == "SQ");
            enter_or_skip(element.type == "SQ" || !has_length || starts_with_item, Kind::sequence, element);
        }
    }

    const BinaryFile* file_;
    std::size_t place_;
    std::string syntax_;
    Encoding encoding_;
    std::vector<Container> open_;
};

}  // namespace

bool is_sound_dicom(const std::filesystem::path& file) {
    bool is_signed = false;
    try {
        const BinaryFile input(file);
        is_signed = input.size() >= signature_at + 4 &&
                    input.at<std::array<char, 4>>(signature_at) == std::array{'D', 'I', 'C', 'M'};
        if (const auto group = input.at<std::uint16_t>(0); !is_signed && group != 2 && group != 8) {
            return false;
        }
        Walk(input, is_signed ? signature_at + 4 : 0).run();
        return true;
    } catch (const FileError&) {
        if (is_signed) {
            throw;
        }
        return false;
    }
}

}  // namespace conetrack
