# The module assay._core. pip builds it into a wheel; `make python` leaves the package in the build's python folder.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/assay)
file(GLOB module_sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS ${module_sources})
set_target_properties(_core PROPERTIES UNITY_BUILD ON LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib")
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(nanobind-static PRIVATE -w)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(_core PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE assay fmt::fmt)
# What is linked in must not meet another copy in the process, such as PyArrow's.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
nanobind_add_stub(python_stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} DEPENDS _core)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION assay COMPONENT python)
  install(FILES ${package}/_core.pyi DESTINATION assay COMPONENT python)
  install(FILES ${PROJECT_BINARY_DIR}/lib/libduckdb.so DESTINATION assay/lib COMPONENT python)
  # The command is the program itself, as starting Python would take longer than most traces do. These are the ways
  # from an installation's bin to its packages.
  set(python python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
  set(ways lib/${python}/site-packages lib/${python}/dist-packages lib64/${python}/site-packages .)
  list(TRANSFORM ways REPLACE ".+" "$ORIGIN/../\\0/assay/lib")
  set_target_properties(assay_cli PROPERTIES INSTALL_RPATH "${ways}")
  install(TARGETS assay_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  file(MAKE_DIRECTORY ${package})
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/assay assay/[a-z]* assay/*.py)
  foreach(entry IN LISTS entries)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/assay/${entry} ${package}/${entry} SYMBOLIC)
  endforeach()
endif()
