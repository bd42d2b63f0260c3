add_executable(robust_steps steps.c step.c)
add_executable(robust_habits habits.c step.c)
foreach(program robust_steps robust_habits)
    target_link_libraries(${program} PRIVATE agent cuda::headers Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
endforeach()
# Its SQLite is exported, so that it would take the place of the agent's if it could.
target_link_libraries(robust_habits PRIVATE static::sqlite3)
set_target_properties(robust_habits PROPERTIES ENABLE_EXPORTS ON)

# It runs before a sanitizer has started, so it must not be instrumented.
add_library(robust_faults MODULE faults.c)
target_compile_options(robust_faults PRIVATE -fno-sanitize=all -fno-builtin)
target_link_options(robust_faults PRIVATE -fno-sanitize=all)
target_link_libraries(robust_faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(robust_faults PROPERTIES
    C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})

add_cupti_wrapper(robust_new_cupti new_cupti.c)
add_cupti_wrapper(robust_hung_cupti hung_cupti.c)

# The two ways in which a program's calls to libc are bound.
foreach(binding lazy now)
    add_executable(robust_endings_${binding} endings.c)
    target_link_libraries(robust_endings_${binding} PRIVATE cuda::headers Threads::Threads
                          ${CMAKE_DL_LIBS})
    target_link_options(robust_endings_${binding} PRIVATE LINKER:-z,relro,-z,${binding})
    set_target_properties(robust_endings_${binding} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
endforeach()
target_compile_options(robust_endings_now PRIVATE -fno-plt)
