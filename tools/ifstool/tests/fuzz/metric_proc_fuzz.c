// SPDX-License-Identifier: GPL-2.0-only
/* /proc/stat, PID/stat, net/dev, diskstats, io.stat and lists of PIDs. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "intp/backend.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct cpu_ticks ticks, base = {}, delta;
	struct tids pids = {};
	struct disk_line disk;
	struct pid_stat stat;
	struct nic_line nic;
	struct io_line io;
	struct reason why;
	uint64_t value;

	if (!proc_parse_stat(text, &ticks)) {
		cpu_ticks_advance(&base, &ticks, &delta);
		assert(!cpu_ticks_advance(&base, &ticks, &delta));
	}
	proc_parse_pid_stat(text, &stat);
	proc_parse_key(text, "Tgid", &value);
	for (const char *p = text; proc_parse_nic(&p, &nic);)
		assert(strstr(text, nic.name));
	for (const char *p = text; proc_parse_disk(&p, &disk);)
		assert(strstr(text, disk.name));
	for (const char *p = text; proc_parse_io(&p, &io);)
		assert(p <= text + size);
	process_list_parse(&pids, text, &why);
	for (size_t i = 0; i < pids.nr; i++)
		assert(pids.tid[i] > 0);
	free(pids.tid);
	free(text);
	return 0;
}
