# What `cmake --install` and the .deb hold.
include(GNUInstallDirs)

set(programs wavegate wavegate-engine)
if(WAVEGATE_SERVICE)
  list(APPEND programs wavegate-service)
endif()
# wavegate looks for the other two beside itself. Libraries outside the system's folders, as in a conda
# environment, stay where they were linked from.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs})
# Off the loader's path, where only `wavegate run` offers it to a program.
install(TARGETS wavegate_hip LIBRARY DESTINATION lib/wavegate)

install(FILES cli/completion/wavegate.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME wavegate)
install(FILES cli/completion/wavegate.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES cli/completion/wavegate.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _wavegate)
# Debian's zsh looks in /usr/local/share/zsh/site-functions, but under /usr only here.
install(FILES cli/completion/wavegate.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _wavegate)

# Side by side as in the source tree, so that the manual's links hold.
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
install(DIRECTORY deploy/systemd deploy/prometheus DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy)
install(DIRECTORY proto/wavegate DESTINATION ${CMAKE_INSTALL_DOCDIR}/proto)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The wavegate authors")
set(CPACK_PACKAGE_DESCRIPTION "wavegate checks AMD GPU kernels for missing waits and races, with no GPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
# For `serve` without --database. PostgreSQL looks up its user, which under systemd is a dynamic one.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "postgresql, libnss-systemd")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
