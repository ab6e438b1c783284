#pragma once

#include "server/library/job_runner.h"
#include "server/routes.h"

namespace fluister::server {

// The page's library of recordings, and its routes under /api/library.
//
// Every route needs the token in the header Fluister-Token, except the one for sound. A browser's player cannot send a
// header, and the token must stay out of addresses. So a request with the token gets two other secrets, which last
// until the server stops: one in the sound's address, and one in a cookie. The route needs both. An address alone may
// be seen in a log, and a cookie alone is also sent to other servers on the same host.
class Library {
 public:
  Library(Service& service, std::unique_ptr<Store> store) : store_(std::move(store)), jobs_(service, *store_) {}

  const std::string& token() const { return store_->token(); }
  // This object must outlive the routes.
  void add_routes(Routes& routes);

 private:
  void list(const Request& request, Response& response);
  void add(Job& job, Response& response);
  void open_version(const Request& request, Response& response);
  void save(Job& job, Response& response);
  void download(const Request& request, Response& response);
  void download_all(const Request& request, Response& response);
  void make_playable(Job& job);
  void send_sound(const Request& request, Response& response);
  Transcript transcript_of(Store::VersionId id);

  std::unique_ptr<Store> store_;
  std::string address_secret_ = random_id();
  std::string cookie_secret_ = random_id();
  JobRunner jobs_;
};

}  // namespace fluister::server
