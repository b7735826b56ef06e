# Runs at every build, so that the commit is current. Writes OUTPUT from INPUT only if it changed.
execute_process(COMMAND git -C ${SOURCE_DIR} --git-dir=.git describe --always --dirty --abbrev=12
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit unknown)
endif()
file(READ ${INPUT} source)
string(REPLACE "<commit>" ${commit} source "${source}")
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "${source}" @ONLY)
