#pragma once

#include "vexform/client/batch/journal.h"
#include "vexform/client/formats/shared_libraries.h"

namespace vexform::batch {

/// Gives each shared material library a report line of its own, which lists its textures.
class LibraryCache final : public formats::SharedLibraries {
 public:
  LibraryCache(Journal* journal, std::filesystem::path from, formats::FileUsageCallback get_usage)
      : journal_(journal), from_(std::move(from)), get_usage_(std::move(get_usage)) {}

  const formats::UncopiedTextures* find(const formats::SideFiles& model,
                                        const std::filesystem::path& name) override;
  const formats::UncopiedTextures& copy_once(const formats::SideFiles& model,
                                             const std::filesystem::path& name, const Copy& copy) override;

  /// Whether every library that the report lists for `output` is as an earlier run left it.
  bool are_libraries_up_to_date(const std::string& output);

 private:
  [[nodiscard]] std::string get_relative_name(const formats::SideFiles& model,
                                              const std::filesystem::path& name) const;

  Journal* journal_;
  std::filesystem::path from_;
  formats::FileUsageCallback get_usage_;
  std::mutex mutex_;
  std::map<std::string, formats::UncopiedTextures> copied_;
  std::map<std::string, bool> up_to_date_;
};

}  // namespace vexform::batch
