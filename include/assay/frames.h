#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "assay/options.h"

namespace assay {

struct FramesOptions {
  Filter filter;                    ///< Its names pick the slices that are frames, in place of the capture's own.
  std::optional<int64_t> hitch_ns;  ///< A longer frame is a hitch. By default, twice the median.
  size_t limit = 0;                 ///< The most frames and hitches to list; 0 for all.
};

struct DrawsOptions {
  Filter filter;  ///< Its names are those of functions, marker paths and labels.
  std::optional<uint32_t> frame;
  size_t limit = 0;  ///< The most rows to give, from the first; 0 for all.
};

/// How much of a draw is compared. Each includes those before it.
enum class ReplayLevel : uint8_t { kCall, kShader, kUniform, kResource, kState };

struct ReplayOptions {
  std::optional<ReplayLevel> level;   ///< By default that of `expect`, or else the last.
  std::optional<std::string> expect;  ///< For one capture: the digest that it should have.
  size_t limit = 0;                   ///< The most differences to list; 0 for all.
  /// For two captures: also has apitrace draw both, and writes the first images that differ to this folder.
  std::optional<std::string> image_folder;
};

}  // namespace assay
