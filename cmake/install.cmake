# What is installed, in four components: program, library, capture, and bundled, which only the tarball has.
include(GNUInstallDirs)
set(private_libraries ${CMAKE_INSTALL_LIBDIR}/assay)

add_library(assay_shared SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:assay>)
target_link_libraries(assay_shared PRIVATE $<TARGET_PROPERTY:assay,LINK_LIBRARIES>)
target_link_options(assay_shared PRIVATE LINKER:--exclude-libs,ALL,-Bsymbolic,--no-undefined)
target_include_directories(assay_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(assay_shared INTERFACE cxx_std_20)
set_target_properties(assay_shared PROPERTIES OUTPUT_NAME assay EXPORT_NAME assay INSTALL_RPATH "$ORIGIN/assay"
                                              SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINKER_LANGUAGE CXX)
# The program is linked a second time. To make room in the first for another search path, CMake would add an empty
# entry to it, and libraries would then be loaded from the current folder.
add_program(assay_installed RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/installed BUILD_WITH_INSTALL_RPATH ON
            INSTALL_RPATH "$ORIGIN/../${private_libraries}")

set(shell_files "")
foreach(entry bash:bash-completion/completions/assay zsh:zsh/vendor-completions/_assay
              fish:fish/vendor_completions.d/assay.fish man:man/man1/assay.1)
  string(REGEX MATCH "(.*):(.*)/(.*)" _ ${entry})
  set(file ${PROJECT_BINARY_DIR}/share/${CMAKE_MATCH_2}/${CMAKE_MATCH_3})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${CMAKE_MATCH_2})
  add_custom_command(OUTPUT ${file} COMMAND assay_cli --generate ${CMAKE_MATCH_1} > ${file} DEPENDS assay_cli)
  list(APPEND shell_files ${file})
endforeach()
if(NOT ASSAY_SANITIZE)
  add_custom_target(installed_files ALL DEPENDS assay_shared ${shell_files})
endif()

install(TARGETS assay_installed COMPONENT program)
install(TARGETS assay_http LIBRARY DESTINATION ${private_libraries} COMPONENT program)
install(FILES ${PROJECT_BINARY_DIR}/lib/libduckdb.so DESTINATION ${private_libraries} COMPONENT program)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ TYPE DATA COMPONENT program)
install(FILES README.md LICENSE TYPE DOC COMPONENT program)
install(DIRECTORY docs TYPE DOC COMPONENT program)
install_licences(${CMAKE_INSTALL_DOCDIR}/licences program)

install(TARGETS assay_shared EXPORT assay-library-targets COMPONENT library)
install(DIRECTORY include/assay TYPE INCLUDE COMPONENT library)
install(EXPORT assay-library-targets NAMESPACE assay:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/assay COMPONENT library)
install(FILES cmake/assay-config.cmake ${PROJECT_BINARY_DIR}/capture/assay-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/assay COMPONENT library)
install_needed_libraries(${private_libraries} ${CMAKE_INSTALL_DOCDIR}/licences bundled EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Opens any trace, says whether it can be trusted, and answers where the time went")
set(CPACK_PACKAGE_DESCRIPTION "A command, a browser viewer, a C++ library and a capture library for performance traces.")
set(CPACK_PACKAGE_CONTACT "The Assay project")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME assay-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/package_parts.cmake)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "apitrace, linux-perf, xdg-utils")
set(CPACK_STRIP_FILES ON)
include(CPack)
