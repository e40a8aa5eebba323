vexform_library(batch batch.cpp digest.cpp journal.cpp library_cache.cpp listing.cpp manifest.cpp plan.cpp poses.cpp recipe.cpp share.cpp
  spreading.cpp summary.cpp undo.cpp)
target_link_libraries(vexform_batch PUBLIC vexform::formats nlohmann_json::nlohmann_json PRIVATE OpenSSL::Crypto PkgConfig::XxHash)
