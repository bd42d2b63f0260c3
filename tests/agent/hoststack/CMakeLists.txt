add_executable(call_sites call_sites.c)
target_compile_options(call_sites PRIVATE -g)
target_link_libraries(call_sites PRIVATE agent ${CMAKE_DL_LIBS})
set_target_properties(call_sites PROPERTIES
    ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})

add_cupti_wrapper(guarded_cupti guarded_cupti.c)
