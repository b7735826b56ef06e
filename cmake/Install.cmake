# The programs go to bin/, and share/twoclock repeats the checkout's layout, so that the scripts and the
# manual's links work unchanged. The tree refers to itself by relative paths only.

set(share share/twoclock)
install(TARGETS twoclock-results DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${runtime_folder}/ DESTINATION ${runtime_folder})
install(FILES README.md CHANGELOG.md CITATION.cff LICENSE version.txt DESTINATION ${share})
install(DIRECTORY docs results DESTINATION ${share})

set(commands report)
if(TWOCLOCK_RESULTS_ONLY)
  set(flavour results)
else()
  string(JOIN - flavour ${backend} ${TWOCLOCK_ARCH})
  list(APPEND commands sweep get-matrix)
  install(TARGETS twoclock DESTINATION bin)
  if(TARGET twoclock_petsc)
    # twoclock looks for it in ../lib, never lib64.
    install(TARGETS twoclock_petsc DESTINATION lib)
  endif()
  install(PROGRAMS scripts/lib/launch scripts/lib/with-mps DESTINATION ${share}/scripts/lib)
  install(DIRECTORY scripts/machines DESTINATION ${share}/scripts)
  # The scripts read this beside a built program as well as an installed one.
  file(WRITE ${PROJECT_BINARY_DIR}/${share}/build.txt "backend=${backend}\nmpiexec=${MPIEXEC_EXECUTABLE}\n"
       "modules=$ENV{LOADEDMODULES}\nlibrary_path=$ENV{LD_LIBRARY_PATH}\n")
  install(FILES ${PROJECT_BINARY_DIR}/${share}/build.txt DESTINATION ${share})
endif()

install(DIRECTORY scripts/lib/twoclock_scripts DESTINATION ${share}/scripts/lib PATTERN __pycache__ EXCLUDE)
foreach(command IN LISTS commands)
  install(PROGRAMS scripts/${command} DESTINATION ${share}/scripts)
  set(link ${PROJECT_BINARY_DIR}/CMakeFiles/twoclock-${command})
  file(CREATE_LINK ../${share}/scripts/${command} ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION bin)
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME twoclock-${PROJECT_VERSION}-${flavour}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "the twoclock authors")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3, python3-matplotlib")
include(CPack)
