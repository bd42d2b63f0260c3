add_executable(call_sites call_sites.c)
target_compile_options(call_sites PRIVATE -g)
target_link_libraries(call_sites PRIVATE agent ${CMAKE_DL_LIBS})
set_target_properties(call_sites PROPERTIES
    ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})

add_library(guarded_cupti MODULE guarded_cupti.c)
target_link_libraries(guarded_cupti PRIVATE cuda::headers -Wl,--no-as-needed standin_cupti)
set_target_properties(guarded_cupti PROPERTIES
    C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
