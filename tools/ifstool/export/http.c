// SPDX-License-Identifier: GPL-2.0-only
/*
 * No client can hold up another, or make the server grow. Sockets never block.
 * A server that is full, or short of descriptors, hangs up on its oldest client
 * instead of refusing the newest.
 * Clients share pages, and only the latest few are kept: a client that is
 * still reading an older one is cut off.
 */
#include <microhttpd.h>
#include <netdb.h>
#include <zlib.h>

#include "export/http.h"
#include "util/parse.h"

#define HTTP_CLIENTS 64
#define HTTP_BACKLOG 512
#define HTTP_PAGES 3
#define HTTP_IDLE_S 120U /* above the usual scrape intervals, for keep-alive */
#define HTTP_REQUEST_BYTES ((size_t)16384)
#define HTTP_BLOCK_BYTES ((size_t)32768)

struct http_page {
	uint64_t serial;
	size_t readers;
	struct buffer text;
};

struct http_client {
	struct MHD_Connection *connection; /* NULL: the slot is free */
	uint64_t active; /* the server's clock at its last sign of life */
};

struct http_server {
	struct MHD_Daemon *daemon;
	struct http_pages source;
	struct http_page *latest; /* NULL if there is none to serve */
	uint64_t clock; /* counts events; only its order matters */
	struct http_page pages[HTTP_PAGES];
	struct http_client clients[HTTP_CLIENTS];
	size_t nr_clients, room;
	char name[NI_MAXHOST + NI_MAXSERV + 3];
};

struct http_reader {
	struct http_server *server;
	struct MHD_Connection *connection;
	struct http_page *page;
	uint64_t serial;
};

static int resolve(const char *host, const char *port,
		   struct http_address *address)
{
	const struct addrinfo hints = {
		.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
		.ai_socktype = SOCK_STREAM,
	};
	struct addrinfo *info;

	if (!*host || !strcmp(host, "localhost"))
		host = "127.0.0.1";
	if (getaddrinfo(host, port, &hints, &info))
		return -EINVAL;
	memcpy(&address->storage, info->ai_addr, info->ai_addrlen);
	address->len = info->ai_addrlen;
	freeaddrinfo(info);
	return 0;
}

int http_parse_address(const char *text, struct http_address *address)
{
	const char *colon = strrchr(text, ':');
	const char *port = colon ? colon + 1 : text;
	size_t len = colon ? (size_t)(colon - text) : 0;
	char host[NI_MAXHOST];
	uint64_t number;

	if (parse_u64(port, &number) || number > UINT16_MAX ||
	    len >= sizeof(host))
		return -EINVAL;
	if (len > 2 && text[0] == '[' && text[len - 1] == ']') {
		text++;
		len -= 2;
	} else if (memchr(text, ':', len)) {
		return -EINVAL;
	}
	snprintf(host, sizeof(host), "%.*s", (int)len, text);
	return resolve(host, port, address);
}

static struct http_client *find_client(struct http_server *server,
				       const struct MHD_Connection *connection)
{
	for (int i = 0; i < HTTP_CLIENTS; i++)
		if (server->clients[i].connection == connection)
			return &server->clients[i];
	return NULL;
}

static void touch_client(struct http_server *server,
			 const struct MHD_Connection *connection)
{
	struct http_client *client = find_client(server, connection);

	if (client)
		client->active = ++server->clock;
}

static int socket_of(struct MHD_Connection *connection)
{
	const union MHD_ConnectionInfo *info = MHD_get_connection_info(
		connection, MHD_CONNECTION_INFO_CONNECTION_FD);

	return info ? info->connect_fd : -1;
}

/* Returns its slot. There must be a client. */
static struct http_client *evict_client(struct http_server *server)
{
	struct http_client *oldest = server->clients;

	for (struct http_client *c = oldest; c < server->clients + HTTP_CLIENTS;
	     c++)
		if (c->connection &&
		    (!oldest->connection || c->active < oldest->active))
			oldest = c;
	shutdown(socket_of(oldest->connection), SHUT_RDWR);
	return oldest;
}

/* The first socket that leaves too few descriptors shows how many clients fit. */
static void admit_client(struct http_server *server,
			 struct MHD_Connection *connection)
{
	struct http_client *client;

