set(call_table ${CMAKE_CURRENT_BINARY_DIR}/call_table.c)
add_custom_command(OUTPUT ${call_table} VERBATIM
    DEPENDS format/make_calls.py ${CUPTI_INCLUDE}/generated_cuda_meta.h
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/format/make_calls.py
            ${CUPTI_INCLUDE} ${call_table})

file(GLOB sources CONFIGURE_DEPENDS format/*.c)
add_library(replay_format STATIC ${sources} ${call_table})
target_include_directories(replay_format PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(replay_format SYSTEM PUBLIC ${UTHASH_INCLUDE})
target_link_libraries(replay_format PUBLIC cuda::headers static::zstd ${CMAKE_DL_LIBS})
target_link_options(replay_format INTERFACE LINKER:--exclude-libs,ALL)

file(GLOB sources CONFIGURE_DEPENDS tap/*.c)
add_library(tap MODULE ${sources})
target_compile_definitions(tap PRIVATE NVTX_NO_IMPL SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_include_directories(tap PRIVATE ${PROJECT_SOURCE_DIR}/agent)
target_link_libraries(tap PRIVATE replay_format)
target_link_options(tap PRIVATE LINKER:-z,nodelete)
set_target_properties(tap PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
install(TARGETS tap DESTINATION libexec/graphagent COMPONENT tests)

# The stand-ins have the real libraries' names, so they lie in a folder that only the player uses.
function(add_standin target name version)
    add_library(${target} SHARED ${ARGN})
    target_link_libraries(${target} PRIVATE replay_format)
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${name} SUFFIX .so.${version} C_VISIBILITY_PRESET default
        LIBRARY_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS}/standin
        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
    install(TARGETS ${target} DESTINATION libexec/graphagent/standin COMPONENT tests)
endfunction()

add_standin(standin_cuda cuda 1 standin/cuda.c)
add_standin(standin_cupti cupti 13 standin/cupti_activity.c standin/cupti_callbacks.c)
target_link_libraries(standin_cupti PUBLIC standin_cuda)
# The older kind of run path comes before LD_LIBRARY_PATH, where the real libraries may be.
target_link_options(standin_cupti PUBLIC LINKER:--disable-new-dtags)

file(GLOB sources CONFIGURE_DEPENDS player/*.c)
add_executable(play ${sources})
target_include_directories(play SYSTEM PRIVATE ${XXHASH_INCLUDE})
target_link_libraries(play PRIVATE replay_format standin_cupti)
set_target_properties(play PROPERTIES
    ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/standin)
install(TARGETS play DESTINATION libexec/graphagent COMPONENT tests)

# A made-up program, for testing the tap and the player where there is no GPU.
add_executable(synthetic_program synthetic_program.c)
target_link_libraries(synthetic_program PRIVATE replay_format standin_cupti)
set_target_properties(synthetic_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})

# An injection library that turns records on for every other launch, and counts them.
add_library(alternate_client MODULE alternate_client.c)
target_link_libraries(alternate_client PRIVATE replay_format standin_cupti)
set_target_properties(alternate_client PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})

add_check_suites(replay_format standin_cupti)
