#include "vexform/proto/envelope.h"

#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <algorithm>
#include <cstring>

#include "vexform/core/error.h"

namespace vexform::wire {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

enum WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kLengthDelimited = 2, kFixed32 = 5 };

constexpr std::uint32_t kDataTag = 15 << 3 | kLengthDelimited;

// Steps over the value of one field, and gives its length if it has one.
bool skip_value(CodedInputStream& in, std::uint32_t tag, int& length) {
  std::uint64_t varint = 0;
  switch (tag & 7) {
    case kVarint: return in.ReadVarint64(&varint);
    case kFixed64: return in.Skip(8);
    case kLengthDelimited: return in.ReadVarintSizeAsInt(&length) && in.Skip(length);
    case kFixed32: return in.Skip(4);
    default: return false;
  }
}

}  // namespace

void Payload::take(std::byte* to, std::size_t size) {
  size_ -= size;
  advance(to, size);
}

std::span<const std::byte> Payload::peek() {
  while (slices_[slice_].size() == 0) ++slice_;
  const grpc::Slice& slice = slices_[slice_];
  return std::as_bytes(std::span(slice.begin() + within_, std::min(size_, slice.size() - within_)));
}

std::span<const std::byte> Payload::take_some() {
  const std::span some = peek();
  take(nullptr, some.size());
  return some;
}

// With a null `to`, only skips.
void Payload::advance(std::byte* to, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const grpc::Slice& slice = slices_[slice_];
    const std::size_t part = std::min(size - done, slice.size() - within_);
    if (to != nullptr) std::memcpy(to + done, slice.begin() + within_, part);
    done += part;
    within_ += part;
    if (within_ == slice.size()) {
      ++slice_;
      within_ = 0;
    }
  }
}

grpc::Slice slice_of(std::span<const std::byte> bytes, std::shared_ptr<const void> keeper) {
  using Keeper = std::shared_ptr<const void>;
  return {const_cast<std::byte*>(bytes.data()), bytes.size(),
          [](void* held) { delete static_cast<Keeper*>(held); }, new Keeper(std::move(keeper))};
}

grpc::ByteBuffer seal(const google::protobuf::MessageLite& message, std::span<const grpc::Slice> data) {
  std::size_t size = 0;
  for (const grpc::Slice& slice : data) size += slice.size();
  std::vector<grpc::Slice> slices;
  slices.reserve(1 + data.size());
  const grpc::Slice& head = slices.emplace_back(message.ByteSizeLong() +
                                                (size > 0 ? 1 + CodedOutputStream::VarintSize64(size) : 0));
  std::uint8_t* end = message.SerializeWithCachedSizesToArray(const_cast<std::uint8_t*>(head.begin()));
  if (size > 0) {
    CodedOutputStream::WriteVarint64ToArray(size, CodedOutputStream::WriteTagToArray(kDataTag, end));
    slices.append_range(data);
  }
  return {slices.data(), slices.size()};
}

Payload unseal(const grpc::ByteBuffer& buffer, google::protobuf::MessageLite& message) {
  const auto require = [&](bool condition) {
    if (!condition) throw_error(Cause::kBadArgument, "the message is not a valid {}", message.GetTypeName());
  };
  Payload payload;
  require(buffer.Valid() && buffer.Dump(&payload.slices_).ok());

  // As in protobuf, the last `data` counts. Everything around it is gathered and parsed as usual.
  const auto total = static_cast<int>(buffer.Length());
  grpc::ProtoBufferReader reader(const_cast<grpc::ByteBuffer*>(&buffer));  // It only reads.
  CodedInputStream in(&reader);
  int data_field = total;
  int data_end = total;
  while (in.CurrentPosition() < total) {
    const int start = in.CurrentPosition();
    const std::uint32_t tag = in.ReadTag();
    int length = 0;
    require(tag != 0 && skip_value(in, tag, length));
    if (tag != kDataTag) continue;
    data_field = start;
    data_end = in.CurrentPosition();
    payload.size_ = length;
  }

  std::vector<std::byte> rest(data_field + (total - data_end));
  payload.advance(rest.data(), data_field);
  payload.advance(nullptr, data_end - data_field - payload.size_);
  if (data_end < total) {
    Payload after = payload;
    after.advance(nullptr, payload.size_);
    after.advance(rest.data() + data_field, total - data_end);
  }
  require(message.ParseFromArray(rest.data(), static_cast<int>(rest.size())));
  return payload;
}

}  // namespace vexform::wire
