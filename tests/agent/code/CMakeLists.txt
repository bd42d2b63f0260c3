# The suites in C read what nvcc builds here, and compare line tables with CUPTI's reading.
find_library(CUPTI_LIBRARY cupti NO_CACHE HINTS ${cuda_roots}
             PATH_SUFFIXES lib64 lib extras/CUPTI/lib64 targets/x86_64-linux/lib)
set(images ${CMAKE_CURRENT_BINARY_DIR}/images)
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/kernels)

add_library(code_fixture OBJECT fixture.c)
add_dependencies(code_fixture agent_dwarf)
target_link_libraries(code_fixture PUBLIC agent_code check_main cuda::headers ${CMAKE_DL_LIBS})
target_compile_definitions(code_fixture PUBLIC IMAGES="${images}" KERNELS="${kernels}"
    CUPTI_LIBRARY="${CUPTI_LIBRARY}" DWARF_PLUGIN="$<TARGET_FILE:agent_dwarf>")
target_compile_options(code_fixture PUBLIC -g)
target_link_options(code_fixture PUBLIC
    LINKER:--wrap=malloc,--wrap=reallocarray,--wrap=strdup)

if(NOT NVCC OR NOT CUPTI_LIBRARY)
    message(STATUS "No nvcc or no libcupti: the tests of cubins and fatbins are only compiled")
    file(GLOB suites CONFIGURE_DEPENDS test_*.c)
    add_library(code_suites OBJECT ${suites})
    target_link_libraries(code_suites PRIVATE code_fixture agent_builder)
    return()
endif()

file(MAKE_DIRECTORY ${images})

function(add_image name source)
    add_custom_command(OUTPUT ${images}/${name} DEPENDS ${source} ${kernels}/inlined.cuh VERBATIM
        COMMAND ${NVCC} ${ARGN} -o ${images}/${name} ${source})
    set(image_files ${image_files} ${images}/${name} PARENT_SCOPE)
endfunction()

set(module ${kernels}/module.cu)
foreach(arch 80 90)
    set(cubin -cubin -arch=sm_${arch})
    add_image(lines_${arch}.cubin ${module} ${cubin} -lineinfo)
    add_image(debug_${arch}.cubin ${module} ${cubin} -G)
    add_image(rdc_${arch}.cubin ${module} ${cubin} -lineinfo -rdc=true)
    add_image(unit_${arch}.cubin ${kernels}/second_unit.cu ${cubin} -lineinfo -rdc=true)
    add_image(linked_${arch}.cubin "${images}/rdc_${arch}.cubin;${images}/unit_${arch}.cubin"
              ${cubin} -dlink)
    add_image(changed_${arch}.cubin ${module} ${cubin} -DNEIGHBOUR -DFACTOR=1.2345678901235)
endforeach()
add_image(library_90.cubin ${kernels}/library.cu -cubin -arch=sm_90 -lineinfo -std=c++17)
set(targets -gencode=arch=compute_80,code=compute_80 -gencode=arch=compute_90,code=sm_90
    -gencode=arch=compute_90,code=compute_90)
add_image(plain.fatbin ${module} -fatbin ${targets} -no-compress)
add_image(zstd.fatbin ${module} -fatbin ${targets} -compress-mode=size)
add_image(lz4.fatbin ${module} -fatbin ${targets} -compress-mode=speed)
add_custom_target(code_images DEPENDS ${image_files})

add_dependencies(code_fixture code_images)
add_check_suites(code_fixture)
target_link_libraries(agent_code_test_kernel_identity PRIVATE agent_builder)
