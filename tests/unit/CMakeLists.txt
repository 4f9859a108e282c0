find_package(GTest REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS *.cc)
add_executable(unit_tests ${test_sources})
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Optimising the tests takes far longer than running them.
target_compile_options(unit_tests PRIVATE -O0)
target_include_directories(unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(unit_tests PRIVATE assay GTest::gtest_main simdjson::simdjson absl::flat_hash_map fmt::fmt)
