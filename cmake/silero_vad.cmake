set(FLUISTER_SILERO_VAD "" CACHE FILEPATH "A local copy of silero_vad_16k.safetensors; without it, pip fetches one")

# Sets `result` to the path of Silero VAD's weights. src/audio/vad/voice_detector.cc relies on the layout of this
# exact file.
function(fluister_find_silero_vad result)
  set(package silero-vad==6.3)
  set(member silero_vad/data/silero_vad_16k.safetensors)
  set(expected_hash 64cf7fecff23d5f1c4053940a94290b21959efae78b32b6e535f69758591797d)
  set(hash "")
  set(fix "Extract ${member} from the Python wheel ${package}, and configure with -DFLUISTER_SILERO_VAD=THAT_FILE.")

  if(FLUISTER_SILERO_VAD)
    set(weights "${FLUISTER_SILERO_VAD}")
    if(NOT EXISTS "${weights}" OR IS_DIRECTORY "${weights}")
      message(FATAL_ERROR "FLUISTER_SILERO_VAD names ${weights}, which is not a file. ${fix}")
    endif()
  else()
    set(folder "${PROJECT_BINARY_DIR}/silero-vad")
    set(weights "${folder}/${member}")
    if(EXISTS "${weights}")
      file(SHA256 "${weights}" hash)
    endif()
    if(NOT "${hash}" STREQUAL expected_hash)
      message(STATUS "Fetching the Silero VAD weights: pip download ${package}")
      file(REMOVE_RECURSE "${folder}")
      # On Windows, python3 is missing or opens the Store.
      set(python python3)
      if(CMAKE_HOST_WIN32)
        set(python python)
      endif()
      # Accept only a wheel, because pip would run code from a source package.
      execute_process(COMMAND ${python} -m pip download --quiet --disable-pip-version-check --no-input --retries 2
                              --no-deps --only-binary :all: --dest "${folder}" ${package}
                      RESULT_VARIABLE status)
      file(GLOB wheel "${folder}/*.whl")
      if(NOT status EQUAL 0 OR NOT wheel)
        message(FATAL_ERROR "`${python} -m pip download ${package}` could not fetch the Silero VAD weights "
                            "(result: ${status}). It needs pip and a network. Or do it by hand: ${fix}")
      endif()
      file(ARCHIVE_EXTRACT INPUT "${wheel}" DESTINATION "${folder}" PATTERNS ${member})
      file(REMOVE "${wheel}")
    endif()
  endif()

  file(SHA256 "${weights}" hash)
  if(NOT hash STREQUAL expected_hash)
    message(FATAL_ERROR "${weights} has the SHA-256 ${hash}, not ${expected_hash}. ${fix}")
  endif()
  set(${result} "${weights}" PARENT_SCOPE)
endfunction()
