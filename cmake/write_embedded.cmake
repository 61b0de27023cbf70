# Writes the C file for etwlens_embed_files. Takes NAME, BASE, FILES and OUTPUT.
set(arrays "")
set(rows "")
set(count 0)
foreach(file IN LISTS FILES)
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  file(RELATIVE_PATH path "${BASE}" "${file}")
  string(APPEND arrays "static const unsigned char file_${count}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${path}\", (const char *)file_${count}, sizeof file_${count} - 1},\n")
  math(EXPR count "${count} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/embedded.h\"\n${arrays}"
     "static const struct embedded_file files[] = {\n${rows}};\n"
     "const struct embedded_folder ${NAME} = {files, ${count}};\n")
