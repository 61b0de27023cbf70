# Each C file here is a program that writes input for a benchmark. Tests use them too.
file(GLOB generators CONFIGURE_DEPENDS *.c)
add_custom_target(generators)
foreach(source ${generators})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${name} PRIVATE synth)
    add_dependencies(generators ${name})
endforeach()
