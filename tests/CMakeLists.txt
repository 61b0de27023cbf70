pkg_check_modules(criterion REQUIRED IMPORTED_TARGET criterion)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_options(test_support PUBLIC -O0 -Wno-missing-prototypes)
target_link_libraries(test_support PUBLIC cli PkgConfig::criterion)
set_source_files_properties(support/shared_files.c PROPERTIES COMPILE_DEFINITIONS
    "PROJECT_FOLDER=\"${PROJECT_SOURCE_DIR}\";BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\"")

# One program for each folder that holds *_test.c files.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder ${folders})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "/fixtures/")
    add_executable(test_${folder} ${sources})
    set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
    target_link_libraries(test_${folder} PRIVATE test_support)
    add_dependencies(test_${folder} busy_trace listed_trace)
    add_test(NAME ${folder} COMMAND test_${folder})
endforeach()
