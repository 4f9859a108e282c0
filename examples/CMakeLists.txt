add_executable(toy_engine toy_engine.cc)
# Samples get their call stacks from frame pointers.
target_compile_options(toy_engine PRIVATE -fno-omit-frame-pointer)
target_link_libraries(toy_engine PRIVATE assay::capture)
