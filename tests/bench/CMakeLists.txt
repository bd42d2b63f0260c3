add_library(sleeping_driver MODULE sleeping_driver.c)
target_compile_options(sleeping_driver PRIVATE -fno-sanitize=all) # Python loads it
target_link_options(sleeping_driver PRIVATE -fno-sanitize=all)
set_target_properties(sleeping_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
    C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS}/sleeping)
