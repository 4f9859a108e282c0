# The target assay_page, which holds the viewer's page as Vite bundles it.
set(viewer ${PROJECT_SOURCE_DIR}/viewer)
set(installed_lock ${viewer}/node_modules/installed-lock.json)
find_program(NPM npm REQUIRED)

execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files ${viewer}/package-lock.json ${installed_lock}
                RESULT_VARIABLE is_outdated ERROR_QUIET)
if(is_outdated)
  message(STATUS "Installing the viewer's tools")
  execute_process(COMMAND ${NPM} ci --ignore-scripts --include=dev --no-audit --no-fund --loglevel=error
                  WORKING_DIRECTORY ${viewer} COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE ${viewer}/package-lock.json ${installed_lock})
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${viewer}/package-lock.json ${installed_lock})

set(bundle ${PROJECT_BINARY_DIR}/viewer)
file(GLOB_RECURSE viewer_sources CONFIGURE_DEPENDS ${viewer}/src/*)
add_custom_command(OUTPUT ${bundle}/page.cc
                   COMMAND node_modules/.bin/vite build --logLevel warn --outDir ${bundle}
                   COMMAND ${CMAKE_COMMAND} -Dbundle=${bundle} -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
                   DEPENDS ${viewer_sources} ${viewer}/public/index.html ${viewer}/vite.config.js ${installed_lock}
                   WORKING_DIRECTORY ${viewer} COMMENT "Bundling the viewer" VERBATIM)
add_library(assay_page OBJECT ${bundle}/page.cc)
set_target_properties(assay_page PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
target_include_directories(assay_page PRIVATE src)
