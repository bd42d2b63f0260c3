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

# An .npz is a ZIP archive, whose members carry zlib's CRC-32.
if(NOT TARGET static::z)
    find_static_library(z zlib.h zlib1g-dev)
endif()
target_link_libraries(graphexport_core PRIVATE static::z)

# Values and rules files are read by the agent's own parsers.
target_link_libraries(graphexport_core PUBLIC agent_common)
# Members left out of an initializer are meant to be zero.
target_compile_options(graphexport_core PRIVATE -Wno-missing-field-initializers)

add_executable(graphexport cmd/main.c)
target_link_libraries(graphexport PRIVATE graphexport_core)
install(TARGETS graphexport RUNTIME DESTINATION bin COMPONENT runtime)

# The Dask job runs `graphexport ranks --each`, and looks for it in its own folder first.
configure_file(cmd/graphagent-dask ${PROJECT_BINARY_DIR}/bin/graphagent-dask COPYONLY)
install(PROGRAMS cmd/graphagent-dask DESTINATION bin COMPONENT runtime)
