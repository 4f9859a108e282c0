#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "assay/output.h"

namespace assay {

// Four bytes a pixel: red, green, blue and alpha.
struct Image {
  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<uint8_t> bytes;
};

// Both throw Error.
Image ReadPng(const std::string& path);
void WritePng(const Image& image, const Sink& sink);

struct ImageDifference {
  Image picture;  // The first image in pale grey, and what differs in red.
  uint64_t pixels = 0;
};

// What only one image has differs.
ImageDifference Subtract(const Image& a, const Image& b);

}  // namespace assay
