/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of the exporter's pages all of its readers have seen. See listing.h. */
#ifndef EXPORT_SCRAPERS_H
#define EXPORT_SCRAPERS_H

#include "export/listing.h"

#define SCRAPERS_MAX 16

/* Start it zeroed. */
struct scrapers {
	struct scraper {
		uint64_t id, page, at_ns;
	} client[SCRAPERS_MAX];
	size_t nr;
	bool has_file;
	uint64_t written[2]; /* to the textfile: the last page, and the one before */
	uint64_t aged[2],
		aged_at_ns; /* pages that stood long enough, or will */
};

void scrapers_served(struct scrapers *s, uint64_t id, uint64_t page,
		     uint64_t now_ns);
void scrapers_wrote(struct scrapers *s, uint64_t page, uint64_t now_ns);

/* Sets @clock's met and seen. */
void scrapers_report(const struct scrapers *s, uint64_t now_ns,
		     struct page_clock *clock);

#endif
