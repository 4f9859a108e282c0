#pragma once

#include <string_view>

// The viewer's files, as the build has bundled them.
namespace assay::server {

extern const std::string_view kPageHtml;
extern const std::string_view kPageScript;
extern const std::string_view kPageStyle;

}  // namespace assay::server
