#include "vexform/client/formats/gltf/asset.h"

#include "vexform/client/formats/gltf/uri.h"
#include "vexform/core/string_utils.h"

namespace vexform::formats::gltf {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxJsonBytes = std::uint64_t{2} << 30;
constexpr std::uint32_t kMagic = 0x46546C67;
constexpr std::uint32_t kJsonChunk = 0x4E4F534A;
constexpr std::uint32_t kBinaryChunk = 0x004E4942;

template <std::size_t kCount>
std::array<std::uint32_t, kCount> words_at(const InputFile& file, std::uint64_t offset, std::uint64_t end) {
  std::array<std::uint32_t, kCount> words{};
  if (offset + sizeof(words) > end)
    throw_error(Cause::kBadData, "it is truncated: it ends at byte {}, inside a header", end);
  file.read(offset, std::as_writable_bytes(std::span(words)));
  return words;
}

std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::uint64_t size_of_all(std::span<const std::span<const std::byte>> parts) {
  std::uint64_t size = 0;
  for (const auto part : parts) size += part.size();
  return size;
}

void find_uris(const Json& json, std::vector<std::string>& uris) {
  for (auto item = json.begin(); json.is_structured() && item != json.end(); ++item) {
    if (json.is_object() && item->is_string() && (item.key() == "uri" || item.key() == "schemaUri"))
      uris.push_back(*item);
    find_uris(*item, uris);
  }
}

fs::path folder_of(const InputFile& file) { return fs::canonical(fs::absolute(file.path()).parent_path()); }

}  // namespace

Asset::Asset(const InputFile& file) : file_(file), glb_(file.head(4) == "glTF") {
  if (!glb_ && file.size() > kMaxJsonBytes)
    throw_error(Cause::kBadData, "its JSON is over {} bytes long", kMaxJsonBytes);
  glb_ ? read_chunks() : void(text_ = file.head(file.size()));
  json_ = parse_json(text_);
  const Json& version = member(member(json_, "asset"), "version");
  if (!version.is_string() || !version.get<std::string>().starts_with('2'))
    throw_error(Cause::kBadData, "its asset.version is {}, and only glTF 2 is supported",
                quote(version.dump()));
  for (const Json& buffer : list(json_, "buffers"))
    stores_.push_back(with_error_context(fmt::format("buffer {}", stores_.size()),
                                         [&] { return find_store(buffer, stores_.empty()); }));
}

std::vector<fs::path> Asset::named_files() const {
  std::vector<std::string> uris;
  find_uris(json_, uris);
  std::vector<fs::path> names;
  for (const std::string& uri : uris) {
    if (const auto name = path_in(uri)) names.push_back(*name);
  }
  return names;
}

void Asset::read_chunks() {
  const auto [magic, version, size, json_size, type] = words_at<5>(file_, 0, file_.size());
  if (version != 2 || type != kJsonChunk)
    throw_error(Cause::kBadData, "it is GLB version {}; expected version 2, with its JSON first", version);
  glb_size_ = size;
  json_end_ = 20ULL + json_size;
  if (size > file_.size() || json_end_ > size)
    throw_error(Cause::kBadData, "it is truncated: it has {} bytes, and its header declares {}",
                std::min(file_.size(), glb_size_), std::max(glb_size_, json_end_));
  text_.resize(json_size);
  file_.read(20, std::as_writable_bytes(std::span(text_)));
  chunk_ = {json_end_, 0};
  if (json_end_ == size) return;
  const auto [chunk_size, chunk_type] = words_at<2>(file_, json_end_, size);
  if (chunk_type == kBinaryChunk) chunk_ = {json_end_ + 8, chunk_size};
  if (chunk_.end() > size)
    throw_error(Cause::kBadData, "it is truncated: its binary chunk would end at byte {} of {}", chunk_.end(),
                size);
}

Asset::Store Asset::find_store(const Json& buffer, bool first) const {
  Store store{.size = whole_member(buffer, "byteLength")};
  std::uint64_t present = store.size;
  if (!buffer.contains("uri")) {
    // One that stands in for compressed data has no bytes.
    if (!first || chunk_.first == json_end_) return store;
    store.kind = Store::kChunk;
    present = chunk_.count;
  } else if (const auto& uri = buffer.at("uri").get_ref<const std::string&>(); auto bytes = data_in(uri)) {
    store.kind = Store::kInline;
    store.bytes = std::move(*bytes);
    present = store.bytes.size();
  } else {
    const fs::path folder = folder_of(file_);
    const std::optional<fs::path> name = path_in(uri);
    std::error_code error;
    if (!name || !lies_within(*name, ".") ||
        !lies_within(fs::weakly_canonical(folder / *name, error), folder))
      throw_error(Cause::kBadData, "{} is not within the model's folder, and nothing else is read",
                  quote(uri));
    if (is_hidden(*name) || is_hidden(fs::weakly_canonical(folder / *name, error).lexically_relative(folder)))
      throw_error(Cause::kBadData, "{} is a hidden file, which is never read or copied; rename it",
                  quote(uri));
    const Stamp stamp = stamp_of(folder / *name);
    if (!stamp) throw_error(Cause::kBadData, "the file {} is not there", quote(uri));
    store.kind = Store::kFile;
    store.name = *name;
    present = stamp.size;
  }
  if (present < store.size)
    throw_error(Cause::kBadData, "it is truncated: it has {} of the {} bytes that it declares", present,
                store.size);
  return store;
}

std::size_t Asset::index_in(std::string_view name, const Json& index) const {
  const std::uint64_t number = whole(index, fmt::format("an index into {}", name));
  if (number >= list(json_, name).size())
    throw_error(Cause::kBadData, "it refers to item {} of {} {}", number, list(json_, name).size(), name);
  return number;
}

