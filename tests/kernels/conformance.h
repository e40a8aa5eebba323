#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>

#include "generated_buffers.h"
#include "vexform/kernels/engine/local_engine.h"

namespace vexform::testing {

/// An engine to put through the conformance suite.
struct EngineUnderTest {
  std::string name;

  /// May throw Cause::kUnavailable, which skips the suite.
  std::function<std::shared_ptr<Engine>()> make;

  /// Counts at which this engine changes what it does, for 12-byte records.
  std::vector<std::uint64_t> edges;
};

inline void PrintTo(const EngineUnderTest& engine, std::ostream* out) { *out << engine.name; }

class Conformance : public ::testing::TestWithParam<EngineUnderTest> {
 protected:
  void SetUp() override;

  /// Transforms and measures generated records on this engine and on the reference, and compares every bit.
  ::testing::AssertionResult agrees(const Transform& transform, const Layout& layout,
                                    const GeneratedBuffers::Shape& shape, Options options = {});

  std::shared_ptr<Engine> engine_;
};

/// The part of the suite that needs a LocalEngine.
class StreamOrdered : public Conformance {
 protected:
  void SetUp() override;

  static inline const ExecutionContext kDefaultStream = {.stream = nullptr};

  LocalEngine* local_engine_ = nullptr;
  std::shared_ptr<ComputeBackend> backend_;
};

}  // namespace vexform::testing

#define VEXFORM_INSTANTIATE_SUITE(family, suite, engines) \
  INSTANTIATE_TEST_SUITE_P(family, suite, ::testing::ValuesIn(engines), ::testing::PrintToStringParamName())
