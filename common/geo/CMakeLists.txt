# S2 needs an older abseil than gRPC does, so it has a prefix of its own and hides in a shared library.
add_library(ff_geo SHARED cell.cc)
set_property(GLOBAL APPEND PROPERTY flagfall_libraries ff_geo)
target_link_libraries(ff_geo PRIVATE ${DEPS}/s2/lib/libs2.so)
target_link_options(ff_geo INTERFACE LINKER:-rpath-link,${DEPS}/s2/lib)
# Only with -I is this abseil found before the main prefix's, and then S2's warnings count as ours: hence -w.
# NDEBUG keeps abseil's logging out of S2's inline code.
target_compile_options(ff_geo PRIVATE -I${DEPS}/s2/include -w -DNDEBUG)
