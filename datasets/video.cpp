#include "datasets/video.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/error.h"
#include "core/limits.h"
#include "core/shared_library.h"
#include "datasets/file_names.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libswscale/swscale.h>
}

namespace conetrack {
namespace {

/// FFmpeg brings some hundred libraries, so it is loaded only for a video. libavformat brings its own siblings.
struct Ffmpeg {
    SharedLibrary library{fmt::format("libavformat.so.{}", LIBAVFORMAT_VERSION_MAJOR)};
    CONETRACK_SYMBOL(av_log_set_level);
    CONETRACK_SYMBOL(av_dict_set);
    CONETRACK_SYMBOL(av_dict_free);
    CONETRACK_SYMBOL(avformat_open_input);
    CONETRACK_SYMBOL(avformat_close_input);
    CONETRACK_SYMBOL(avformat_find_stream_info);
    CONETRACK_SYMBOL(av_find_best_stream);
    CONETRACK_SYMBOL(av_read_frame);
    CONETRACK_SYMBOL(av_packet_alloc);
    CONETRACK_SYMBOL(av_packet_unref);
    CONETRACK_SYMBOL(av_packet_free);
    CONETRACK_SYMBOL(av_frame_alloc);
    CONETRACK_SYMBOL(av_frame_free);
    CONETRACK_SYMBOL(avcodec_alloc_context3);
    CONETRACK_SYMBOL(avcodec_free_context);
    CONETRACK_SYMBOL(avcodec_parameters_to_context);
    CONETRACK_SYMBOL(avcodec_open2);
    CONETRACK_SYMBOL(avcodec_send_packet);
    CONETRACK_SYMBOL(avcodec_receive_frame);
};

struct Swscale {
    SharedLibrary library{fmt::format("libswscale.so.{}", LIBSWSCALE_VERSION_MAJOR)};
    CONETRACK_SYMBOL(sws_getContext);
    CONETRACK_SYMBOL(sws_freeContext);
    CONETRACK_SYMBOL(sws_scale);
};

template <class Object>
std::shared_ptr<Object> owned(Object* object, void (*release)(Object**)) {
    return {object, [release](Object* released) { release(&released); }};
}

class DecodedFrames final : public ProjectionSource {
public:
    explicit DecodedFrames(std::filesystem::path file) : file_(std::move(file)) {}

    [[nodiscard]] StackShape shape() const override {
        return {.panel = panel_, .views = static_cast<int>(frames_.size()), .pixel_type = PixelType::uint16};
    }
    void read_view(int view, std::span<std::byte> pixels) const override {
        std::memcpy(pixels.data(), frames_[view].data(), pixels.size());
    }

