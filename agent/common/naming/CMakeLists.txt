add_library(agent_naming STATIC cache.c demangle.c naming.c pattern.c rules.c)
embed_file(agent_naming naming_built_in_rules ${PROJECT_SOURCE_DIR}/schema/naming.rules)
target_include_directories(agent_naming PUBLIC ${PROJECT_SOURCE_DIR}/agent
                           PRIVATE ${UTHASH_INCLUDE} ${XXHASH_INCLUDE})
target_link_libraries(agent_naming PRIVATE static::pcre2-8 static::iberty)

# The installed copy is for users to read: the agent has the rules built in.
install(FILES ${PROJECT_SOURCE_DIR}/schema/naming.rules DESTINATION share/graphagent
        COMPONENT runtime)
