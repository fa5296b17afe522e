// SPDX-License-Identifier: GPL-2.0-only

#include "jitter/trace.h"
#include "util/parse.h"

static bool read_field(const char *record, size_t size, size_t at, int *value)
{
	if (at && at + sizeof(*value) > size)
		return false;
	if (at)
		memcpy(value, record + at, sizeof(*value));
	return true;
}

static bool read_fields(const struct trace_layout *layout, const char *record,
			size_t size, struct irq_event *event)
{
	const char *name = layout->name ?: "";
	size_t len = sizeof(event->name);
	int place = 0;

	if (!read_field(record, size, layout->number_at, &event->number) ||
	    !read_field(record, size, layout->result_at, &event->result) ||
	    !read_field(record, size, layout->name_at, &place))
		return false;
	if (layout->name_at) {
		size_t at = place & 0xffff;

		len = (unsigned int)place >> 16;
		if (at + len > size)
			return false;
		name = record + at;
	}
	memcpy(event->name, name,
	       strnlen(name, min_u64(len, sizeof(event->name) - 1)));
	return true;
}

void trace_record_decode(const struct trace_layout *layouts, size_t nr_layouts,
			 const void *record, size_t size,
			 struct irq_event *event)
{
	uint16_t id;

	*event = (struct irq_event){ .type = IRQ_EVENT_UNREADABLE };
	if (size < sizeof(id))
		return;
	memcpy(&id, record, sizeof(id));
	for (size_t i = 0; i < nr_layouts; i++) {
		if (layouts[i].id == id &&
		    read_fields(&layouts[i], record, size, event)) {
			event->type = layouts[i].type;
			event->kind = layouts[i].kind;
			return;
		}
	}
}

int trace_stats_lost(const char *text, uint64_t *lost)
{
	static const char *const keys[] = { "\noverrun: ", "\ncommit overrun: ",
					    "\ndropped events: " };

	*lost = 0;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		const char *at = strstr(text, keys[i]);
		uint64_t count;

		if (!at)
			return -EBADMSG;
		at += strlen(keys[i]);
		if (parse_u64_prefix(&at, &count) ||
		    __builtin_add_overflow(*lost, count, lost))
			return -EBADMSG;
	}
	return 0;
}
