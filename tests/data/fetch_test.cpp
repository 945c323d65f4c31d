#include <future>

#include "data/download.h"
#include "tests/data/helpers.h"
#include "tests/data/local_server.h"

namespace unseen::fixtures {
namespace {

// The set "toy" is published by a server of the test's own, which is also the mirror.
class DataFetch : public WithFiles {
 protected:
  DataFetch() {
    write_archive(dir / "toy.tar.gz",
                  {{"toy/a/1.jpg", pattern_jpeg(99, 99)}, {"toy/b/1.jpg", pattern_jpeg(98, 98)}});
    archive = read_file(dir / "toy.tar.gz");
    half = archive.substr(0, archive.size() / 2);
    checksum = checksum_of(dir / "toy.tar.gz", "sha256:");
  }

  void publish_on(const LocalServer& server) {
    put({{"data/catalogue.toml",
          fmt::format("[[toy.downloads]]\nurl = '{}/toy.tar.gz'\nchecksum = '{}'\n", server.url(),
                      checksum)}});
    settings.mirror = server.url();
  }

  std::string fetch() const {
    return error_of([&] { EXPECT_EQ(load_images("toy", settings, Fetch::kYes).count, 2); });
  }

  std::string fetch_from(const LocalServer& server) {
    publish_on(server);
    return fetch();
  }

  LocalServer good_server() const {
    return LocalServer([this](const Request& request) { return range_reply(request, archive); });
  }

  std::string archive, half, checksum;
  const std::string partial = "data/.downloads/toy/toy.tar.gz.part";
};

TEST_F(DataFetch, ChecksumsAreTheStandardOnes) {
  put({{"abc", "abc"}});
  EXPECT_EQ(checksum_of(dir / "abc", "md5:"), "md5:900150983cd24fb0d6963f7d28e17f72");
  EXPECT_THAT(checksum_of(dir / "abc", "sha256:"), HasSubstr("sha256:ba7816bf8f01cfea"));
}

TEST_F(DataFetch, FollowsARedirectAndFetchesOnce) {
  const LocalServer server([&](const Request& request) {
    return request.path == "/moved" ? http_reply(200, archive)
                                    : http_reply(302, "Moved", "Location: /moved");
  });
  EXPECT_EQ(fetch_from(server), "no error");
  EXPECT_EQ(fetch(), "no error");
  EXPECT_EQ(server.requests().size(), 2);
  EXPECT_FALSE(exists(dir / "data/.downloads/toy"));
}

TEST_F(DataFetch, AWrongReplyIsNamedAndLeavesNoSet) {
  const std::map<std::string, std::string> replies{
      {"an HTML page", http_reply(200, "<html>Sign in</html>")},
      {"its checksum is", http_reply(200, half)},
      {"404", http_reply(404, "")},
      {"redirects without end", http_reply(302, "", "Location: /again")}};
  for (const auto& reply : replies) {
    EXPECT_THAT(fetch_from(LocalServer([&](const Request&) { return reply.second; })),
                HasSubstr(reply.first));
    EXPECT_FALSE(is_present("toy", settings));
  }
  EXPECT_EQ(fetch_from(good_server()), "no error");
}

TEST_F(DataFetch, HalfAnArchiveIsRefusedEvenWithoutAChecksum) {
  checksum = "";
  EXPECT_THAT(fetch_from(LocalServer([&](const Request&) { return http_reply(200, half); })),
              HasSubstr("truncated"));
  EXPECT_FALSE(is_present("toy", settings));
  EXPECT_EQ(fetch_from(good_server()), "no error");
}

TEST_F(DataFetch, ABrokenTransferIsResumed) {
  const LocalServer server([&](const Request& request) {
    const std::string reply = range_reply(request, archive);
    return request.from == 0 ? reply.substr(0, reply.size() - archive.size() + 1000) : reply;
  });
  EXPECT_EQ(fetch_from(server), "no error");
  EXPECT_EQ(server.requests().back().from, 1000);
}

TEST_F(DataFetch, APartIsResumedThroughARedirect) {
  const LocalServer server([&](const Request& request) {
    return request.path == "/moved" ? range_reply(request, archive)
                                    : http_reply(302, "Moved", "Location: /moved");
  });
  put({{partial, half}});
  EXPECT_EQ(fetch_from(server), "no error");
  EXPECT_EQ(server.requests().back().from, half.size());
}

TEST_F(DataFetch, WhateverAnEarlierRunLeftIsUsedOrReplaced) {
  const LocalServer with_ranges = good_server();
  const LocalServer without([&](const Request&) { return http_reply(200, archive); });
  for (const LocalServer* server : {&with_ranges, &without})
    for (const std::string& left : {half, archive, std::string(100, 'x'), archive + "x"}) {
      put({{partial, left}});
      EXPECT_EQ(fetch_from(*server), "no error");
      remove_all(dir / "data/toy");
    }
  EXPECT_EQ(with_ranges.requests()[0].from, half.size());
}

TEST_F(DataFetch, WithoutANetworkItSaysWhatToPutWhereAndKeepsItsPart) {
  put({{partial, half}});
  EXPECT_THAT(fetch_from(LocalServer()),
              AllOf(HasSubstr("cannot download"), HasSubstr(at("data/toy"))));
  EXPECT_EQ(read_file(dir / partial), half);
}

TEST_F(DataFetch, OfflineOnlyALocalMirrorIsAsked) {
  const LocalServer server = good_server();
  publish_on(server);
  settings.mirror = "";
  EXPECT_THAT(fetch(), HasSubstr("turned off"));
  EXPECT_TRUE(server.requests().empty());
  for (const char* url : {"http://localhost:8000/x", "http://[::1]/x", "file:///x"})
    EXPECT_TRUE(is_local_address(url));
  for (const char* url : {"http://localhost.invalid/", "http://127.0.0.1@mirror.invalid/", ""})
    EXPECT_FALSE(is_local_address(url));
  settings.mirror = dir.path();
  EXPECT_EQ(fetch(), "no error");
}

TEST_F(DataFetch, TwoProcessesShareOneDownload) {
  const LocalServer server = good_server();
  publish_on(server);
  const Words command{"data",     "fetch",     "toy", "--data-dir", settings.data_dir,
                      "--mirror", server.url()};
  auto other = std::async(std::launch::async, testing::run_unseen, command);
  EXPECT_EQ(testing::run_unseen(command).out, "toy: " + at("data/toy") + "\n");
  EXPECT_EQ(other.get().status, 0);
  EXPECT_EQ(server.requests().size(), 1);
  EXPECT_THAT(testing::run_unseen({"data", "list", "--data-dir", settings.data_dir}).out,
              ::testing::ContainsRegex("\ntoy +present"));
}

}  // namespace
}  // namespace unseen::fixtures
