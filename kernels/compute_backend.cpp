#include "vexform/kernels/compute_backend.h"

#include "vexform/core/error.h"

namespace vexform {

void ComputeBackend::check_chunk(const Layout& layout, const Chunk& chunk) const {
  const auto check = [&](const auto& addresses, std::size_t array_count, std::string_view argument) {
    for (const std::byte* address : std::span(addresses).first(array_count)) {
      if (address != nullptr && chunk.count > 0) check_address(address, chunk.memory, argument);
    }
  };
  check(chunk.inputs, layout.input_strides().size(), "an input array");
  check(chunk.outputs, layout.output_strides().size(), "an output array");
}

void ComputeBackend::synchronize_after_error(const ExecutionContext& context) noexcept {
  try {
    synchronize(context);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the caller rethrows the first error
  }
}

}  // namespace vexform
