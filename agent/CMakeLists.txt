find_static_library(md sha2.h libmd-dev)

# What both halves of the project need.
add_layer(agent_common common static::pcre2-8 static::iberty)
target_include_directories(agent_common PUBLIC ${UTHASH_INCLUDE} ${XXHASH_INCLUDE})
embed_file(agent_common naming_built_in_rules ${PROJECT_SOURCE_DIR}/schema/naming.rules)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/agent/(code|dwarf|common|common/naming)/[^/]*$|/whole_file.c$")
add_library(agent_parts OBJECT ${sources})
foreach(name tables views code)
    embed_file(agent_parts schema_${name}_sql ${PROJECT_SOURCE_DIR}/schema/${name}.sql)
endforeach()
file(GLOB statements CONFIGURE_DEPENDS store/*.sql)
foreach(file IN LISTS statements)
    get_filename_component(name ${file} NAME_WE)
    embed_file(agent_parts store_${name}_sql ${file})
endforeach()
target_include_directories(agent_parts PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
                           ${UTHASH_INCLUDE} ${XXHASH_INCLUDE})
# Members left out of an initializer are meant to be zero.
target_compile_options(agent_parts PUBLIC -Wno-missing-field-initializers)
target_link_libraries(agent_parts PUBLIC agent_common agent_code cuda::headers static::sqlite3
                      static::md Threads::Threads ${CMAKE_DL_LIBS})

# Its threads and callbacks outlive any dlclose(), so the library is never unloaded.
add_library(agent SHARED)
target_link_libraries(agent PRIVATE agent_parts)
target_include_directories(agent INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_options(agent PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:-z,nodelete,-z,now,--gc-sections)
set_target_properties(agent PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

install(TARGETS agent LIBRARY DESTINATION lib COMPONENT runtime)
install(FILES ${PROJECT_SOURCE_DIR}/include/graphagent.h DESTINATION include COMPONENT runtime)
# The installed copy is for users to read: the agent has the rules built in.
install(FILES ${PROJECT_SOURCE_DIR}/schema/naming.rules DESTINATION share/graphagent
        COMPONENT runtime)
