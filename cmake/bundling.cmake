# Others' code that is installed with Assay, and its licences, as Debian has them.

function(install_licences destination component)
  if(DUCKDB_LICENCE)
    install(FILES ${DUCKDB_LICENCE} DESTINATION ${destination} RENAME duckdb COMPONENT ${component})
  endif()
  # These are linked statically, or are headers.
  foreach(package libabsl-dev libarchive-dev libboost-dev libcli11-dev libfmt-dev libiberty-dev libprotozero-dev libtbb-dev
                  libtomlplusplus-dev libutfcpp-dev nlohmann-json3-dev)
    file(REAL_PATH /usr/share/doc/${package}/copyright licence)
    install(FILES ${licence} DESTINATION ${destination} RENAME ${package} COMPONENT ${component} OPTIONAL)
  endforeach()
endfunction()

# The shared libraries that Assay loads, apart from the C and C++ runtimes.
function(install_needed_libraries destination licences component)
  string(CONFIGURE [[
    file(GET_RUNTIME_DEPENDENCIES EXECUTABLES $<TARGET_FILE:assay_cli> MODULES $<TARGET_FILE:assay_http>
         RESOLVED_DEPENDENCIES_VAR needed PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc..)\\.so)")
    foreach(library IN LISTS needed)
      file(REAL_PATH ${library} real)
      cmake_path(GET library FILENAME name)
      cmake_path(GET real FILENAME real_name)
      file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/@destination@ RENAME ${name} MESSAGE_NEVER)
      execute_process(COMMAND dpkg-query --search "*/${real_name}" OUTPUT_VARIABLE owner ERROR_QUIET)
      if(owner MATCHES "^([^:]+):")
        file(REAL_PATH /usr/share/doc/${CMAKE_MATCH_1}/copyright licence)
        file(INSTALL ${licence} DESTINATION ${CMAKE_INSTALL_PREFIX}/@licences@ RENAME ${CMAKE_MATCH_1} MESSAGE_NEVER)
      endif()
    endforeach()
    # Debian's files refer to these for the texts.
    file(GLOB texts /usr/share/common-licenses/*-[0-9]*)
    file(INSTALL ${texts} DESTINATION ${CMAKE_INSTALL_PREFIX}/@licences@/common-licenses MESSAGE_NEVER)
  ]] code @ONLY)
  install(CODE "${code}" COMPONENT ${component} ${ARGN})
endfunction()
