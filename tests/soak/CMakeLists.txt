# The soak's drivers and riders. crowd.py runs it.
add_executable(crowd crowd/main.c crowd/driver.c crowd/rider.c crowd/told.c crowd/events.c
               ../bench/traffic/client.c)
target_link_libraries(crowd PRIVATE ff_demo nghttp2 $<TARGET_NAME_IF_EXISTS:thread_suppressions>)
set_target_properties(crowd PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
