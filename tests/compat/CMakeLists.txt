# A released header shows that old programs still run, and today's that they still compile.
file(GLOB releases RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/released CONFIGURE_DEPENDS released/*)
foreach(header ${releases} current)
    add_executable(compat_caller_${header} caller.c)
    target_link_libraries(compat_caller_${header} PRIVATE agent)
    set_target_properties(compat_caller_${header} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
endforeach()
foreach(release ${releases})
    string(MAKE_C_IDENTIFIER RELEASE_${release} macro)
    target_compile_definitions(compat_caller_${release} PRIVATE ${macro})
    target_include_directories(compat_caller_${release} BEFORE PRIVATE released/${release})
endforeach()

# A reader whose current format is next_format.sql. Its objects come before the library's.
set(parts ${PROJECT_SOURCE_DIR}/schema/tables.sql ${PROJECT_SOURCE_DIR}/schema/code.sql
    ${CMAKE_CURRENT_SOURCE_DIR}/next_format.sql)
add_custom_command(OUTPUT next_tables.sql DEPENDS ${parts} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E cat ${parts} > next_tables.sql)
add_library(next_format OBJECT next_format.c)
embed_file(next_format next_tables_sql ${CMAKE_CURRENT_BINARY_DIR}/next_tables.sql)
get_target_property(libraries graphexport LINK_LIBRARIES)
target_link_libraries(next_format PUBLIC ${libraries})
target_compile_definitions(next_format INTERFACE FIXTURE="${TESTS_FOLDER}/fixtures/format-1.sqlite")

add_executable(next_graphexport ${PROJECT_SOURCE_DIR}/tools/graphexport/cmd/main.c)
target_link_libraries(next_graphexport PRIVATE next_format)
set_target_properties(next_graphexport PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
add_check_suites(next_format)
