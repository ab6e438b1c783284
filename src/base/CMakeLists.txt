fluister_library(base
  SOURCES cache_folder.cc control_groups.cc files.cc free_memory.cc memory.cc processors.cc thread_pool.cc
  PUBLIC fmt::fmt Threads::Threads)
