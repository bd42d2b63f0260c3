# Every allocation goes through test_memory.c's hands, PCRE2's included.
add_check_suites(agent_common)
if(TARGET agent_common_naming_test_memory)
    target_link_options(agent_common_naming_test_memory PRIVATE
        LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=strndup)
endif()

add_library(counter MODULE ${PROJECT_SOURCE_DIR}/tests/gpu/counter/counter.c)
target_link_libraries(counter PRIVATE cuda::headers ${CMAKE_DL_LIBS})
set_target_properties(counter PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
install(TARGETS counter DESTINATION libexec/graphagent COMPONENT tests)
