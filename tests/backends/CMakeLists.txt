fluister_test(backends
  SOURCES checks_test.cc cpu_test.cc devices_under_test.cc ops_test.cc reference_test.cc
  LIBRARIES fluister_backends)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  find_path(SIMDE_INCLUDE_DIR simde/x86/avx512/dpbusd.h)
  if(SIMDE_INCLUDE_DIR)
    target_include_directories(backends_test SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
    target_sources(backends_test PRIVATE emulated_vnni.cc)
    target_compile_definitions(backends_test PRIVATE FLUISTER_EMULATES_VNNI)
    # SIMDe passes wide vectors by value, in inline functions only.
    set_source_files_properties(emulated_vnni.cc PROPERTIES COMPILE_OPTIONS -Wno-psabi)
  else()
    set(level WARNING)
    if(CMAKE_COMPILE_WARNING_AS_ERROR)
      set(level FATAL_ERROR)
    endif()
    message(${level} "No SIMDe with dpbusd.h is installed, so the VNNI kernels are tested only if this CPU has them.")
  endif()
endif()

if(TARGET fluister_onednn)
  target_sources(backends_test PRIVATE onednn_test.cc)
  target_compile_definitions(backends_test PRIVATE FLUISTER_HAS_ONEDNN)
  add_dependencies(backends_test fluister_onednn)
endif()
