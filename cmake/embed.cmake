# etwlens_embed_files(TARGET NAME name BASE folder FILES file...)
#
# Compiles the files into TARGET as `const struct embedded_folder name` (base/embedded.h), each
# under its path relative to BASE. A file that changes is embedded again by the next build.
function(etwlens_embed_files target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;BASE" "FILES")
  set(output "${CMAKE_BINARY_DIR}/embedded/${arg_NAME}.c")
  set(writer "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write_embedded.cmake")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DNAME=${arg_NAME}" "-DBASE=${arg_BASE}" "-DFILES=${arg_FILES}"
            "-DOUTPUT=${output}" -P "${writer}"
    DEPENDS ${arg_FILES} "${writer}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
