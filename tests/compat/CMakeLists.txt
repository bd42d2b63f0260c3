# The released header shows that old programs still run, and today's that they still compile.
foreach(header released current)
    add_executable(compat_caller_${header} caller.c)
    target_link_libraries(compat_caller_${header} PRIVATE agent)
    set_target_properties(compat_caller_${header} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
endforeach()
target_include_directories(compat_caller_released BEFORE PRIVATE released)
