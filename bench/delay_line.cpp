// A long link, for kernels with no netem: two TUN devices, `near` and `far`, that pass each other's packets
// after a delay. Run it in a network namespace. usage: delay_line MICROSECONDS

#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <deque>
#include <iostream>
#include <vector>

#include "vexform/core/file_descriptor.h"
#include "vexform/core/process.h"

namespace vexform::bench {
namespace {

using Clock = std::chrono::steady_clock;

// With offloads, a packet is up to 64 KiB and is never summed, as on a real card. Each has a header that says
// so.
FileDescriptor open_device(std::string_view name) {
  FileDescriptor device(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC));
  ifreq request{};
  name.copy(request.ifr_name, name.size());
  request.ifr_flags = IFF_TUN | IFF_NO_PI | IFF_VNET_HDR;
  if (!device || ioctl(device.get(), TUNSETIFF, &request) != 0 ||
      ioctl(device.get(), TUNSETOFFLOAD, TUN_F_CSUM | TUN_F_TSO4) != 0)
    throw_errno_error("make the device", name);
  return device;
}

class DelayLine {
 public:
  explicit DelayLine(Clock::duration delay) : delay_(delay) {}

  void step() {
    std::array<pollfd, 2> watched = {{{devices_[0].get(), POLLIN}, {devices_[1].get(), POLLIN}}};
    const auto left =
        packets_.empty() ? delay_ : std::max(packets_.front().due - Clock::now(), Clock::duration());
    const timespec wait = {.tv_nsec = std::chrono::nanoseconds(left).count()};
    ppoll(watched.data(), watched.size(), packets_.empty() ? nullptr : &wait, nullptr);
    for (std::size_t side = 0; side < 2; ++side) {
      while (watched[side].revents != 0 && take_from(side)) pass_on();
    }
    pass_on();
  }

 private:
  struct Packet {
    Clock::time_point due;
    std::size_t to;
    std::vector<char> bytes;
    std::size_t size;
  };

  bool take_from(std::size_t side) {
    if (spare_.empty()) spare_.emplace_back(66'000);
    const ssize_t size = read(devices_[side].get(), spare_.back().data(), spare_.back().size());
    if (size <= 0) return false;
    packets_.push_back(
        {Clock::now() + delay_, 1 - side, std::move(spare_.back()), static_cast<std::size_t>(size)});
    spare_.pop_back();
    return true;
  }

  // A device that is not up yet drops what it is given, as a link would.
  void pass_on() {
    for (; !packets_.empty() && packets_.front().due <= Clock::now(); packets_.pop_front()) {
      Packet& packet = packets_.front();
      [[maybe_unused]] const ssize_t written =
          write(devices_[packet.to].get(), packet.bytes.data(), packet.size);
      spare_.push_back(std::move(packet.bytes));
    }
  }

  Clock::duration delay_;
  std::array<FileDescriptor, 2> devices_ = {open_device("near"), open_device("far")};
  std::deque<Packet> packets_;
  std::vector<std::vector<char>> spare_;
};

}  // namespace
}  // namespace vexform::bench

int main(int argc, char** argv) {
  return vexform::run_program("delay_line", [&]() -> int {
    vexform::bench::DelayLine line(std::chrono::microseconds(std::stoi(argc > 1 ? argv[1] : "2500")));
    std::cout << "ready\n" << std::flush;
    for (;;) line.step();
  });
}
