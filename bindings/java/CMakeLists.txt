# The JNI library contains all of fluister, so an app needs only one native file.
add_library(fluister_jni SHARED model.cc)
target_link_libraries(fluister_jni PRIVATE fluister_engine fluister_hub)
# The NDK has jni.h among its own headers.
if(NOT ANDROID)
  find_package(JNI REQUIRED COMPONENTS JVM)
  target_link_libraries(fluister_jni PRIVATE JNI::JNI)
endif()
fluister_export_only(fluister_jni Java_fluister_*)
set_target_properties(fluister_jni PROPERTIES OUTPUT_NAME fluister-jni)
