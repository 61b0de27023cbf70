# Bundles web/ with Node.js and compiles the result into the http layer as `web_files`.
include(${CMAKE_CURRENT_LIST_DIR}/embed.cmake)
find_program(NODE NAMES node nodejs REQUIRED NO_CMAKE_FIND_ROOT_PATH)
if(CMAKE_HOST_WIN32)
    find_program(NPM npm.cmd REQUIRED)
else()
    find_program(NPM npm REQUIRED NO_CMAKE_FIND_ROOT_PATH)
endif()

set(web ${PROJECT_SOURCE_DIR}/web)
set(page ${PROJECT_BINARY_DIR}/web)
set(installer ${CMAKE_CURRENT_LIST_DIR}/install_web_packages.cmake)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)
add_custom_command(OUTPUT ${page}/index.html ${page}/policy.txt VERBATIM COMMENT "Bundling the web page"
    COMMAND ${CMAKE_COMMAND} -DNPM=${NPM} -DFOLDER=${web} -P ${installer}
    COMMAND ${NODE} ${web}/build.mjs ${page}
    DEPENDS ${web_sources} ${web}/build.mjs ${web}/package-lock.json ${installer})
etwlens_embed_files(http NAME web_files BASE ${page} FILES ${page}/index.html ${page}/policy.txt)
