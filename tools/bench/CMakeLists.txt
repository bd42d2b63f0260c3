# Installed, the benchmark is bin/graphagent-bench, with its parts in libexec/graphagent.

add_library(bench_floor MODULE floor.c)
target_link_libraries(bench_floor PRIVATE cuda::headers Threads::Threads ${CMAKE_DL_LIBS})
add_library(bench_stack_sampler MODULE stack_sampler.c)
target_link_libraries(bench_stack_sampler PRIVATE rt)
target_compile_options(bench_stack_sampler PRIVATE -fno-sanitize=all) # any program may preload it
target_link_options(bench_stack_sampler PRIVATE -fno-sanitize=all)
set_target_properties(bench_floor bench_stack_sampler
                      PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${GRAPHAGENT_PROGRAMS})
install(TARGETS bench_floor bench_stack_sampler LIBRARY DESTINATION libexec/graphagent
        COMPONENT tests)

add_cuda_program(libbench_workloads.so worker/workloads.cu -shared -Xcompiler=-fPIC
                 -Xlinker=--exclude-libs=ALL,-Bsymbolic)

install(PROGRAMS run DESTINATION bin RENAME graphagent-bench COMPONENT tests)
install(DIRECTORY benchmark worker DESTINATION libexec/graphagent/bench COMPONENT tests
        FILES_MATCHING PATTERN "*.py" PATTERN __pycache__ EXCLUDE)
# The builder of synthetic traces finds the schema as it does in a checkout.
install(FILES ${PROJECT_SOURCE_DIR}/tests/support/synthetic.py
              ${PROJECT_SOURCE_DIR}/tests/support/browser.py
        DESTINATION libexec/graphagent/bench/tests/support COMPONENT tests)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/schema DESTINATION libexec/graphagent/bench COMPONENT tests
        FILES_MATCHING PATTERN "*.sql")
