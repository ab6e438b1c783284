# Use the nanobind that is installed for the interpreter: by pip when it builds a wheel, or by scripts/test.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# With nanobind's own code in the package nanobind-backend, one module serves every Python from 3.10.
nanobind_add_module(fluister_python NB_SUPPRESS_WARNINGS BACKEND_MODULE nanobind_backend BACKEND_PYPI nanobind_backend
                    audio.cc live.cc model.cc module.cc output_files.cc speakers.cc)
target_link_libraries(fluister_python PRIVATE fluister_engine fluister_hub fluister_output)
target_compile_definitions(fluister_python PRIVATE FLUISTER_VERSION="${PROJECT_VERSION}")
fluister_export_only(fluister_python PyInit__core)
set_target_properties(fluister_python PROPERTIES OUTPUT_NAME _core)

# A wheel puts the fluister program and its loadable modules next to the Python extension.
get_property(modules GLOBAL PROPERTY fluister_modules)
install(TARGETS fluister_python fluister ${modules} DESTINATION fluister COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY fluister DESTINATION . COMPONENT python EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
add_dependencies(fluister_python fluister)

set(FLUISTER_WHEEL_EXTRAS "" CACHE PATH "A folder of further files for the package, such as licences")
if(FLUISTER_WHEEL_EXTRAS)
  install(DIRECTORY ${FLUISTER_WHEEL_EXTRAS}/ DESTINATION fluister COMPONENT python EXCLUDE_FROM_ALL)
endif()
