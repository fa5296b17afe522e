/* SPDX-License-Identifier: GPL-2.0-only */
/* Numbers and texts in a block. An error sticks, so the last check will do. */
#ifndef HISTORY_WIRE_H
#define HISTORY_WIRE_H

#include "util/file.h"

#define WIRE_NUMBER_BYTES 10

struct wire_out {
	struct buffer bytes;
	bool failed;
};

/* Seven bits a byte, the lowest first. */
static inline void wire_put(struct wire_out *out, uint64_t value)
{
	struct buffer *b = &out->bytes;

	if (array_reserve(b->data, b->cap, b->len + WIRE_NUMBER_BYTES)) {
		out->failed = true;
		return;
	}
	for (; value > 0x7f; value >>= 7)
		b->data[b->len++] = (char)(value | 0x80);
	b->data[b->len++] = (char)value;
}

/* Short if @value is close to @guess, on either side. */
static inline void wire_put_near(struct wire_out *out, uint64_t value,
				 uint64_t guess)
{
	uint64_t apart = value - guess;

	wire_put(out, apart << 1 ^ -(apart >> 63));
}

static inline void wire_put_bytes(struct wire_out *out, const void *data,
				  size_t len)
{
	wire_put(out, len);
	out->failed |= len && buffer_append(&out->bytes, data, len);
}

static inline void wire_put_text(struct wire_out *out, const char *text)
{
	wire_put_bytes(out, text, strlen(text) + 1);
}

/* Appends @part with its length, and empties it. */
static inline void wire_put_part(struct wire_out *out, struct wire_out *part)
{
	wire_put_bytes(out, part->bytes.data, part->bytes.len);
	out->failed |= part->failed;
	part->bytes.len = 0;
}

struct wire_in {
	const char *at;
	size_t left;
	bool bad;
};

static inline uint64_t wire_refuse(struct wire_in *in)
{
	in->bad = true;
	in->left = 0;
	return 0;
}

static inline uint64_t wire_get(struct wire_in *in)
{
	uint64_t value = 0;

	for (int shift = 0; in->left && shift < 64; shift += 7) {
		unsigned char byte = *in->at++;

		in->left--;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte <= 0x7f)
			return value;
	}
	return wire_refuse(in);
}

static inline uint64_t wire_get_near(struct wire_in *in, uint64_t guess)
{
	uint64_t folded = wire_get(in);

	return guess + (folded >> 1 ^ -(folded & 1));
}

static inline uint64_t wire_get_upto(struct wire_in *in, uint64_t most)
{
	uint64_t value = wire_get(in);

	return value <= most ? value : wire_refuse(in);
}

static inline struct wire_in wire_get_part(struct wire_in *in)
{
	size_t len = wire_get(in);

	len = len <= in->left ? len : wire_refuse(in);
	in->left -= len;
	in->at += len;
	return (struct wire_in){ in->at - len, len, in->bad };
}

static inline const char *wire_get_text(struct wire_in *in)
{
	struct wire_in part = wire_get_part(in);

	if (part.left && !part.at[part.left - 1])
		return part.at;
	wire_refuse(in);
	return "";
}

#endif
