#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "assay/output.h"

namespace assay {

struct PageSection {
  std::string heading;
  std::function<void(const Sink&)> write;  // HTML or SVG.
};

// A page that needs no other file, and may fetch none.
void WriteHtmlPage(std::string_view title, Verdict verdict, std::span<const PageSection> sections, const Sink& sink);

}  // namespace assay
