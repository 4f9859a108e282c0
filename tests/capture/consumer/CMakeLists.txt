# A user's project, which knows Assay only as an installed package. It has no C++ in it.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)
find_package(assay 0.1 REQUIRED COMPONENTS capture ${MORE_COMPONENTS})

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wconversion -pedantic -Werror)

add_executable(enabled every_macro.c)
target_link_libraries(enabled PRIVATE assay::capture)
add_executable(disabled every_macro.c)
target_link_libraries(disabled PRIVATE assay::capture_disabled)
