#include "vexform/client/batch/library_cache.h"

namespace vexform::batch {

std::string LibraryCache::get_relative_name(const formats::SideFiles& model,
                                            const std::filesystem::path& name) const {
  return (model.input_folder() / name).lexically_normal().lexically_relative(from_);
}

const formats::UncopiedTextures* LibraryCache::find(const formats::SideFiles& model,
                                                    const std::filesystem::path& name) {
  const std::scoped_lock lock(mutex_);
  const auto found = copied_.find(get_relative_name(model, name));
  return found != copied_.end() ? &found->second : nullptr;
}

const formats::UncopiedTextures& LibraryCache::copy_once(const formats::SideFiles& model,
                                                         const std::filesystem::path& name,
                                                         const Copy& copy) {
  const std::string library = get_relative_name(model, name);
  const std::scoped_lock lock(mutex_);
  if (const auto found = copied_.find(library); found != copied_.end()) return found->second;
  formats::SideFiles files(model, name, std::ranges::count(library, '/'), get_usage_);
  formats::UncopiedTextures result = copy(files);
  journal_->record_library(library, files);
  files.check_unchanged();
  files.commit();
  return copied_[library] = std::move(result);
}

bool LibraryCache::are_libraries_up_to_date(const std::string& output) {
  return std::ranges::all_of(journal_->get_libraries(output), [&](const std::string& library) {
    const std::scoped_lock lock(mutex_);
    const auto [entry, is_new] = up_to_date_.try_emplace(library);
    if (is_new)
      entry->second =
          journal_->get_status({library, library}, Journal::kLibraryRecipe) == Journal::Status::kUpToDate;
    return entry->second;
  });
}

}  // namespace vexform::batch
