add_executable(fuzz targets.cc)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz PRIVATE assay fmt::fmt)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
