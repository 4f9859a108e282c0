# A user's project, which knows Assay only as an installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
find_package(assay 0.1 REQUIRED COMPONENTS library capture)

add_executable(consumer consumer.cc)
target_link_libraries(consumer PRIVATE assay::assay assay::capture)
