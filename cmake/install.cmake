# The programs are installed next to their modules. The drop-in replacements for whisper.cpp's programs go in a
# subfolder, so that they do not shadow an installed whisper.cpp. src/backends/modules.cc relies on that subfolder's
# name.
if(WIN32)
  set(programs .)
  set(documents .)
else()
  include(GNUInstallDirs)
  set(programs lib/fluister)
  set(documents ${CMAKE_INSTALL_DOCDIR})

  file(RELATIVE_PATH from_bin /${CMAKE_INSTALL_BINDIR} /${programs}/fluister)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/link)
  file(CREATE_LINK ${from_bin} ${PROJECT_BINARY_DIR}/link/fluister SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/link/fluister TYPE BIN)

  install(FILES packaging/fluister.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES packaging/completions/fluister.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME fluister)
  install(FILES packaging/completions/fluister.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions
          RENAME _fluister)
  install(FILES packaging/completions/fluister.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()

get_property(modules GLOBAL PROPERTY fluister_modules)
set_target_properties(fluister ${modules} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fluister ${modules} DESTINATION ${programs})
set(drop_ins whisper-cli whisper-bench whisper-quantize whisper-server whisper-stream)
set_target_properties(${drop_ins} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${drop_ins} DESTINATION ${programs}/whisper-cpp)

if(FLUISTER_BINDINGS)
  include(${CMAKE_CURRENT_LIST_DIR}/install_libraries.cmake)
endif()

install(FILES README.md CHANGELOG.md LICENSE NOTICE.md DESTINATION ${documents})
install(DIRECTORY docs DESTINATION ${documents})