void Asset::check_holds(std::size_t buffer, std::uint64_t offset, std::uint64_t size) const {
  const Store& store = stores_[buffer];
  if (store.kind == Store::kNowhere) throw_error(Cause::kBadData, "buffer {} has no data", buffer);
  if (offset + size > store.size)
    throw_error(Cause::kBadData, "it would end at byte {} of buffer {}, which has {}", offset + size, buffer,
                store.size);
}

void Asset::read(std::size_t buffer, std::uint64_t offset, std::span<std::byte> to) const {
  check_holds(buffer, offset, to.size());
  const Store& store = stores_[buffer];
  if (store.kind == Store::kChunk) file_.read(chunk_.first + offset, to);
  if (store.kind == Store::kFile) InputFile(folder_of(file_) / store.name).read(offset, to);
  if (store.kind == Store::kInline)
    std::ranges::copy(std::as_bytes(std::span(store.bytes)).subspan(offset, to.size()), to.begin());
}

bool is_extension_without_geometry(std::string_view name) {
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"KHR_materials_", "EXT_materials_", "ADOBE_materials_", "KHR_texture_", "EXT_texture_",
       "MSFT_texture_", "MSFT_packing_", "KHR_lights_", "EXT_lights_", "KHR_node_", "KHR_xmp",
       "KHR_mesh_quantization", "EXT_mesh_features"});
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::string Asset::unknown_extension() const {
  constexpr auto kDecoded = std::to_array<std::string_view>(
      {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "EXT_mesh_gpu_instancing"});
  for (const Json& extension : list(json_, "extensionsRequired")) {
    auto name = extension.get<std::string>();
    if (!is_extension_without_geometry(name) && !std::ranges::contains(kDecoded, name))
      return replace_control_characters(name);
  }
  return {};
}

void Asset::declare_buffers(SideFiles& files) const {
  for (const Store& store : stores_) {
    if (store.kind == Store::kFile) files.depend_on(store.name);
  }
}

void Asset::write(Pass& pass, Json json, const Contents& changed) const {
  place_buffers(pass, json, changed);
  bring_others(pass);
  std::string text = respell_json(text_, json_, json);
  glb_ ? write_glb(pass, std::move(text), changed) : pass.write(text);
}

// A file that changes gets a name of the output's own, since other models may share the old one.
void Asset::place_buffers(Pass& pass, Json& json, const Contents& changed) const {
  SideFiles& files = *pass.setup().side_files;
  for (std::size_t number = 0; number < stores_.size(); ++number) {
    const Store& store = stores_[number];
    const auto parts = changed.find(number);
    if (parts == changed.end()) {
      if (store.kind == Store::kFile) files.bring(store.name);
      continue;
    }
    Json& buffer = json["buffers"][number];
    buffer["byteLength"] = size_of_all(parts->second);
    if (store.kind == Store::kChunk) continue;
    std::string bytes;
    for (const auto part : parts->second) bytes += text_of(part);
    if (store.kind == Store::kInline) {
      buffer["uri"] = data_uri(bytes);
      continue;
    }
    std::string name = files.output().stem().string() + ".bin";
    for (int count = 2; !files.is_free(name) || std::ranges::count(stores_, fs::path(name), &Store::name) >
                                                    (files.moves() && store.name == name ? 1 : 0);
         ++count)
      name = fmt::format("{}.{}.bin", files.output().stem().string(), count);
    buffer["uri"] = percent_encoded(name);
    files.make(name, std::as_bytes(std::span(bytes)), store.name);
  }
}

void Asset::bring_others(Pass& pass) const {
  SideFiles& files = *pass.setup().side_files;
  std::vector<std::string> left;
  std::vector<std::string> uris;
  for (const char* part : {"images", "extensions"}) find_uris(member(json_, part), uris);
  for (const std::string& uri : uris) {
    const std::optional<fs::path> name = uri.starts_with("data:") ? std::nullopt : path_in(uri);
    if (!name || !files.moves()) continue;
    if (lies_within(*name, ".")) files.depend_on(*name);
    files.can_bring(*name) ? files.bring(*name) : left.push_back(uri);
  }
  if (!left.empty())
    pass.note(fmt::format(
        "{} of its side files, such as {}, were not copied: they are missing, hidden, or outside its folder",
        left.size(), quote(left[0])));
}

void Asset::write_glb(Pass& pass, std::string text, const Contents& changed) const {
  text.resize(text.rfind('}') + 1);
  text.resize((text.size() + 3) / 4 * 4, ' ');
  const bool new_chunk = changed.contains(0) && stores_[0].kind == Store::kChunk;
  const std::uint64_t chunk_size = new_chunk ? size_of_all(changed.at(0)) : 0;
  const std::uint64_t padded = (chunk_size + 3) / 4 * 4;
  const std::uint64_t rest = new_chunk ? chunk_.end() : json_end_;
  const std::uint64_t size = 20 + text.size() + (new_chunk ? 8 + padded : 0) + (glb_size_ - rest);
  if (size >> 32 != 0)
    throw_error(Cause::kBadData, "the output would have {} bytes, which is more than GLB can hold", size);
  const auto write_words = [&](std::initializer_list<std::uint64_t> numbers) {
    const std::vector<std::uint32_t> words(numbers.begin(), numbers.end());
    pass.write(text_of(std::as_bytes(std::span(words))));
  };
  write_words({kMagic, 2, size, text.size(), kJsonChunk});
  pass.write(text);
  if (new_chunk) {
    write_words({padded, kBinaryChunk});
    for (const auto part : changed.at(0)) pass.write(text_of(part));
    pass.write(std::string(padded - chunk_size, '\0'));
  }
  pass.copy("", rest, file_.size() - rest);
}

}  // namespace vexform::formats::gltf
