add_executable(simdjson_pass simdjson_pass.cc)
target_compile_options(simdjson_pass PRIVATE -O3 -march=native)
target_link_libraries(simdjson_pass PRIVATE simdjson::simdjson)

add_executable(workload workload.cc)
target_compile_options(workload PRIVATE -O2 -g -fno-omit-frame-pointer)
