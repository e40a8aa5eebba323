#pragma once

#include "vexform/client/formats/files.h"
#include "vexform/client/formats/pass.h"
#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats {

/// An input, and the passes that read it.
class Source {
 public:
  Source(Engine& engine, const std::filesystem::path& path, const FileOptions& options);

  /// Returns `body()`, which makes passes over the file. It is called a second time if the file turns out to
  /// have no-returns. Throws if the file changed meanwhile, and puts its name on the errors about its
  /// content.
  template <class Body>
  std::invoke_result_t<Body> run_operation(const Body& body) const {
    std::invoke_result_t<Body> result;
    run_void_operation([&] { result = body(); });
    return result;
  }

  void run_void_operation(const std::function<void()>& body) const;

  /// Returns the number of points that the latest pass left at 0, 0, 0.
  [[nodiscard]] std::uint64_t get_no_return_count() const {
    return zero_policy_ == ZeroPolicy::kKeep && zero_counter_ ? zero_counter_->count() : 0;
  }

  [[nodiscard]] const InputFile& file() const { return file_; }
  [[nodiscard]] const Document& document() const { return *document_; }
  [[nodiscard]] Pass::Setup setup(const Transform& transform, std::string_view stage) const;

  [[nodiscard]] Measurement measure(const Transform& transform, Centroid centroid, bool positions_only) const;
  [[nodiscard]] Transform resolve(const Chain& chain) const;

  /// The vertices that `transform` takes into `region`. Throws unless the file is a point cloud.
  [[nodiscard]] Selection select(const Transform& transform, const Region& region) const;

 private:
  void check_is_cloud(std::string_view what) const;
  void read(Pass::Setup setup) const;
  void add_file_name_to_errors(const std::function<void()>& body) const;
  void run_detecting_no_returns(const std::function<void()>& body) const;

  Engine& engine_;
  const FileOptions& options_;
  InputFile file_;
  std::unique_ptr<Document> document_;

  mutable ZeroPolicy zero_policy_ = ZeroPolicy::kTransform;
  mutable std::optional<Vec3> other_point_;            // See ZeroCounter.
  mutable std::shared_ptr<ZeroCounter> zero_counter_;  // Of the latest pass.
};

/// Numbers anew the input arrays that some of a layout's attributes lie in, in them and in `chunk`. Returns
/// their strides.
std::vector<std::uint32_t> keep_arrays_of(std::span<Attribute> attributes, const Layout& layout,
                                          Chunk& chunk);

/// The positions of `chunk` and nothing else: its inputs, in the layout that this returns.
Layout positions_alone(const Layout& layout, Chunk& chunk);

}  // namespace vexform::formats
