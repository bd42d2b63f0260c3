# A folder at any depth needs a CMakeLists.txt only for what it compiles. Parents are added first.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS */CMakeLists.txt)
list(FILTER parts EXCLUDE REGEX "/package/consumer/CMakeLists.txt$") # a project of its own
foreach(part IN LISTS parts)
    get_filename_component(folder ${part} DIRECTORY)
    add_subdirectory(${folder})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS test_*.py)
foreach(source IN LISTS sources)
    add_python_suite(${source})
endforeach()

# A suite in C that no folder built is still a test of its tier, so that it is seen to be skipped,
# and fails in CI.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS test_*.c)
get_property(added GLOBAL PROPERTY ADDED_SUITES)
list(REMOVE_ITEM sources ${added})
foreach(source IN LISTS sources)
    add_suite(${source} sh -c [[echo "skipped case: not built" && [ "$CI" != true ] && exit 77]])
endforeach()
