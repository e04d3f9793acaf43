# Builds one interface package, named by -DPACKAGE, from the definitions beside this file.
cmake_minimum_required(VERSION 3.20)
project(${PACKAGE} C CXX)

configure_file(package.xml.in ${CMAKE_SOURCE_DIR}/package.xml @ONLY)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)

file(GLOB definitions RELATIVE ${CMAKE_SOURCE_DIR} action/*.action msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions}
  DEPENDENCIES builtin_interfaces geometry_msgs)
ament_package()
