find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

fluister_library(base
  SOURCES backups.cc cache_folder.cc checksum.cc control_groups.cc files.cc free_memory.cc memory.cc processors.cc thread_pool.cc
          timing_sheet.cc
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(fluister_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
fluister_system_sources(fluister_base file_handle.cc machine.cc system.cc)
