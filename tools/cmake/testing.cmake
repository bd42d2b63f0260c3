# How suites become CTest tests. A suite is a test_*.c or test_*.py at any depth under tests/, and
# its test is named by its path there. A test that exits with 77 is reported as skipped.

find_package(PkgConfig REQUIRED)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET GLOBAL check)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(TESTS_FOLDER ${PROJECT_SOURCE_DIR}/tests)
set(TEST_TIERS core interop wheel release)

add_library(check_main STATIC ${TESTS_FOLDER}/support/check_main.c)
target_include_directories(check_main PUBLIC ${TESTS_FOLDER}/support)
target_link_libraries(check_main PUBLIC PkgConfig::CHECK)

# add_suite(<source> <command>...) labels the test with its tier. That is `core`, unless the source
# has a line `# tier: NAME` or `/* tier: NAME */`.
function(add_suite source)
    file(RELATIVE_PATH name ${TESTS_FOLDER} ${source})
    set(tier core)
    file(STRINGS ${source} marker REGEX "^(#|/\\*) tier:")
    if(marker MATCHES "tier: *([^ ]*)")
        set(tier "${CMAKE_MATCH_1}")
    endif()
    if(NOT tier IN_LIST TEST_TIERS)
        message(FATAL_ERROR "tests/${name} has the tier '${tier}', not one of: ${TEST_TIERS}")
    endif()
    add_test(NAME ${name} COMMAND ${ARGN})
    set_tests_properties(${name} PROPERTIES LABELS ${tier} SKIP_RETURN_CODE 77 TIMEOUT 900)
    set_property(GLOBAL APPEND PROPERTY ADDED_SUITES ${source})
endfunction()

# add_check_suites(<library>...) builds each test_*.c whose nearest CMakeLists.txt is the current
# one. tests/a/b/test_c.c becomes the target a_b_test_c.
function(add_check_suites)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS test_*.c)
    foreach(source IN LISTS sources)
        get_filename_component(owner ${source} DIRECTORY)
        while(NOT EXISTS ${owner}/CMakeLists.txt)
            get_filename_component(owner ${owner} DIRECTORY)
        endwhile()
        if(NOT owner STREQUAL CMAKE_CURRENT_SOURCE_DIR)
            continue()
        endif()

        file(RELATIVE_PATH target ${TESTS_FOLDER} ${source})
        string(REGEX REPLACE "\\.c$" "" target ${target})
        string(REPLACE "/" "_" target ${target})
        add_executable(${target} ${source})
        set_target_properties(${target} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
            EXCLUDE_FROM_ALL $<NOT:$<BOOL:${GRAPHAGENT_UNIT_TESTS}>>)
        target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
        target_link_libraries(${target} PRIVATE check_main ${ARGN})
        add_suite(${source} ${target})
    endforeach()
endfunction()

# A Python suite finds the product under GRAPHAGENT_PREFIX. The programs installed beside its Python
# are on its PATH.
function(add_python_suite source)
    add_suite(${source} Python3::Interpreter ${TESTS_FOLDER}/support/run_suite.py ${source})
    file(RELATIVE_PATH name ${TESTS_FOLDER} ${source})
    get_filename_component(python_folder ${Python3_EXECUTABLE} DIRECTORY)
    set(environment GRAPHAGENT_PREFIX=${PROJECT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=1
        GRAPHAGENT_SANITIZE=${GRAPHAGENT_SANITIZE})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}"
        ENVIRONMENT_MODIFICATION PATH=path_list_append:${python_folder})
endfunction()

# A libcupti for GRAPHAGENT_CUPTI that defines some functions, and has the stand-in's for the rest.
function(add_cupti_wrapper name source)
    add_library(${name} MODULE ${source})
    target_link_libraries(${name} PRIVATE cuda::headers -Wl,--no-as-needed standin_cupti)
    set_target_properties(${name} PROPERTIES
        C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
endfunction()
