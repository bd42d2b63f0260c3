# graphexport_core is everything but main(), so that tests and fuzzers can link it.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/cmd/main.c)
add_library(graphexport_core STATIC ${sources})
target_include_directories(graphexport_core PUBLIC . ${UTHASH_INCLUDE} ${XXHASH_INCLUDE})
target_link_libraries(graphexport_core PUBLIC static::sqlite3 static::jansson static::zstd m)

# export/html/page.css becomes `const char export_html_page_css[]`, with its `_size`.
file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     *.sql *.html *.css *.js)
foreach(asset IN LISTS assets)
    string(MAKE_C_IDENTIFIER ${asset} symbol)
    embed_file(graphexport_core ${symbol} ${asset})
endforeach()

# The reader takes the views from its own copy of the schema, never from the trace.
file(GLOB schema_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schema/*.sql)
set(schema ${CMAKE_CURRENT_BINARY_DIR}/schema.sql)
add_custom_command(OUTPUT ${schema} DEPENDS ${schema_files} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E cat ${schema_files} > ${schema})
embed_file(graphexport_core whole_schema_sql ${schema})

# cmd/verbs/NAME.c defines the command verb_NAME, and cmd/formats/NAME.c defines format_NAME.
foreach(kind verb format)
    file(GLOB files CONFIGURE_DEPENDS cmd/${kind}s/*.c)
    foreach(file IN LISTS files)
        get_filename_component(name ${file} NAME_WE)
        string(APPEND declarations "extern const struct command ${kind}_${name};\n")
        string(APPEND ${kind}s "&${kind}_${name}, ")
    endforeach()
endforeach()
configure_file(cmd/registry.c.in registry.c @ONLY)
target_sources(graphexport_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/registry.c)

# An .npz is a ZIP archive, whose members carry zlib's CRC-32.
if(NOT TARGET static::z)
    find_static_library(z zlib.h zlib1g-dev)
endif()
target_link_libraries(graphexport_core PRIVATE static::z)

# `record` checks a rules file with the agent's own parser.
target_link_libraries(graphexport_core PRIVATE agent_common)

add_executable(graphexport cmd/main.c)
target_link_libraries(graphexport PRIVATE graphexport_core)
install(TARGETS graphexport RUNTIME DESTINATION bin COMPONENT runtime)

# The Dask job runs `graphexport ranks --each`, and looks for it in its own folder first.
configure_file(cmd/graphagent-dask ${PROJECT_BINARY_DIR}/bin/graphagent-dask COPYONLY)
install(PROGRAMS cmd/graphagent-dask DESTINATION bin COMPONENT runtime)
