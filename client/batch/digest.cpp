#include "vexform/client/batch/digest.h"

#include <xxhash.h>

#include "vexform/client/formats/crew.h"
#include "vexform/client/formats/input_file.h"
#include "vexform/core/chunk.h"
#include "vexform/core/process.h"

namespace vexform::batch {

std::string compute_file_digest(const std::filesystem::path& path, std::size_t thread_count) {
  constexpr std::uint64_t kBlockBytes = 256 << 10;
  const formats::InputFile file(path);
  std::vector<Buffer> buffers(std::min((file.size() / (16 * kBlockBytes)) + 1,
                                       thread_count > 0 ? thread_count : get_available_cpu_count()));
  std::atomic<std::uint64_t> next_block = 0;
  std::atomic<std::uint64_t> sum = 0;
  formats::Crew().run([&] { return buffers.size(); },
                      [&](std::size_t worker, std::uint64_t& block) {
                        block = next_block++;
                        if (block * kBlockBytes >= file.size()) return false;
                        if (!buffers[worker].bytes)
                          buffers[worker] = Buffer::on_host(std::min(kBlockBytes, file.size()));
                        const std::span bytes(buffers[worker].data(),
                                              std::min(kBlockBytes, file.size() - (block * kBlockBytes)));
                        file.read(block * kBlockBytes, bytes);
                        sum += XXH3_64bits_withSeed(bytes.data(), bytes.size(), block);
                        return true;
                      });
  return fmt::format("{:016x}", sum.load());
}

}  // namespace vexform::batch
