# CUDA test programs need an nvcc, and are slow to build: without GRAPHAGENT_CUDA_PROGRAMS each is
# built only as the target cuda_<file name>. They link the CUDA and C++ runtimes statically and the
# driver not at all, so they need only a driver on the host that runs them.

find_program(NVCC nvcc PATHS ${cuda_roots} PATH_SUFFIXES bin NO_DEFAULT_PATH NO_CACHE)

# conda-forge's nvcc comes with a host compiler that it is known to accept.
get_filename_component(nvcc_folder ${NVCC} DIRECTORY)
file(GLOB conda_compiler ${nvcc_folder}/${CMAKE_SYSTEM_PROCESSOR}-conda-linux-gnu-g++)
if(conda_compiler)
    list(APPEND NVCC -ccbin=${conda_compiler})
endif()

set(GRAPHAGENT_CUDA_ARCH "-gencode=arch=compute_90,code=[sm_90,compute_90];-gencode=arch=compute_80,code=sm_80"
    CACHE STRING "nvcc's options for the GPUs that the test programs run on")
set(GRAPHAGENT_PROGRAMS ${PROJECT_BINARY_DIR}/libexec/graphagent)

# add_cuda_program(<file name> <source> [<nvcc option>...]) builds libexec/graphagent/<file name>.
# It is stripped unless the options hold -g. Sanitized builds leave these programs out, as nvcc's
# output cannot load a sanitized agent.
function(add_cuda_program name source)
    if(NOT NVCC OR GRAPHAGENT_SANITIZE)
        return()
    endif()
    get_filename_component(source ${source} ABSOLUTE)
    set(output ${GRAPHAGENT_PROGRAMS}/${name})
    set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
    set(link -Xcompiler=-static-libstdc++,-static-libgcc -Xlinker=--gc-sections,--exclude-libs=ALL)
    if(NOT "-g" IN_LIST ARGN)
        list(APPEND link -Xlinker=-s)
    endif()
    file(MAKE_DIRECTORY ${GRAPHAGENT_PROGRAMS})
    add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${depfile} VERBATIM
        COMMAND ${NVCC} -std=c++17 -O1 ${GRAPHAGENT_CUDA_ARCH} ${link} -MD -MF ${depfile}
                -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/tests/gpu/programs
                -o ${output} ${source} ${ARGN} -ldl -lpthread)
    if(GRAPHAGENT_CUDA_PROGRAMS)
        add_custom_target(cuda_${name} ALL DEPENDS ${output})
        install(PROGRAMS ${output} DESTINATION libexec/graphagent COMPONENT tests)
    else()
        add_custom_target(cuda_${name} DEPENDS ${output})
    endif()
endfunction()
