# The tests build the consumer against installed trees. Here it is only compiled, for the linters.
add_library(package_consumer OBJECT consumer/consumer.c)
target_include_directories(package_consumer PRIVATE ${PROJECT_SOURCE_DIR}/include)
