# These link agent_trace alone, as a program that imports another tool's trace would.
add_check_suites(agent_trace Threads::Threads)

# For test_no_global_state.py: whatever of the project's own code agent_trace links.
function(append_archives target)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
        list(APPEND archives $<TARGET_FILE:${target}>)
    endif()
    get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
    list(FILTER libraries INCLUDE REGEX "^agent_")
    foreach(library IN LISTS libraries)
        append_archives(${library})
    endforeach()
    set(archives ${archives} PARENT_SCOPE)
endfunction()

append_archives(agent_trace)
list(REMOVE_DUPLICATES archives)
list(JOIN archives "\n" archives)
file(GENERATE OUTPUT archives.txt CONTENT "${archives}\n")
