// Damaged files and printed numbers. test_ply.py and test_npy.py check results with independent readers.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <sstream>

#include "../assertions.h"
#include "../kernels/fake_engines.h"
#include "vexform/client/formats/generate.h"
#include "vexform/client/formats/text/number_text.h"
#include "vexform/kernels/backends.h"
#include "vexform/kernels/verifying_engine.h"

namespace vexform::testing {
namespace {

namespace fs = std::filesystem;

std::string contents(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

class Damage : public ::testing::Test {
 protected:
  std::string sample(std::string_view name, bool ascii = false) {
    formats::generate_file(folder_.path() / name, {.vertices = 12, .ascii = ascii});
    const std::string bytes = contents(folder_.path() / name);
    fs::remove(folder_.path() / name);
    return bytes;
  }

  // The error's message, or nothing. Either way the output is whole or absent.
  std::optional<std::string> apply(const std::string& extension, std::string_view bytes,
                                   Engine* engine = nullptr) {
    const fs::path input = folder_.write("in" + extension, bytes);
    const fs::path output = folder_.path() / ("out" + extension);
    std::optional<std::string> message;
    try {
      formats::apply_file(engine != nullptr ? *engine : *engine_, Chain().scale({-1, 2, 3}), input, output);
      EXPECT_NO_THROW(formats::survey_file(*engine_, {}, output));
      EXPECT_TRUE(fs::remove(output));
    } catch (const Error& error) {
      message = error.what();
    }
    fs::remove(input);
    EXPECT_TRUE(fs::is_empty(folder_.path()));
    return message;
  }

  TemporaryDirectory folder_;
  std::unique_ptr<Engine> engine_ = make_engine();
};

TEST_F(Damage, ABinaryFileCutAtAnyByteIsRefused) {
  for (const std::string extension : {".ply", ".npy"}) {
    const std::string bytes = sample("whole" + extension);
    ASSERT_EQ(apply(extension, bytes), std::nullopt);
    for (std::size_t size = 3; size < bytes.size(); ++size) {
      ASSERT_TRUE(apply(extension, bytes.substr(0, size))
                      .value_or("")
                      .contains("in" + extension + ": it is truncated"))
          << size;
    }
  }
}

TEST_F(Damage, ATextFileCutAnywhereButInItsLastWordIsRefused) {
  const std::string bytes = sample("whole.ply", true);
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    ASSERT_EQ(apply(".ply", bytes.substr(0, size)).has_value(), size <= bytes.rfind(' ') + 1) << size;
  }
}

// Text may have no count, or no last word, that would show every cut.
TEST_F(Damage, AFileCutAtAnyByteIsRefusedOrGivesAnOutputThatCanBeRead) {
  for (const auto& [name, spare_bytes] : std::map<std::string, std::size_t>{{"mesh.obj", 999},
                                                                            {"text.stl", 6},
                                                                            {"binary.stl", 0},
                                                                            {"mesh.off", 10},
                                                                            {"scene.gltf", 1},
                                                                            {"scene.glb", 0},
                                                                            {"cloud.las", 0},
                                                                            {"cloud.npy", 0},
                                                                            {"cloud.pcd", 1},
                                                                            {"cloud-compressed.pcd", 0},
                                                                            {"cloud.csv", 999},
                                                                            {"cloud.pts", 999}}) {
    const fs::path whole = fs::path(VEXFORM_SPECIMENS) / name;
    const std::string extension = whole.extension();
    const std::string bytes = contents(whole);
    ASSERT_EQ(apply(extension, bytes), std::nullopt);
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      const std::optional<std::string> message = apply(extension, bytes.substr(0, size));
      ASSERT_TRUE(message ? message->contains("in" + extension + ": ") : size + spare_bytes >= bytes.size())
          << name << size;
    }
  }
}

RC_GTEST_FIXTURE_PROP(Damage, AnyChangedBytesGiveAResultOrAnErrorThatNamesTheFile, (bool ascii, bool npy)) {
  const std::string extension = npy ? ".npy" : ".ply";
  std::string bytes = sample("whole" + extension, ascii && !npy);
  for (int edits = *rc::gen::inRange(1, 5); edits > 0; --edits) {
    bytes[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bytes.size()))] =
        *rc::gen::elementOf(std::string("\n\r 019-.e\xFF\x7F\0", 12));
  }
  RC_ASSERT(apply(extension, bytes).value_or("in" + extension).contains("in" + extension));
}

TEST_F(Damage, AFailedVerificationLeavesNoOutput) {
  FaultyEngine faulty(0);
  VerifyingEngine verifying(faulty, Coverage::kAll);
  EXPECT_TRUE(apply(".ply", sample("whole.ply"), &verifying).value_or("").starts_with("verification failed"));
}

// The C library is the independent reader here.
RC_GTEST_PROP(NumberText, KeepsTheTypedAccuracyUnderAnyScale, (std::int32_t units)) {
  const int place = *rc::gen::resize(100, rc::gen::inRange(-30, 20));
  const int shift = *rc::gen::resize(100, rc::gen::inRange(-12, 12));
  const double factor = *rc::gen::element(1.0, -2.54, 0.3048) * std::pow(10.0, shift);
  const std::string typed = fmt::format("{}e{}", units, place);
  std::array<formats::Typed, 3> input{};
  RC_ASSERT(formats::parse_typed(typed.data(), typed.data() + typed.size(), input[0]) ==
            typed.data() + typed.size());

  formats::find_first_places(input);
  const double result = input[0].value * factor;
  const formats::Rounded rounded =
      formats::Accuracy(Chain().scale(factor).compose(), 8).position(input, 0, result);
  std::array<char, formats::kMaxNumberText> buffer{};
  formats::Spelling spelling{};
  formats::spell({&rounded, 1}, &spelling);
  const std::string text(buffer.data(), spelling.append(buffer.data()));
  RC_ASSERT(std::abs(std::strtod(text.c_str(), nullptr) - result) <=
            0.5001 * std::abs(factor) * std::pow(10.0, place));
  // At most ten digits were typed, six decimals are taken for granted, and the factor may add a digit.
  const std::size_t taken =
      std::max<std::size_t>(10, fmt::formatted_size("{:.0f}", std::abs(input[0].value)) + 6);
  std::string digits = text.substr(0, text.find('e'));
  std::erase(digits, '.');
  RC_ASSERT(result == 0 || std::abs(result) > 1e10 ||
            digits.size() - digits.find_first_of("123456789") <= taken + 1);
}

}  // namespace
}  // namespace vexform::testing
