cmake_minimum_required(VERSION 3.16)
project(vline-examples C CXX)

find_package(vline 0.1 REQUIRED)
find_package(Threads REQUIRED)
find_package(Vulkan)

set(VLINE_TARGET vline::vline CACHE STRING "vline::vline, or vline::static")

add_executable(loop loop.c)
target_link_libraries(loop PRIVATE ${VLINE_TARGET})

add_executable(adaptive adaptive.cpp)
target_link_libraries(adaptive PRIVATE ${VLINE_TARGET} Threads::Threads)

if(Vulkan_FOUND)
  add_executable(vulkan vulkan.c renderer.c)
  target_link_libraries(vulkan PRIVATE ${VLINE_TARGET} Vulkan::Vulkan)
endif()
