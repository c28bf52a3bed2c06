#include "server/base/peer.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <utility>

namespace weir {
namespace {

// A connection to itself over IPv4's loopback address.
class PeerOnLoopback : public testing::Test {
 protected:
  void SetUp() override {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* name = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    ASSERT_EQ(bind(listener, name, size), 0);
    ASSERT_EQ(listen(listener, 1), 0);
    ASSERT_EQ(getsockname(listener, name, &size), 0);
    ASSERT_EQ(connect(client, name, size), 0);
    accepted = accept(listener, nullptr, nullptr);
  }

  void TearDown() override {
    for (const int socket : {listener, client, accepted}) close(socket);
  }

  int listener = socket(AF_INET, SOCK_STREAM, 0);
  int client = socket(AF_INET, SOCK_STREAM, 0);
  int accepted = -1;
};

TEST_F(PeerOnLoopback, BothWaysFindTheUserOfAnOpenSocket) {
  const Peer peer(accepted);
  EXPECT_TRUE(peer.is_on_this_machine());
  EXPECT_EQ(peer.dialled_address(), "127.0.0.1");
  EXPECT_EQ(peer.system_user(), geteuid());
  EXPECT_EQ(peer.system_user_from_proc(), geteuid());
}

TEST_F(PeerOnLoopback, AClosedSocketHasNoUser) {
  const Peer peer(accepted);
  close(std::exchange(client, -1));
  EXPECT_EQ(peer.system_user(), std::nullopt);
  EXPECT_EQ(peer.system_user_from_proc(), std::nullopt);
}

TEST_F(PeerOnLoopback, AListenerOnThePortOfAResetSocketIsNotTakenForIt) {
  const Peer peer(accepted);
  sockaddr_in address{};
  auto* name = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  ASSERT_EQ(getsockname(client, name, &size), 0);
  const linger resets{.l_onoff = 1, .l_linger = 0};
  ASSERT_EQ(setsockopt(client, SOL_SOCKET, SO_LINGER, &resets, sizeof resets), 0);
  close(std::exchange(client, socket(AF_INET, SOCK_STREAM, 0)));
  if (bind(client, name, size) != 0) GTEST_SKIP() << "another connection is using that port";
  ASSERT_EQ(listen(client, 1), 0);
  EXPECT_EQ(peer.system_user(), std::nullopt);
}

}  // namespace
}  // namespace weir