    void add(const AVFrame& frame) {
        const PanelSize size{.columns = frame.width, .rows = frame.height};
        if (frames_.empty()) {
            panel_ = size;
            format_ = frame.format;
            converter_.reset(
                swscale_.sws_getContext(size.columns, size.rows, static_cast<AVPixelFormat>(frame.format), size.columns,
                                        size.rows, AV_PIX_FMT_GRAY16, SWS_POINT, nullptr, nullptr, nullptr),
                swscale_.sws_freeContext);
        }
        if (size != panel_ || frame.format != format_ || !converter_) {
            throw FileError(file_, "has frames that change size or cannot be made grey");
        }
        check_scan_size(size.columns, size.rows, std::ssize(frames_) + 1);
        check_host_memory(3.0 * static_cast<double>(size.pixels() * (frames_.size() + 1)),
                          file_.string() + ": decoding it");
        // libswscale may write a vector past the last row.
        const std::array<std::uint8_t*, 4> planes{
            reinterpret_cast<std::uint8_t*>(frames_.emplace_back(size.pixels() + 64).data())};
        const std::array<int, 4> strides{2 * size.columns};
        swscale_.sws_scale(converter_.get(), std::data(frame.data), std::data(frame.linesize), 0, size.rows,
                           planes.data(), strides.data());
    }

private:
    std::filesystem::path file_;
    Swscale swscale_;
    std::shared_ptr<SwsContext> converter_;
    PanelSize panel_;
    int format_ = 0;
    std::vector<std::vector<std::uint16_t>> frames_;
};

std::shared_ptr<AVFormatContext> open_container(const Ffmpeg& ffmpeg, const std::filesystem::path& file) {
    // A playlist under a video's name could otherwise make FFmpeg open other files or the network.
    AVDictionary* options = nullptr;
    ffmpeg.av_dict_set(&options, "format_whitelist", "mov,mp4,avi", 0);
    ffmpeg.av_dict_set(&options, "protocol_whitelist", "file", 0);
    AVFormatContext* container = nullptr;
    const int status = ffmpeg.avformat_open_input(&container, ("file:" + file.string()).c_str(), nullptr, &options);
    ffmpeg.av_dict_free(&options);
    if (status < 0) {
        throw FileError(file, "is missing, cut short, or not an MP4 or AVI video");
    }
    return owned(container, ffmpeg.avformat_close_input);
}

}  // namespace

bool is_video(const std::filesystem::path& file) {
    return has_ending(file, {".mp4", ".m4v", ".mov", ".avi"});
}

Video read_video(const std::filesystem::path& file) {
    const Ffmpeg ffmpeg;
    ffmpeg.av_log_set_level(AV_LOG_QUIET);
    const auto check = [&](int status, const char* cause) {
        if (status < 0) {
            throw FileError(file, cause);
        }
        return status;
    };
    const auto container = open_container(ffmpeg, file);
    check(ffmpeg.avformat_find_stream_info(container.get(), nullptr), "is damaged");
    const AVCodec* codec = nullptr;
    const AVStream& stream =
        *container->streams[check(ffmpeg.av_find_best_stream(container.get(), AVMEDIA_TYPE_VIDEO, -1, -1, &codec, 0),
                                  "has no video that can be decoded")];
    const auto decoder = owned(ffmpeg.avcodec_alloc_context3(codec), ffmpeg.avcodec_free_context);
    check(ffmpeg.avcodec_parameters_to_context(decoder.get(), stream.codecpar), "is damaged");
    decoder->thread_count = 0;
    check(ffmpeg.avcodec_open2(decoder.get(), codec, nullptr), "has no video that can be decoded");

    auto frames = std::make_unique<DecodedFrames>(file);
    std::vector<double> times_s;
    const auto packet = owned(ffmpeg.av_packet_alloc(), ffmpeg.av_packet_free);
    const auto frame = owned(ffmpeg.av_frame_alloc(), ffmpeg.av_frame_free);
    const auto decode = [&](const AVPacket* input) {
        check(ffmpeg.avcodec_send_packet(decoder.get(), input), "is cut short or damaged");
        while (ffmpeg.avcodec_receive_frame(decoder.get(), frame.get()) == 0) {
            frames->add(*frame);
            times_s.push_back(static_cast<double>(frame->best_effort_timestamp) * av_q2d(stream.time_base));
        }
    };
    std::int64_t packets = 0;
    std::int64_t last_tick = 0;
    for (; ffmpeg.av_read_frame(container.get(), packet.get()) == 0; ffmpeg.av_packet_unref(packet.get())) {
        if (packet->stream_index == stream.index) {
            check((packet->flags & AV_PKT_FLAG_CORRUPT) != 0 ? -1 : 0, "is cut short or damaged");
            decode(packet.get());
            ++packets;
            last_tick = packet->dts;
        }
    }
    decode(nullptr);
    // AVI also counts the empty frames that stand for dropped ones, but there a tick is a frame.
    const bool is_avi = std::string_view(container->iformat->name) == "avi";
    if (times_s.empty() || (is_avi ? last_tick + 1 : packets) < stream.nb_frames - (is_avi ? 2 : 0)) {
        throw FileError(file, fmt::format("is cut short: it has {} of {} frames", times_s.size(), stream.nb_frames));
    }
    return {.frames = std::move(frames), .times_s = std::move(times_s)};
}

}  // namespace conetrack
