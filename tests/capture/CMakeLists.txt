# The programs that the tests in this folder run.
add_executable(capture_scenarios scenarios.cc scenarios_of_events.cc scenarios_of_processes.cc scenarios_of_samples.cc)
target_compile_options(capture_scenarios PRIVATE -fno-omit-frame-pointer -fno-optimize-sibling-calls)
target_link_libraries(capture_scenarios PRIVATE assay::capture)

add_executable(capture_allocator allocator.cc)
target_link_libraries(capture_allocator PRIVATE assay::capture)

add_library(capture_plugin MODULE plugin.cc)
set_target_properties(capture_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
# This keeps its copy private. It also hides the unique symbols, with which a library is never unloaded.
target_link_options(capture_plugin PRIVATE LINKER:--exclude-libs,ALL)
target_link_libraries(capture_plugin PRIVATE assay::capture)
add_executable(capture_plugin_host plugin_host.cc)
target_link_libraries(capture_plugin_host PRIVATE ${CMAKE_DL_LIBS})

add_library(capture_shared SHARED plugin.cc)
target_link_libraries(capture_shared PRIVATE assay::capture)
add_executable(capture_two_copies two_copies.cc)
target_link_libraries(capture_two_copies PRIVATE assay::capture capture_shared)

add_custom_target(capture_tests DEPENDS capture_scenarios capture_allocator capture_plugin capture_plugin_host
                                        capture_two_copies toy_engine)
