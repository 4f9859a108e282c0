cmake_minimum_required(VERSION 3.25)
project(assay VERSION 0.1.0 LANGUAGES CXX)

set(ASSAY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as thread; ON is address,undefined")
set(ASSAY_SANITIZE_OPTIONS "" CACHE STRING "Further compiler options for the sanitizers")
option(ASSAY_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(ASSAY_PYTHON "Define the Python module, which needs nanobind" OFF)
option(ASSAY_TESTS "Define the test and benchmark targets" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Designated initialisers leave members out on purpose, which is what -Wmissing-field-initializers reports.
add_compile_options(-Wall -Wextra -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 reports overflows inside std::string and reads of empty optionals that cannot happen.
  add_compile_options(-Wno-restrict -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread
                      -Wno-maybe-uninitialized)
endif()
# In a batch every file is included, so GCC takes its anonymous types for those of a header.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
if(ASSAY_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()
if(ASSAY_SANITIZE)
  string(REGEX REPLACE "^(ON|on|1|TRUE)$" address,undefined sanitizers ${ASSAY_SANITIZE})
  add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Relocating the sanitizers' tables would take a tenth of a second at every start.
  add_link_options(-fsanitize=${sanitizers} $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
  add_compile_options(${ASSAY_SANITIZE_OPTIONS})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  if(sanitizers MATCHES address)
    add_compile_definitions(ASSAY_SANITIZE)
  endif()
endif()

# DuckDB and the HTTP server are loaded at run time from ../lib. An RPATH, unlike a RUNPATH, also applies when a sanitizer wraps dlopen.
set(CMAKE_BUILD_RPATH "$ORIGIN/../lib" ${PROJECT_BINARY_DIR}/lib)
add_link_options(LINKER:--disable-new-dtags LINKER:--as-needed)

find_package(absl REQUIRED)
find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_package(utf8cpp REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET libbrotlidec libdw libelf libisal libpng libtraceevent libzstd libutf8proc libxxhash snappy)
# The shared libarchive would load libxml2 and ICU at every start, for a format that is not read here.
pkg_check_modules(libarchive REQUIRED libarchive)
find_library(ARCHIVE_LIBRARY NAMES libarchive.a archive REQUIRED)
list(REMOVE_ITEM libarchive_STATIC_LIBRARIES archive)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(OPENCSD_C_API_LIBRARY opencsd_c_api REQUIRED)
find_library(OPENCSD_LIBRARY opencsd REQUIRED)
find_library(IPT_LIBRARY ipt) # Debian builds it for x86 only.
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
include(cmake/bundling.cmake)
include(cmake/duckdb.cmake)
include(cmake/embed.cmake)

embed_text(src/export/flame.css kFlameCss)
embed_text(src/export/flame.js kFlameJs)
embed_text(src/export/page.css kPageCss)
embed_text(src/export/report.css kReportCss)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cc)
list(FILTER library_sources EXCLUDE REGEX "/src/(cli|server|server/http)/[^/]*$")
add_library(assay STATIC ${library_sources})
target_include_directories(assay PUBLIC include PRIVATE src ${PROJECT_BINARY_DIR})
target_include_directories(assay SYSTEM PRIVATE ${DUCKDB_INCLUDE_DIR} ${TOML_INCLUDE_DIR})
target_link_libraries(assay PRIVATE absl::flat_hash_map absl::flat_hash_set absl::node_hash_map absl::strings fmt::fmt TBB::tbb utf8cpp PkgConfig::libraries
                                    Boost::headers nlohmann_json::nlohmann_json ${ARCHIVE_LIBRARY} ${libarchive_STATIC_LIBRARIES}
                                    ${IBERTY_LIBRARY} ${OPENCSD_C_API_LIBRARY} ${OPENCSD_LIBRARY} ${CMAKE_DL_LIBS})
if(IPT_LIBRARY)
  target_link_libraries(assay PRIVATE ${IPT_LIBRARY})
  target_compile_definitions(assay PRIVATE ASSAY_HAS_LIBIPT)
endif()
# Parsing these again for every file would be half of the build.
set(common_headers <absl/container/flat_hash_map.h> <fmt/format.h> <algorithm> <deque> <filesystem> <functional> <map>
                   <memory> <mutex> <optional> <span> <string> <variant> <vector>)
target_precompile_headers(assay PRIVATE ${common_headers})

# Compilers and clang-tidy spend most of their time on the same templates, so files are compiled in batches, each from
# one part of the source.
set(ASSAY_FILES_PER_BATCH 20 CACHE STRING "How many of the library's files are compiled as one")
set_target_properties(assay PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set(ASSAY_PARTS
    "import/(chrome_json|perf|perfetto|tracerecorder|katra|profiles|apitrace|gfxr)|model/builders|export/convert|analysis/diff|[a-z]+"
    CACHE STRING "A pattern for the folders that no batch spans")
foreach(source IN LISTS library_sources)
  string(REGEX REPLACE ".*/src/(${ASSAY_PARTS})/.*" "\\1" part ${source})
  string(MAKE_C_IDENTIFIER ${part} part)
  list(LENGTH files_of_${part} earlier)
  list(APPEND files_of_${part} ${source})
  math(EXPR batch "${earlier} / ${ASSAY_FILES_PER_BATCH}")
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${part}_${batch})
endforeach()
if(ASSAY_SANITIZE STREQUAL thread)
  # TBB's own library is not instrumented, so its headers must not be. This file says how it orders things.
  set_source_files_properties(src/base/workers.cc PROPERTIES COMPILE_OPTIONS "-fno-sanitize=thread;-DASSAY_TSAN"
                              SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
endif()
# The Python module and the installed library are shared.
set_target_properties(assay PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(assay PRIVATE -fno-semantic-interposition)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cc)
file(GLOB server_sources CONFIGURE_DEPENDS src/server/*.cc)
add_library(assay_server OBJECT ${server_sources})
set_target_properties(assay_server PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(assay_server PRIVATE src)
target_link_libraries(assay_server PRIVATE assay absl::strings fmt::fmt)
add_library(assay_http MODULE src/server/http/listener.cc)
set_target_properties(assay_http PROPERTIES OUTPUT_NAME assay-http LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(assay_http PRIVATE src)
target_link_libraries(assay_http PRIVATE PkgConfig::httplib)
include(cmake/viewer.cmake)
add_library(assay_commands OBJECT ${cli_sources})
set_target_properties(assay_commands PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(assay_commands PRIVATE src)
target_compile_definitions(assay_commands PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(assay_commands PRIVATE assay absl::strings CLI11::CLI11 fmt::fmt PkgConfig::libedit)

function(add_program target)
  add_executable(${target})
  add_dependencies(${target} assay_http)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME assay ${ARGN})
  # The loader asks the libraries for each symbol in this order, and most are in the C++ runtime.
  target_link_libraries(${target} PRIVATE stdc++ assay_commands assay_server assay_page)
endfunction()
add_program(assay_cli)

if(ASSAY_PYTHON)
  add_subdirectory(python)
endif()
if(ASSAY_TESTS)
  find_package(simdjson REQUIRED)
  add_subdirectory(tests/unit EXCLUDE_FROM_ALL)
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()

add_subdirectory(capture)
add_subdirectory(examples)
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()
if(ASSAY_TESTS)
  add_subdirectory(tests/capture EXCLUDE_FROM_ALL)
endif()
