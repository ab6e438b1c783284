#include <string>

#include "base/ascii.h"
#include "fluister/audio.h"

namespace fluister {
namespace {

constexpr std::string_view kMediaExtensions =
    " 3g2 3ga 3gp aac ac3 aif aifc aiff alac amr ape asf au avi awb bwf caf ds2 dss dts eac3 f4a f4v flac flv gsm m2ts "
    "m4a m4b m4v mka mkv mov mp2 mp3 mp4"
    " mpc mpeg mpg mpga mts mxf oga ogg ogv opus ra rm snd sph spx ts tta vob voc w64 wav wave weba webm wma wmv wv ";

}  // namespace

bool is_media_name(const std::filesystem::path& path) {
  const std::string extension = ascii_lower_case(path.extension().string());
  return extension.size() > 1 && kMediaExtensions.find(' ' + extension.substr(1) + ' ') != std::string_view::npos;
}

}  // namespace fluister
