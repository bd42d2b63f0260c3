add_cupti_wrapper(steady_cupti steady_cupti.c)

# With no run path, it gets the real libcupti.so.13 from LD_LIBRARY_PATH.
add_cupti_wrapper(sample_tap sample_tap.c)
target_link_libraries(sample_tap PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(sample_tap PROPERTIES SKIP_BUILD_RPATH ON)

# cupti_profiler_host.h includes C++'s <string>, and uses nothing of it.
file(CONFIGURE OUTPUT include/string CONTENT "")
add_library(pm_api_layout OBJECT pm_api_layout.c)
target_include_directories(pm_api_layout PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(pm_api_layout PRIVATE cuda::headers)

foreach(target steady_cupti sample_tap pm_api_layout)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/agent/source/cupti/sampling)
endforeach()

add_executable(share_samples share_samples.c)
target_link_libraries(share_samples PRIVATE agent_builder_counters)
set_target_properties(share_samples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
