# add_layer(<target> <folder> [<library>...]) builds the C files under <folder> as a static library.
#
# The layer, and whatever links it, can include "<folder>/name.h" and the headers of the libraries
# that it names. No other include compiles: the include path never holds the source root, only a
# link to each of those folders. A subfolder that was added earlier stays a layer of its own.
function(add_layer target folder)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.h)
    get_property(taken DIRECTORY PROPERTY LAYER_SOURCES)
    list(REMOVE_ITEM sources "" ${taken})
    set_property(DIRECTORY APPEND PROPERTY LAYER_SOURCES ${sources})

    set(root ${CMAKE_CURRENT_BINARY_DIR}/layers/${target})
    get_filename_component(parent ${root}/${folder} DIRECTORY)
    file(MAKE_DIRECTORY ${parent})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${root}/${folder} SYMBOLIC)

    add_library(${target} STATIC ${sources})
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
    target_include_directories(${target} PUBLIC ${root})
    target_link_libraries(${target} PUBLIC ${ARGN})
endfunction()
