# Readers of the formats that kernels come in. They need no CUDA, print nothing and never abort.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(agent_code STATIC ${sources} ../base/whole_file.c)
target_include_directories(agent_code PUBLIC ${PROJECT_SOURCE_DIR}/agent)
target_include_directories(agent_code PRIVATE ${UTHASH_INCLUDE} ${XXHASH_INCLUDE})
target_link_libraries(agent_code PRIVATE static::zstd static::lz4)
