#include "export/image.h"

#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <array>

#include "assay/error.h"

namespace assay {
namespace {

constexpr size_t kChannels = 4;

const uint8_t* PixelAt(const Image& image, size_t x, size_t y) {
  return x < image.width && y < image.height ? &image.bytes[(y * image.width + x) * kChannels] : nullptr;
}

}  // namespace

Image ReadPng(const std::string& path) {
  png_image png = {.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&png, path.c_str()) != 0) {
    png.format = PNG_FORMAT_RGBA;
    Image image = {png.width, png.height, std::vector<uint8_t>(kChannels * png.width * png.height)};
    if (png_image_finish_read(&png, nullptr, image.bytes.data(), 0, nullptr) != 0) return image;
  }
  throw Error(fmt::format("cannot read the image {}: {}", path, png.message));
}

void WritePng(const Image& image, const Sink& sink) {
  png_image png = {
      .version = PNG_IMAGE_VERSION, .width = image.width, .height = image.height, .format = PNG_FORMAT_RGBA};
  std::string bytes(PNG_IMAGE_PNG_SIZE_MAX(png), '\0');
  png_alloc_size_t size = bytes.size();
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.bytes.data(), 0, nullptr) == 0)
    throw Error(fmt::format("cannot encode an image: {}", png.message));
  sink(std::string_view(bytes).substr(0, size));
}

ImageDifference Subtract(const Image& a, const Image& b) {
  ImageDifference difference = {{std::max(a.width, b.width), std::max(a.height, b.height)}};
  Image& picture = difference.picture;
  for (size_t y = 0; y < picture.height; ++y) {
    for (size_t x = 0; x < picture.width; ++x) {
      const uint8_t* const in_a = PixelAt(a, x, y);
      const uint8_t* const in_b = PixelAt(b, x, y);
      std::array<uint8_t, kChannels> colour = {230, 0, 40, 255};
      if (in_a != nullptr && in_b != nullptr && std::equal(in_a, in_a + kChannels, in_b)) {
        std::fill_n(colour.begin(), 3, static_cast<uint8_t>(191 + (in_a[0] + in_a[1] + in_a[2]) / 12));
      } else {
        ++difference.pixels;
      }
      picture.bytes.insert(picture.bytes.end(), colour.begin(), colour.end());
    }
  }
  return difference;
}

}  // namespace assay
