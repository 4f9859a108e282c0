# What find_package(assay) reads. Its one component, capture, has the targets assay::capture and assay::capture_disabled.
include(${CMAKE_CURRENT_LIST_DIR}/assay-capture-targets.cmake)
set(assay_capture_FOUND TRUE)

foreach(component IN LISTS assay_FIND_COMPONENTS)
  if(assay_FIND_REQUIRED_${component} AND NOT assay_${component}_FOUND)
    set(assay_FOUND FALSE)
    set(assay_NOT_FOUND_MESSAGE "Assay has no component ${component}")
  endif()
endforeach()
