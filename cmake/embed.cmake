# Makes a text file available as the string_view `name`, in "generated/STEM_EXTENSION.h".
function(embed_text path name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  cmake_path(GET path FILENAME file_name)
  string(MAKE_C_IDENTIFIER ${file_name} header)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${header}.h @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace assay {
inline constexpr std::string_view @name@ = R"embedded(@text@)embedded";
}
]])
endfunction()
