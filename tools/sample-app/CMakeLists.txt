inject_jar(${CMAKE_CURRENT_BINARY_DIR}/shop.jar ${CMAKE_CURRENT_SOURCE_DIR})
add_custom_target(sample-app DEPENDS shop.jar)