	if (!server->nr_clients)
		server->room = HTTP_CLIENTS;
	if (!descriptor_leaves(socket_of(connection), DESCRIPTORS_FOR_SAMPLING))
		server->room = max_u64(server->nr_clients, 1);
	client = server->nr_clients < server->room ? find_client(server, NULL) :
						     evict_client(server);
	server->nr_clients += !client->connection;
	*client = (struct http_client){ connection, ++server->clock };
}

static void on_connection(void *arg, struct MHD_Connection *connection,
			  void **context,
			  enum MHD_ConnectionNotificationCode code)
{
	struct http_server *server = arg;
	struct http_client *client = find_client(server, connection);

	(void)context;
	if (code == MHD_CONNECTION_NOTIFY_STARTED) {
		admit_client(server, connection);
	} else if (client) {
		client->connection = NULL;
		server->nr_clients--;
	}
}

static ssize_t read_page(void *arg, uint64_t pos, char *buf, size_t max)
{
	const struct http_reader *reader = arg;
	const struct http_page *page = reader->page;

	if (page->serial != reader->serial)
		return MHD_CONTENT_READER_END_WITH_ERROR;
	max = min_u64(max, page->text.len - pos);
	memcpy(buf, page->text.data + pos, max);
	touch_client(reader->server, reader->connection);
	return (ssize_t)max;
}

static enum MHD_Result reply(struct MHD_Connection *connection,
			     unsigned int status, struct MHD_Response *response,
			     const char *type)
{
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW,
					"GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result reply_text(struct MHD_Connection *connection,
				  unsigned int status, const char *text)
{
	return reply(connection, status,
		     MHD_create_response_from_buffer(strlen(text), (void *)text,
						     MHD_RESPMEM_PERSISTENT),
		     "text/plain; charset=utf-8");
}

/* The latest page's memory if nobody is reading it, or else the oldest's. */
static struct http_page *spare_page(struct http_server *server)
{
	struct http_page *oldest = server->pages;

	if (server->latest && !server->latest->readers)
		return server->latest;
	for (struct http_page *p = server->pages;
	     p < server->pages + HTTP_PAGES; p++) {
		if (!p->readers)
			return p;
		oldest = p->serial < oldest->serial ? p : oldest;
	}
	return oldest;
}

/* A scraper's port changes with each connection, so it is left out. */
static uint64_t identify(struct MHD_Connection *connection)
{
	const union MHD_ConnectionInfo *info = MHD_get_connection_info(
		connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
	const char *agent = MHD_lookup_connection_value(
		connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_USER_AGENT);
	char host[NI_MAXHOST] = "";

	if (info)
		getnameinfo(info->client_addr, sizeof(struct sockaddr_in6),
			    host, sizeof(host), NULL, 0, NI_NUMERICHOST);
	return crc32(crc32(0, (const Bytef *)host, strlen(host)),
		     (const Bytef *)(agent ?: ""), agent ? strlen(agent) : 0);
}

static void refresh_page(struct http_server *server, uint64_t client)
{
	const struct http_pages *source = &server->source;
	struct http_page *page;

	if (!source->is_stale(source->ctx, client) && server->latest)
		return;
	page = spare_page(server);
	page->serial = ++server->clock;
	page->readers = 0;
	server->latest = source->write(source->ctx, &page->text) ? NULL : page;
}

static void end_reading(void *arg)
{
	struct http_reader *reader = arg;
	struct http_page *page = reader->page;

	if (page->serial == reader->serial && !--page->readers &&
	    page != reader->server->latest)
		buffer_free(&page->text);
	free(reader);
}

static enum MHD_Result reply_page(struct http_server *server,
				  struct MHD_Connection *connection)
{
	struct MHD_Response *response;
	struct http_reader *reader;
	struct http_page *page;

	refresh_page(server, identify(connection));
	page = server->latest;
	if (!page)
		return reply_text(
			connection, MHD_HTTP_SERVICE_UNAVAILABLE,
			"Cannot collect the metrics; see the exporter's log.\n");
	reader = malloc(sizeof(*reader));
	if (!reader)
		return MHD_NO;
	*reader =
		(struct http_reader){ server, connection, page, page->serial };
	page->readers++;
	response = MHD_create_response_from_callback(page->text.len,
						     HTTP_BLOCK_BYTES,
						     read_page, reader,
						     end_reading);
	if (!response)
		end_reading(reader);
	return reply(connection, MHD_HTTP_OK, response,
		     "text/plain; version=0.0.4; charset=utf-8");
}

/* Called once with the headers, then for each piece of a body, then at the end. */
static enum MHD_Result on_request(void *arg, struct MHD_Connection *connection,
				  const char *url, const char *method,
				  const char *version, const char *body,
				  size_t *body_len,
				  void **state) /* NOLINT: the library's type */
{
	struct http_server *server = arg;

	(void)version;
	(void)body;
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 &&
	    strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return reply_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
				  "Use GET.\n");
	if (!*state) {
		*state = server;
		return MHD_YES;
	}
	if (*body_len)
		return MHD_NO;
	touch_client(server, connection);
	if (!strcmp(url, "/metrics"))
		return reply_page(server, connection);
	return reply_text(connection,
			  strcmp(url, "/") ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK,
			  "ifstool export: the metrics are at /metrics\n");
}

