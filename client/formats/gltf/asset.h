#pragma once

#include "vexform/client/formats/gltf/json_text.h"
#include "vexform/client/formats/pass.h"

namespace vexform::formats::gltf {

/// Whether an extension is known to hold no geometry besides the standard attributes.
bool is_extension_without_geometry(std::string_view name);

/// A glTF or GLB file: its JSON, and the bytes of its buffers.
class Asset {
 public:
  /// Throws unless every buffer is all there, and within the file's folder.
  explicit Asset(const InputFile& file);

  [[nodiscard]] bool is_glb() const { return glb_; }
  [[nodiscard]] const Json& json() const { return json_; }

  /// The number in `index`, which must be that of an item in the top-level list of that name.
  [[nodiscard]] std::size_t index_in(std::string_view name, const Json& index) const;
  [[nodiscard]] const Json& item(std::string_view name, const Json& index) const {
    return list(json_, name)[index_in(name, index)];
  }

  /// Throws unless that buffer has those bytes.
  void check_holds(std::size_t buffer, std::uint64_t offset, std::uint64_t size) const;
  void read(std::size_t buffer, std::uint64_t offset, std::span<std::byte> to) const;

  /// Some buffers' new contents, by their numbers.
  using Contents = std::map<std::size_t, std::vector<std::span<const std::byte>>>;

  /// Writes the asset with this JSON and those buffers, and brings its other side files along.
  void write(Pass& pass, Json json, const Contents& changed = {}) const;

  /// The first extension that it requires and that may hold geometry in a form that is not known. Or nothing.
  [[nodiscard]] std::string unknown_extension() const;

  /// The files that it refers to, from its folder.
  [[nodiscard]] std::vector<std::filesystem::path> named_files() const;

  /// Says which side files the geometry comes from.
  void declare_buffers(SideFiles& files) const;

 private:
  struct Store {
    enum Kind : std::uint8_t { kNowhere, kChunk, kFile, kInline };

    Kind kind = kNowhere;
    std::uint64_t size = 0;
    std::filesystem::path name;  // Of a file.
    std::string bytes;           // That the JSON holds.
  };

  void read_chunks();
  [[nodiscard]] Store find_store(const Json& buffer, bool first) const;
  void place_buffers(Pass& pass, Json& json, const Contents& changed) const;
  void bring_others(Pass& pass) const;
  void write_glb(Pass& pass, std::string text, const Contents& changed) const;

  const InputFile& file_;
  bool glb_;
  std::string text_;
  Range chunk_;  // The bytes of a GLB's binary chunk. Without one, it is empty, after the JSON.
  std::uint64_t json_end_ = 0;  // In a GLB.
  std::uint64_t glb_size_ = 0;
  Json json_;
  std::vector<Store> stores_;
};

}  // namespace vexform::formats::gltf
