# `make bench NAME=X` builds the target bench_X, and then runs X.py.
add_library(bench_assignment MODULE EXCLUDE_FROM_ALL ${CMAKE_SOURCE_DIR}/domain/dispatch/assignment.c)
target_link_libraries(bench_assignment PRIVATE glib-2.0)
add_custom_target(bench_search)
add_custom_target(bench_server)
add_custom_target(bench_zones)

file(GLOB benchmarks CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(benchmark ${benchmarks})
  cmake_path(GET benchmark PARENT_PATH folder)
  add_subdirectory(${folder} EXCLUDE_FROM_ALL)
endforeach()
add_custom_target(bench_places)
