# Also builds alone, without what the rest of Assay needs: cmake -S capture -B FOLDER
cmake_minimum_required(VERSION 3.25)
if(NOT PROJECT_NAME STREQUAL "assay")
  file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../CMakeLists.txt project_line REGEX "^project\\(assay VERSION")
  string(REGEX MATCH "[0-9.]+" version "${project_line}")
  project(assay VERSION ${version} LANGUAGES CXX)
  if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
set(public_headers $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

file(GLOB capture_sources CONFIGURE_DEPENDS src/*.cc)
add_library(assay_capture STATIC ${capture_sources})
set_target_properties(assay_capture PROPERTIES EXPORT_NAME capture CXX_STANDARD 20 POSITION_INDEPENDENT_CODE ON
                                               CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(assay_capture PUBLIC ${public_headers})
target_include_directories(assay_capture SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
# A sample that lands in the library must still lead back to its caller.
target_compile_options(assay_capture PRIVATE -fno-omit-frame-pointer)
target_link_libraries(assay_capture INTERFACE -pthread $<$<LINK_LANGUAGE:C>:stdc++>)
add_library(assay::capture ALIAS assay_capture)

add_library(assay_capture_disabled INTERFACE)
set_target_properties(assay_capture_disabled PROPERTIES EXPORT_NAME capture_disabled)
target_include_directories(assay_capture_disabled INTERFACE ${public_headers})
target_compile_definitions(assay_capture_disabled INTERFACE ASSAY_CAPTURE_DISABLED)
add_library(assay::capture_disabled ALIAS assay_capture_disabled)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/assay)
write_basic_package_version_file(assay-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS assay_capture assay_capture_disabled EXPORT assay-capture-targets COMPONENT capture)
install(DIRECTORY include/assay TYPE INCLUDE COMPONENT capture)
install(EXPORT assay-capture-targets NAMESPACE assay:: DESTINATION ${package_folder} COMPONENT capture)
install(FILES ../cmake/assay-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/assay-config-version.cmake
        DESTINATION ${package_folder} COMPONENT capture)
