/* SPDX-License-Identifier: GPL-2.0-only */
/* A single-threaded HTTP server for one page, /metrics. */
#ifndef EXPORT_HTTP_H
#define EXPORT_HTTP_H

#include <sys/socket.h>

#include "util/file.h"

struct http_server;

struct http_pages {
	/*
	 * Called for each scrape: false serves the last page again. @client
	 * stands for the scraper's address and program.
	 */
	bool (*is_stale)(void *ctx, uint64_t client);
	/* Replaces the content of @text. Returns 0 or -errno. */
	int (*write)(void *ctx, struct buffer *text);
	void *ctx;
};

struct http_address {
	struct sockaddr_storage storage;
	socklen_t len;
};

/*
 * Takes PORT or :PORT (both on 127.0.0.1), IPV4:PORT, [IPV6]:PORT or
 * localhost:PORT. Names are not looked up. Returns 0 or -EINVAL.
 */
int http_parse_address(const char *text, struct http_address *address);

int http_open(const struct http_address *address,
	      const struct http_pages *source, struct http_server **out);
void http_close(struct http_server *server);
/* "127.0.0.1:9743", with the real port where 0 was asked for. */
const char *http_name(const struct http_server *server);
/* Call http_run() when this is readable, and now and then to expire idle clients. */
int http_fd(const struct http_server *server);
/* Returns whether work is left, for which it must be called again at once. */
bool http_run(struct http_server *server);

#endif
