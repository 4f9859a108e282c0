#pragma once

#include <string>
#include <string_view>

namespace assay {

// Appends `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD. Beyond what JSON demands, DEL and the C1
// controls are escaped, so that the output is safe in a terminal.
void AppendQuoted(std::string& out, std::string_view text);

std::string Quote(std::string_view text);

}  // namespace assay
