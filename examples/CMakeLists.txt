# A standalone project. Configure it with: cmake -S examples -B FOLDER -DCMAKE_PREFIX_PATH=FLUISTER_INSTALL_PREFIX
cmake_minimum_required(VERSION 3.25)
project(examples LANGUAGES C CXX)
find_package(fluister 0.1 REQUIRED)

add_executable(in_c transcribe.c)
target_link_libraries(in_c PRIVATE fluister::fluister)

add_executable(in_cpp transcribe.cc)
target_link_libraries(in_cpp PRIVATE fluister::fluister)

if(TARGET fluister::static)
  add_executable(in_cpp_static transcribe.cc)
  target_link_libraries(in_cpp_static PRIVATE fluister::static)
endif()
