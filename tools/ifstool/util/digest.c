// SPDX-License-Identifier: GPL-2.0-only
/* The machine's id would not do as the key: logs and images carry it around. */
#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <sys/stat.h>

#include "util/digest.h"
#include "util/file.h"

#define ID_BYTES 8
#define SUM_BYTES 16

static uint8_t key[SHA256_DIGEST_SIZE];
static bool has_key;

/* Under sudo, $HOME may be another user's, where we must leave nothing. */
static bool find_key(struct path *path)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
	struct stat st;

	if (state && *state != '/')
		state = NULL;
	if (!state && (!home || *home != '/'))
		return false;
	if (stat(state ?: home, &st) ? !state : st.st_uid != geteuid())
		return false;
	return snprintf(path->s, sizeof(path->s), "%s%s/ifstool/digest.key",
			state ?: home, state ? "" : "/.local/state") < PATH_MAX;
}

/* A key that others can read, or could have chosen, is no key. */
static bool load_key(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat st;
	bool loaded;

	if (fd < 0)
		return false;
	loaded = !fstat(fd, &st) && st.st_uid == geteuid() &&
		 !(st.st_mode & 0077) &&
		 read(fd, key, sizeof(key)) == sizeof(key);
	close(fd);
	return loaded;
}

/* On a failure, digests of other processes just cannot be compared with ours. */
static void store_key(struct path *path)
{
	const struct buffer content = { (char *)key, sizeof(key) };
	char *slash = strrchr(path->s, '/');
	struct stat st;
	mode_t mask;

	if (!lstat(path->s, &st)) {
		msg_warn(
			"%s is not used, so diff cannot tell whether hidden parts differ; it must be yours, with mode 0600 and %zu random bytes, or absent",
			path->s, sizeof(key));
		return;
	}
	mask = umask(0077);
	*slash = '\0';
	file_make_dirs(path->s);
	*slash = '/';
	output_replace(path->s, &content, NULL);
	umask(mask);
}

static int get_key(bool keep)
{
	struct path path;
	bool has_place;

	if (has_key)
		return 0;
	has_place = find_key(&path);
	has_key = has_place && load_key(path.s);
	if (has_key)
		return 0;
	if (getentropy(key, sizeof(key)))
		return -errno;
	has_key = true;
	if (keep && has_place)
		store_key(&path);
	return 0;
}

void digest_keep_key(void)
{
	get_key(true);
}

/* @purpose keeps any text from having the key's id as its digest. */
static char *put_hmac(char *out, uint8_t purpose, const char *text,
		      size_t bytes)
{
	uint8_t sum[SHA256_DIGEST_SIZE];
	struct hmac_sha256_ctx hmac;

	hmac_sha256_set_key(&hmac, sizeof(key), key);
	hmac_sha256_update(&hmac, 1, &purpose);
	hmac_sha256_update(&hmac, strlen(text), (const uint8_t *)text);
	hmac_sha256_digest(&hmac, sizeof(sum), sum);
	base16_encode_update(out, bytes, sum);
	return out + BASE16_ENCODE_LENGTH(bytes);
}

int digest_text(struct digest *digest, const char *text)
{
	int err = get_key(false);
	char *at;

	if (err)
		return err;
	at = put_hmac(digest->s, 'k', "", ID_BYTES);
	*at++ = ':';
	*put_hmac(at, 't', text, SUM_BYTES) = '\0';
	return 0;
}

bool digest_comparable(const char *a, const char *b)
{
	size_t len = strcspn(a, ":");

	return a[len] && !strncmp(a, b, len + 1);
}
