# Each fuzz_NAME.c is a program. With FUZZ it is a libFuzzer target. Otherwise it is a test that replays the
# inputs in seeds/NAME, so that `make test` keeps it compiling and keeps what it has found fixed.
get_property(libraries GLOBAL PROPERTY flagfall_libraries)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(fuzz_support STATIC EXCLUDE_FROM_ALL support/fuzz.c support/redis_stand_in.c)
target_link_libraries(fuzz_support PUBLIC ${libraries})
if(FUZZ)
  target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_support PRIVATE support/replay.c)
endif()

# Puts a target's seeds in the build's seeds/NAME. One that ends in .txtpb is protobuf's text format, with a
# "# proto-message:" line, and is encoded.
function(gather_seeds name)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/seeds/${name})
  set(descriptors ${CMAKE_BINARY_DIR}/generated/descriptors.pb)
  file(MAKE_DIRECTORY ${folder})
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  foreach(seed ${seeds})
    cmake_path(GET seed FILENAME file)
    set(reader cat)
    if(file MATCHES "\\.txtpb$")
      file(STRINGS ${seed} header REGEX "^# proto-message: ")
      string(REPLACE "# proto-message: " "" type "${header}")
      set(reader ${PREFIX}/bin/protoc --descriptor_set_in=${descriptors} --encode=${type})
    endif()
    add_custom_command(OUTPUT ${folder}/${file} DEPENDS ${seed} generated
                       COMMAND ${reader} < ${seed} > ${folder}/${file})
    target_sources(fuzz_${name} PRIVATE ${folder}/${file})
  endforeach()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source ${sources})
  cmake_path(GET source STEM target)
  string(REPLACE "fuzz_" "" name ${target})
  add_executable(${target} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${target} PRIVATE fuzz_support)
  gather_seeds(${name})
  add_dependencies(tests ${target})
  add_test(NAME ${target} COMMAND ${target} seeds/${name})
endforeach()

# The calls that a target answers itself, with STANDS_IN_FOR.
function(stand_in target)
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(${target} PRIVATE ${ARGN})
endfunction()
stand_in(fuzz_explain_records redis_run redis_batch_reply)
stand_in(fuzz_geo_records redis_run redis_batch_reply redis_is_sharded)
stand_in(fuzz_osrm_answers curl_multi_add_handle worker_start_dozing worker_stop)
stand_in(fuzz_trail_records archive_open archive_find_horizon archive_recall archive_append)
