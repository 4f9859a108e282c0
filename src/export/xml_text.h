#pragma once

#include <absl/strings/str_replace.h>

#include <string>
#include <string_view>

#include "base/text.h"

namespace assay {

// For an element's content, or an attribute in double quotes.
inline std::string Xml(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

}  // namespace assay
