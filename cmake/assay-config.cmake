# What find_package(assay) reads. The component library has the target assay::assay, and the component capture has
# assay::capture and assay::capture_disabled. Either may be installed alone.
foreach(component library capture)
  include(${CMAKE_CURRENT_LIST_DIR}/assay-${component}-targets.cmake OPTIONAL RESULT_VARIABLE assay_${component}_FOUND)
endforeach()

foreach(component IN LISTS assay_FIND_COMPONENTS)
  if(assay_FIND_REQUIRED_${component} AND NOT assay_${component}_FOUND)
    set(assay_FOUND FALSE)
    set(assay_NOT_FOUND_MESSAGE "Assay has no component ${component}")
  endif()
endforeach()