static int name_socket(struct http_server *server, int fd)
{
	struct http_address bound = { .len = sizeof(bound.storage) };
	struct sockaddr *addr = (struct sockaddr *)&bound.storage;
	char host[NI_MAXHOST], port[NI_MAXSERV];

	if (getsockname(fd, addr, &bound.len))
		return -1;
	if (getnameinfo(addr, bound.len, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV)) {
		errno = EINVAL;
		return -1;
	}
	snprintf(server->name, sizeof(server->name),
		 strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
	return 0;
}

static bool is_every_address(const struct http_address *address)
{
	const struct sockaddr_in6 *in6 = (const void *)&address->storage;

	return in6->sin6_family == AF_INET6 &&
	       IN6_IS_ADDR_UNSPECIFIED(&in6->sin6_addr);
}

/* The library would bind for us, but would not say why it could not. */
static int listen_on(struct http_server *server,
		     const struct http_address *address)
{
	int fd = socket(address->storage.ss_family,
			SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int one = 1, zero = 0, err;

	if (fd < 0)
		return -errno;
	if (is_every_address(address))
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &zero, sizeof(zero));
	if (!setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &one, sizeof(one)) &&
	    !bind(fd, (const struct sockaddr *)&address->storage,
		  address->len) &&
	    !listen(fd, HTTP_BACKLOG) && !name_socket(server, fd))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

static struct MHD_Daemon *start_daemon(struct http_server *server, int fd)
{
	/* The limit leaves room for evicted clients that are not yet closed. */
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_LISTEN_SOCKET, fd, NULL },
		{ MHD_OPTION_CONNECTION_LIMIT, (intptr_t)2 * HTTP_CLIENTS,
		  NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, HTTP_IDLE_S, NULL },
		{ MHD_OPTION_CONNECTION_MEMORY_LIMIT, HTTP_REQUEST_BYTES,
		  NULL },
		{ MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection,
		  server },
		{ MHD_OPTION_END, 0, NULL },
	};

	return MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request,
				server, MHD_OPTION_ARRAY, options,
				MHD_OPTION_END);
}

int http_open(const struct http_address *address,
	      const struct http_pages *source, struct http_server **out)
{
	struct http_server *server = calloc(1, sizeof(*server));
	int fd;

	if (!server)
		return -ENOMEM;
	server->source = *source;
	fd = listen_on(server, address);
	/* One setting then serves a fleet in which some kernels lack IPv6. */
	if (fd == -EAFNOSUPPORT && is_every_address(address)) {
		const struct sockaddr_in6 *in6 =
			(const void *)&address->storage;
		struct http_address ipv4 = { .len = sizeof(
						     struct sockaddr_in) };

		*(struct sockaddr_in *)&ipv4.storage =
			(struct sockaddr_in){ AF_INET, in6->sin6_port };
		fd = listen_on(server, &ipv4);
	}
	if (fd >= 0)
		server->daemon = start_daemon(server, fd);
	if (!server->daemon) {
		free(server);
		return fd < 0 ? fd : -EIO;
	}
	*out = server;
	return 0;
}

void http_close(struct http_server *server)
{
	if (!server)
		return;
	MHD_stop_daemon(server->daemon);
	for (int i = 0; i < HTTP_PAGES; i++)
		buffer_free(&server->pages[i].text);
	free(server);
}

const char *http_name(const struct http_server *server)
{
	return server->name;
}

int http_fd(const struct http_server *server)
{
	return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)
		->epoll_fd;
}

bool http_run(struct http_server *server)
{
	MHD_UNSIGNED_LONG_LONG timeout_ms;

	MHD_run(server->daemon);
	return MHD_get_timeout(server->daemon, &timeout_ms) == MHD_YES &&
	       !timeout_ms;
}
