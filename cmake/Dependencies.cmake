# Libraries of the product. Tests and benchmarks find their own.

find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(glm REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PNG REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(meshoptimizer REQUIRED)
# Static, since loading it would add to the time of every command.
find_library(DRACO NAMES libdraco.a draco REQUIRED)
find_library(LZF lzf REQUIRED)
# Optional, and shared for the sake of its licence. `./run` puts conda-forge's in build/laszip.
find_library(LASZIP laszip HINTS ${PROJECT_SOURCE_DIR}/build/laszip/lib)
find_path(LASZIP_INCLUDE laszip/laszip_api.h HINTS ${PROJECT_SOURCE_DIR}/build/laszip/include)
find_path(STB_INCLUDE stb_easy_font.h PATH_SUFFIXES stb REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(Grpc REQUIRED IMPORTED_TARGET grpc++ protobuf)
pkg_check_modules(XxHash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(Prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-pull)

# Loading gRPC's fifty shared libraries takes 10 ms, which is most of a run on a small file, and calling
# between them adds a tenth to a small call. So a program with the property STATIC_GRPC links them
# statically; OpenSSL and the like stay shared.
set(names ${Grpc_STATIC_LIBRARIES})
list(REMOVE_DUPLICATES names)
foreach(name IN LISTS names)
  if(name MATCHES "^(absl|grpc|gpr|upb|utf8|protobuf|address_sorting|re2)")
    find_library(ARCHIVE_${name} NAMES lib${name}.a ${name} HINTS ${Grpc_STATIC_LIBRARY_DIRS} REQUIRED)
    set(name ${ARCHIVE_${name}})
  endif()
  list(APPEND archives ${name})
endforeach()
add_library(static_grpc INTERFACE)
target_link_libraries(static_grpc INTERFACE -Wl,--start-group ${archives} -Wl,--end-group)
add_library(grpc INTERFACE)
target_compile_options(grpc INTERFACE -Wno-cpp)  # Debian's Abseil includes <ciso646>.
target_link_libraries(grpc INTERFACE "$<IF:$<BOOL:$<TARGET_PROPERTY:STATIC_GRPC>>,static_grpc,PkgConfig::Grpc>")

find_library(GRPC_REFLECTION NAMES libgrpc++_reflection.a grpc++_reflection REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
find_path(GRPC_PROTOS grpc/health/v1/health.proto PATHS /usr/share/grpc-proto REQUIRED)
