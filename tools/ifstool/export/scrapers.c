// SPDX-License-Identifier: GPL-2.0-only
#include "export/counters.h"

/* A client that stays away this long is not waited for, unless it was the last. */
#define PATIENCE_NS (65 * NSEC_PER_SEC)
/* A textfile's readers are unknown. A value stays for one or two of these. */
#define FILE_AGE_NS (120 * NSEC_PER_SEC)

void scrapers_served(struct scrapers *s, uint64_t id, uint64_t page,
		     uint64_t now_ns)
{
	struct scraper *oldest = s->client, *c = s->client;

	for (; c < s->client + s->nr && c->id != id; c++)
		oldest = c->at_ns < oldest->at_ns ? c : oldest;
	if (c == s->client + SCRAPERS_MAX)
		c = oldest;
	s->nr += c == s->client + s->nr;
	*c = (struct scraper){ id, page, now_ns };
}

void scrapers_wrote(struct scrapers *s, uint64_t page, uint64_t now_ns)
{
	s->written[1] = s->written[0];
	s->written[0] = page;
	if (s->has_file && now_ns - s->aged_at_ns < FILE_AGE_NS)
		return;
	s->has_file = true;
	s->aged[1] = s->aged[0];
	s->aged[0] = page;
	s->aged_at_ns = now_ns;
}

void scrapers_report(const struct scrapers *s, uint64_t now_ns,
		     struct page_clock *clock)
{
	uint64_t page = UINT64_MAX, latest_ns = 0;

	for (size_t i = 0; i < s->nr; i++)
		latest_ns = max_u64(latest_ns, s->client[i].at_ns);
	for (const struct scraper *c = s->client; c < s->client + s->nr; c++)
		if (c->at_ns == latest_ns || now_ns - c->at_ns < PATIENCE_NS)
			page = min_u64(page, c->page);
	clock->met = s->has_file ? min_u64(page, s->written[1]) : page;
	clock->seen = s->has_file ? min_u64(page, s->aged[1]) :
		      s->nr	  ? page :
				    0;
}
