# Run with -P: writes OUTPUT, a C file that defines trace_code_version as a digest of the sources under SOURCES.
file(GLOB_RECURSE files ${SOURCES}/base/*.[ch] ${SOURCES}/trace/*.[ch])
set(digests "")
foreach(file ${files})
    file(SHA256 ${file} digest)
    string(APPEND digests ${digest})
endforeach()
string(SHA256 version "${digests}")
file(WRITE ${OUTPUT} "extern const char trace_code_version[];\nconst char trace_code_version[] = \"${version}\";\n")
