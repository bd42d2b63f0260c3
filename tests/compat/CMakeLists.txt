# The released header shows that old programs still run, and today's that they still compile.
foreach(header released current)
    add_executable(compat_caller_${header} caller.c)
    target_link_libraries(compat_caller_${header} PRIVATE agent)
    set_target_properties(compat_caller_${header} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
endforeach()
target_include_directories(compat_caller_released BEFORE PRIVATE released)

# A reader whose current format is next_format.sql. Its objects come before the library's.
file(GLOB parts ${PROJECT_SOURCE_DIR}/schema/*.sql)
list(APPEND parts ${CMAKE_CURRENT_SOURCE_DIR}/next_format.sql)
add_custom_command(OUTPUT next_schema.sql DEPENDS ${parts} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E cat ${parts} > next_schema.sql)
add_library(next_format OBJECT next_format.c)
embed_file(next_format next_schema_sql ${CMAKE_CURRENT_BINARY_DIR}/next_schema.sql)
get_target_property(libraries graphexport LINK_LIBRARIES)
target_link_libraries(next_format PUBLIC ${libraries})
target_compile_definitions(next_format INTERFACE FIXTURE="${TESTS_FOLDER}/fixtures/format-1.sqlite")

add_executable(next_graphexport ${PROJECT_SOURCE_DIR}/tools/graphexport/cmd/main.c)
target_link_libraries(next_graphexport PRIVATE next_format)
set_target_properties(next_graphexport PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
add_check_suites(next_format)
