// SPDX-License-Identifier: GPL-2.0-only

#include "model/pod.h"

/* What Kubernetes draws suffixes and hashes from: no vowel, so no word. */
#define GENERATED "bcdfghjklmnpqrstvwxz2456789"
#define DIGITS "0123456789"
#define SUFFIX_LEN 5
#define LONGEST_NAME 63 /* a longer stem is cut, and loses its dash */
#define SCHEDULE_DIGITS 8 /* a CronJob's Job ends in its minute since 1970 */
#define HASH_LEAST_LEN 6
#define HASH_MOST_LEN 10

bool pod_read_uid(const char *part, char uid[POD_UID_MAX + 1])
{
	const char *at = strstr(part, "kubepods") ? strstr(part, "-pod") : NULL;
	size_t len;

	at = text_after(at ? at + 1 : part, "pod");
	len = at ? strspn(at, DIGITS "abcdef-_") : 0;
	/* A static pod's UID is a hash of 32 digits. */
	if (len != POD_UID_MAX && len != 32)
		return false;
	if (at[len] && strcmp(at + len, ".slice") != 0 &&
	    !text_after(at + len, ".slice:"))
		return false;
	for (size_t i = 0; i < len; i++)
		uid[i] = (char)(at[i] == '_' ? '-' : at[i]);
	uid[len] = '\0';
	return true;
}

static const char *qos_in(const char *part)
{
	if (strstr(part, "burstable"))
		return "Burstable";
	return strstr(part, "besteffort") ? "BestEffort" : NULL;
}

/* kind puts "kubelet-" before each slice's name. */
static bool is_top(const char *part)
{
	const char *at = strstr(part, "kubepods");

	return !strcmp(part, "kubepods") ||
	       (at && !strcmp(at, "kubepods.slice"));
}

struct pod_place pod_place(const char *path)
{
	struct pod_place place = { "" };
	char uid[POD_UID_MAX + 1];

	if (!strstr(path, "kubepods"))
		return place;
	for (size_t at = *path == '/'; path[at]; at += path[at] == '/') {
		bool in_group = place.group_len && place.group_len + 1 == at;
		size_t len = strcspn(path + at, "/");
		char part[NAME_MAX + 1];

		*(char *)mempcpy(part, path + at, min_u64(len, NAME_MAX)) =
			'\0';
		at += len;
		if (is_top(part)) {
			place = (struct pod_place){ "", at };
		} else if (pod_read_uid(part, uid)) {
			place.pod_len = at;
			place.qos = qos_in(part) ?: place.qos;
		} else if (in_group && strchr(part, '_') &&
			   !strcmp(strrchr(part, '-') ?: "", FAMILY_END)) {
			place.family_len = at;
		} else if (in_group && !*place.qos && qos_in(part)) {
			place = (struct pod_place){ qos_in(part), at };
		}
	}
	if (!*place.qos && (place.pod_len || place.family_len))
		place.qos = "Guaranteed";
	return place;
}

/* The length of what follows the last dash before @len, if it is all of @set. */
static size_t last_word(const char *name, size_t len, const char *set)
{
	const char *dash = memrchr(name, '-', len);
	size_t word = dash ? name + len - dash - 1 : 0;

	return dash && dash != name && strspn(dash + 1, set) >= word ? word : 0;
}

size_t pod_stem(const char *pod, bool *scheduled)
{
	size_t len = strlen(pod), word;

	*scheduled = false;
	if (last_word(pod, len, GENERATED) == SUFFIX_LEN)
		len -= SUFFIX_LEN + 1;
	else if (len == LONGEST_NAME &&
		 strspn(pod + len - SUFFIX_LEN, GENERATED) == SUFFIX_LEN)
		len -= SUFFIX_LEN;
	else
		return 0;
	/* Then an indexed Job's index, and a CronJob's time; or a Deployment's hash. */
	for (int i = 0; i < 2 && (word = last_word(pod, len, DIGITS)); i++) {
		len -= word + 1;
		*scheduled = word == SCHEDULE_DIGITS;
		if (*scheduled)
			return len;
	}
	word = last_word(pod, len, GENERATED);
	return word >= HASH_LEAST_LEN && word <= HASH_MOST_LEN ?
		       len - word - 1 :
		       len;
}

struct phrase pod_family_name(const char *path)
{
	struct pod_place place = pod_place(path);
	struct phrase name = {};

	if (place.family_len && !path[place.family_len]) {
		name = phrase("%s", path + place.group_len + 1);
		*strchrnul(name.s, '_') = '/';
	}
	return name;
}

struct short_text pod_cpus(double cpus)
{
	double milli = round(1000 * cpus);

	return fmod(milli, 1000) ? short_text("%.0fm", milli) :
				   short_text("%.0f", milli / 1000);
}

struct short_text pod_bytes(uint64_t bytes)
{
	uint64_t mib = bytes / (1 << 20) + !!(bytes % (1 << 20));

	return mib % 1024 ? short_text("%" PRIu64 "Mi", mib) :
			    short_text("%" PRIu64 "Gi", mib / 1024);
}
