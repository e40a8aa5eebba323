set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# generate(RESULT ROOT STEM) compiles ROOT/STEM.proto, and appends its sources to RESULT.
function(generate result root stem)
  set(outputs ${generated}/${stem}.pb.cc ${generated}/${stem}.pb.h)
  set(grpc)
  if(stem MATCHES "(_service|health)$")
    list(APPEND outputs ${generated}/${stem}.grpc.pb.cc ${generated}/${stem}.grpc.pb.h)
    set(grpc --grpc_out=${generated} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN})
  endif()
  add_custom_command(OUTPUT ${outputs} DEPENDS ${root}/${stem}.proto
    COMMAND ${PROTOC} -I ${root} --cpp_out=${generated} ${grpc} ${root}/${stem}.proto)
  set(${result} ${${result}} ${outputs} PARENT_SCOPE)
endfunction()

foreach(stem chain layout sharing transform_service buffer_service)
  generate(messages ${CMAKE_CURRENT_SOURCE_DIR} vexform/v1/${stem})
endforeach()
generate(messages ${GRPC_PROTOS} grpc/health/v1/health)
set_source_files_properties(${messages} PROPERTIES COMPILE_OPTIONS -w)

vexform_library(proto ${messages}
  address.cpp buffer_messages.cpp chain_messages.cpp envelope.cpp haste.cpp layout_messages.cpp
  result_messages.cpp status.cpp tls.cpp unix_socket.cpp)
target_include_directories(vexform_proto SYSTEM PUBLIC ${generated})
target_link_libraries(vexform_proto PUBLIC vexform::core grpc PRIVATE OpenSSL::Crypto)
