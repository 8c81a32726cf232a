add_executable(bench_travel main.c)
target_link_libraries(bench_travel PRIVATE ff_common)
