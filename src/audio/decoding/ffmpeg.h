#pragma once

// FFmpeg's headers, and owning pointers to its objects.

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/crc.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/opt.h>
#include <libavutil/parseutils.h>
#include <libswresample/swresample.h>
}

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "base/errors.h"

namespace fluister {

struct FfmpegDeleter {
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFormatContext* format) const { avformat_close_input(&format); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwrContext* resampler) const { swr_free(&resampler); }
  void operator()(AVIOContext* io) const {
    av_freep(static_cast<void*>(&io->buffer));
    avio_context_free(&io);
  }
};

template <typename Object>
using FfmpegPointer = std::unique_ptr<Object, FfmpegDeleter>;

// Passes on the result of an allocation, or throws if it is null.
template <typename Object>
Object* allocated(Object* object) {
  if (object == nullptr) fail(ErrorKind::out_of_memory, "There is not enough memory to decode audio.");
  return object;
}

// A demuxer that reads several formats has their names in one list, such as "matroska,webm".
inline bool is_format(const AVFormatContext& format, std::string_view first_name) {
  const std::string_view names = format.iformat->name;
  return names.substr(0, names.find(',')) == first_name;
}

inline std::string ffmpeg_message(int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> message{};
  av_strerror(status, message.data(), message.size());
  return message.data();
}

}  // namespace fluister
