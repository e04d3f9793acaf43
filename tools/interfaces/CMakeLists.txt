# Builds one interface package, named by -DPACKAGE, from the definitions beside this file.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE} C CXX)

configure_file(package.xml.in ${CMAKE_SOURCE_DIR}/package.xml @ONLY)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)

set(dependencies builtin_interfaces geometry_msgs std_msgs)
if(PACKAGE STREQUAL robot_localization)
  list(APPEND dependencies geographic_msgs) # which must be built first
endif()
foreach(dependency IN LISTS dependencies)
  find_package(${dependency} REQUIRED)
endforeach()

file(GLOB definitions RELATIVE ${CMAKE_SOURCE_DIR} action/*.action msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES ${dependencies})
ament_package()
