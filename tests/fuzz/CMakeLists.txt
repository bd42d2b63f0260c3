# Each fuzz_<name>.c is a libFuzzer target whose first line names the targets that it links:
#     /* link: a b */
# The files under corpus/<name>/ are its seeds. Without GRAPHAGENT_FUZZ it is only compiled.
#
# As a test it tries the same inputs every time: 5,000, or as many as a line /* runs: N */ says.
# With GRAPHAGENT_FUZZ_SECONDS it searches instead, from a random seed, and keeps the inputs that
# reached new code in the build tree for the next search.

add_custom_target(fuzzers)

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS sources)
    get_filename_component(fuzzer ${source} NAME_WE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} first_line LIMIT_COUNT 1)
    if(NOT first_line MATCHES "^/\\* link:(.*)\\*/$")
        message(FATAL_ERROR "${source} must start with the line /* link: TARGET... */")
    endif()
    separate_arguments(libraries UNIX_COMMAND "${CMAKE_MATCH_1}")
    string(REGEX REPLACE "^fuzz_" "" name ${fuzzer})
    file(GLOB seeds CONFIGURE_DEPENDS corpus/${name}/*)
    if(NOT seeds)
        message(FATAL_ERROR "${source} needs a seed in corpus/${name}")
    endif()

    if(GRAPHAGENT_FUZZ)
        add_executable(${fuzzer} ${source})
        set_target_properties(${fuzzer} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers ${fuzzer})

        set(runs 5000)
        file(STRINGS ${source} runs_line REGEX "^/\\* runs:")
        if(runs_line MATCHES "[0-9]+")
            set(runs ${CMAKE_MATCH_0})
        endif()
        set(options -seed=1 -runs=${runs})
        if(GRAPHAGENT_FUZZ_SECONDS)
            set(kept ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
            file(MAKE_DIRECTORY ${kept})
            set(options -max_total_time=${GRAPHAGENT_FUZZ_SECONDS} ${kept})
        endif()
        list(JOIN seeds "," seeds)
        # The product's messages are dropped. Those of libFuzzer and the sanitizers are still shown.
        add_test(NAME fuzz/${fuzzer}.c
            COMMAND ${fuzzer} -seed_inputs=${seeds} -timeout=60 -close_fd_mask=2 ${options})
        set_tests_properties(fuzz/${fuzzer}.c PROPERTIES LABELS fuzz)
    else()
        add_library(${fuzzer} OBJECT ${source})
    endif()
    target_link_libraries(${fuzzer} PRIVATE ${libraries})
    target_compile_options(${fuzzer} PRIVATE -Wno-missing-field-initializers)
    target_compile_definitions(${fuzzer} PRIVATE
        FIXTURE="${PROJECT_SOURCE_DIR}/tests/fixtures/format-1.sqlite")
endforeach()
