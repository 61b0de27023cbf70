# Installs the locked npm packages of FOLDER with NPM, unless they are there already.
# Every build folder shares them, and the stamp is the one that scripts/lib/packages.sh keeps.
set(stamp ${FOLDER}/node_modules/.installed-lock.json)
file(LOCK ${FOLDER}/.install.lock)
execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files ${FOLDER}/package-lock.json ${stamp}
                RESULT_VARIABLE is_stale OUTPUT_QUIET ERROR_QUIET)
if(is_stale)
    execute_process(COMMAND ${NPM} ci --no-audit --no-fund --loglevel=error WORKING_DIRECTORY ${FOLDER}
                    COMMAND_ERROR_IS_FATAL ANY)
    file(COPY_FILE ${FOLDER}/package-lock.json ${stamp})
endif()
