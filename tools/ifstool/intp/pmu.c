// SPDX-License-Identifier: GPL-2.0-only

#include "intp/perf.h"
#include "util/parse.h"

#define TEXT_MAX 256

/* Reads the first line of PMU/FOLDER NAME SUFFIX into @text. */
static int read_line(const char *pmu, const char *folder, const char *name,
		     const char *suffix, char text[TEXT_MAX])
{
	DEFINE_BUFFER(buf);
	int err = file_read(
		sysroot_path(PMU_DIR "/%s/%s%s%s", pmu, folder, name, suffix).s,
		&buf);

	if (!err)
		snprintf(text, TEXT_MAX, "%.*s", (int)strcspn(buf.data, "\n"),
			 buf.data);
	return err;
}

/* "config", "config1" or "config2"; returns the index. */
static int take_config(const char **text)
{
	const char *p = text_after(*text, "config");

	if (!p)
		return -EINVAL;
	*text = p + (*p == '1' || *p == '2');
	return *text == p ? 0 : *p - '0';
}

int pmu_place_bits(const char *format, uint64_t value, uint64_t config[3])
{
	int word = take_config(&format);
	struct cpulist bits;

	/* Ranges of bits are written like ranges of CPUs. */
	if (word < 0 || *format != ':' || cpulist_parse(format + 1, &bits) ||
	    cpulist_next(&bits, 63) >= 0)
		return -EINVAL;
	for (int bit = 0; bit < 64; bit++) {
		if (!cpulist_has(&bits, bit))
			continue;
		config[word] |= (value & 1) << bit;
		value >>= 1;
	}
	return value ? -ERANGE : 0;
}

static int parse_value(const char *text, uint64_t *value)
{
	char *end;

	if (!text_after(text, "0x"))
		return parse_u64(text, value);
	errno = 0;
	*value = strtoull(text, &end, 16);
	return *end || errno ? -EINVAL : 0;
}

static int apply_term(const char *pmu, char *term, struct perf_spec *spec)
{
	const char *name = strsep(&term, "="), *rest = name;
	int word = take_config(&rest);
	char format[TEXT_MAX];
	uint64_t value = 1;

	if (term && parse_value(term, &value))
		return -EINVAL;
	if (word >= 0 && !*rest) {
		spec->config[word] |= value;
		return 0;
	}
	return read_line(pmu, "format/", name, "", format) ?:
		       pmu_place_bits(format, value, spec->config);
}

static int apply_scale(const char *pmu, const char *event,
		       struct perf_spec *spec)
{
	char text[TEXT_MAX];
	uint64_t bytes;

	if (!read_line(pmu, "events/", event, ".scale", text) &&
	    parse_double(text, &spec->scale))
		return -EINVAL;
	if (read_line(pmu, "events/", event, ".unit", text))
		return 0;
	if (!parse_size(short_text("1%s", text).s, &bytes))
		spec->scale *= (double)bytes;
	return 0;
}

int pmu_event(const char *pmu, const char *terms, struct perf_spec *spec,
	      struct reason *why)
{
	char text[TEXT_MAX], *rest = text;
	uint64_t type;

	if (file_read_u64(sysroot_path(PMU_DIR "/%s/type", pmu).s, &type))
		return reason_set(why, -ENODEV,
				  "there is no PMU '%s' in %s" PMU_DIR, pmu,
				  sysroot());
	*spec = (struct perf_spec){ .type = (uint32_t)type, .scale = 1 };
	if (read_line(pmu, "events/", terms, "", text))
		snprintf(text, sizeof(text), "%s", terms);
	else if (apply_scale(pmu, terms, spec))
		return reason_set(why, -EINVAL,
				  "%s/events/%s.scale is not a number", pmu,
				  terms);
	while (rest) {
		char *term = strsep(&rest, ",");
		int err = apply_term(pmu, term, spec);

		if (err)
			return reason_set(
				why, err,
				"PMU %s %s '%s'; see %s" PMU_DIR "/%s", pmu,
				err == -ENOENT ? "has no event or term" :
						 "cannot take the value of",
				term, sysroot(), pmu);
	}
	return 0;
}

int pmu_event_parse(const char *text, struct perf_spec *spec,
		    struct reason *why)
{
	char pmu[64], terms[TEXT_MAX];
	int end = 0;

	if (sscanf(text, "%63[^/]/%255[^/]%n", pmu, terms, &end) != 2 ||
	    (text[end] && strcmp(text + end, "/") != 0))
		return reason_set(
			why, -EINVAL,
			"'%s' is not an event such as cpu/event=0x2e,umask=0x41/",
			text);
	return pmu_event(pmu, terms, spec, why);
}

bool pmu_has_event(const char *pmu, const char *event)
{
	return !access(sysroot_path(PMU_DIR "/%s/events/%s", pmu, event).s,
		       F_OK);
}

int pmu_cpus(const char *pmu, const char *file, struct cpulist *cpus)
{
	DEFINE_BUFFER(buf);

	return file_read(sysroot_path(PMU_DIR "/%s/%s", pmu, file).s, &buf) ?:
		       cpulist_parse(buf.data, cpus);
}

int pmu_open_uncore(struct perf_set *set, const char *pmu,
		    const struct perf_spec *specs, size_t nr,
		    struct reason *why)
{
	struct cpulist cpus;

	if (pmu_cpus(pmu, "cpumask", &cpus) || !cpulist_count(&cpus))
		return reason_set(why, -ENODEV,
				  "PMU %s names no CPU in its cpumask", pmu);
	for_each_cpu(cpu, &cpus) {
		struct perf_place place = { .cpu = cpu, .cgroup_fd = -1 };
		int err = perf_set_add(set, specs, nr, &place);

		if (err)
			return reason_set(why, err, "%s on CPU %d: %s", pmu,
					  cpu, perf_strerror(err));
	}
	return 0;
}
