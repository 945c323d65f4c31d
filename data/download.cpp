#include "data/download.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <optional>

#include "base/progress.h"
#include "base/version.h"
#include "data/bytes.h"

namespace unseen {
namespace {

constexpr int kMostRedirects = 10, kMostAttempts = 5;
constexpr long kSecondsToConnect = 20, kSecondsStalled = 60;

int64_t size_or_zero(const Path& file) { return exists(file) ? file_size(file) : 0; }

// One request. Redirects are left to the caller, who may forbid them.
class Transfer {
 public:
  Transfer(const std::string& url, const Path& file, bool is_redirected)
      : file_(file), start_(size_or_zero(file)), out_(file, std::ios::binary | std::ios::app) {
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_PROTOCOLS_STR, is_redirected ? "http,https" : "http,https,file");
    set(CURLOPT_USERAGENT, fmt::format("unseen/{}", kVersion).c_str());
    if (is_local_address(url)) set(CURLOPT_PROXY, "");
    set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(start_));
    // Stop at a redirect. If none were expected, its body would count as a refusal to resume.
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 0L);
    set(CURLOPT_CONNECTTIMEOUT, kSecondsToConnect);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, kSecondsStalled);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_WRITEDATA, this);
    set(
        CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t, size_t count, void* self) {
          return static_cast<Transfer*>(self)->receive(bytes, count);
        });
    result_ = curl_easy_perform(curl_.get());
    if (!out_.flush()) fail("cannot write {}: {}", file.string(), std::strerror(errno));
  }

  bool succeeded() const { return result_ == CURLE_OK; }
  bool got_something() const { return received_ > 0; }
  bool cannot_resume() const {
    return start_ > 0 && (result_ == CURLE_RANGE_ERROR || result_ == CURLE_BAD_DOWNLOAD_RESUME);
  }
  // The server has nothing beyond what is here. The checksum will tell whether that is right.
  bool was_complete() const { return start_ > 0 && status() == 416; }
  const char* redirect() const { return info<char*>(CURLINFO_REDIRECT_URL); }
  std::string error() const { return error_[0] != 0 ? error_.data() : curl_easy_strerror(result_); }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  template <class Value>
  Value info(CURLINFO what) const {
    Value value{};
    curl_easy_getinfo(curl_.get(), what, &value);
    return value;
  }

  long status() const { return info<long>(CURLINFO_RESPONSE_CODE); }

  size_t receive(const char* bytes, size_t count) {
    if (status() >= 300) return count;
    const auto length = info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
    if (!progress_ && length > 0) progress_.emplace(file_.stem(), start_ + length, start_);
    received_ += count;
    if (progress_)
      progress_->update(start_ + received_, fmt::format("{:.1f} MB", (start_ + received_) / 1e6));
    return out_.write(bytes, count) ? count : 0;
  }

  Path file_;
  int64_t start_, received_ = 0;
  std::ofstream out_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, void (*)(CURL*)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::optional<Progress> progress_;
  CURLcode result_ = CURLE_OK;
};

}  // namespace

bool is_local_address(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_GUESS_SCHEME) != CURLUE_OK)
    return false;
  if (url.starts_with("file:")) return true;
  char* text = nullptr;
  curl_url_get(parsed.get(), CURLUPART_HOST, &text, 0);
  const std::string host = text != nullptr ? text : "";
  curl_free(text);
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

void download(const std::string& url, const Path& file, bool only_local) {
  std::string address = url;
  for (int redirects = 0, attempts = 1;;) {
    require(
        !only_local || is_local_address(address),
        "downloads are turned off (--offline or $UNSEEN_OFFLINE), and {} is not on this machine",
        address);
    const Transfer transfer(address, file, redirects > 0);
    if (transfer.redirect() != nullptr) {
      require(++redirects <= kMostRedirects, "cannot download {}: it redirects without end", url);
      address = transfer.redirect();
      continue;
    }
    if (transfer.succeeded() || transfer.was_complete()) return;
    if (transfer.cannot_resume()) remove(file);
    const bool worth_retrying = transfer.cannot_resume() || transfer.got_something();
    require(worth_retrying && ++attempts <= kMostAttempts, "cannot download {}: {}", url,
            transfer.error());
  }
}

std::string checksum_of(const Path& file, const std::string& like) {
  const std::string algorithm = like.substr(0, like.find(':'));
  const Bytes bytes = map_file(file);
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  size_t size = 0;
  require(EVP_Q_digest(nullptr, algorithm.c_str(), nullptr, bytes.view.data(), bytes.view.size(),
                       digest.data(), &size) == 1,
          "the checksum '{}' should begin with md5: or sha256:", like);
  return fmt::format("{}:{:02x}", algorithm, fmt::join(digest.begin(), digest.begin() + size, ""));
}

}  // namespace unseen
