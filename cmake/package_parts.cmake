# CPack reads this for each kind of package. A .deb names the libraries that it needs, and a tarball holds them.
set(CPACK_COMPONENTS_ALL program library capture)
if(CPACK_GENERATOR STREQUAL TGZ)
  list(APPEND CPACK_COMPONENTS_ALL bundled)
  set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
endif()
