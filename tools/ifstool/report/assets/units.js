// SPDX-License-Identifier: GPL-2.0-only
// Numbers as text, axis ticks, colours and elements.
"use strict";

const digits = v => String(Number(v.toPrecision(3)));

function scaled(value, units) {
	let i = 0;

	while (i + 1 < units.length && Math.abs(value) >= 999.5) {
		value /= 1000;
		i++;
	}
	return digits(value) + units[i];
}

const timeText = ns => ns ? scaled(ns, [" ns", " us", " ms", " s"]) : "0";
const countText = n => scaled(n, ["", "k", "M", "G"]);
const rowText = row => row.open ? timeText(row.lo) + " and longer"
	: timeText(row.lo) + " to " + timeText(row.hi);

function elapsedText(seconds, decimals) {
	if (seconds < 60)
		return Number(seconds.toFixed(decimals)) + " s";
	const hours = Math.floor(seconds / 3600);
	const rest = new Date(seconds * 1000).toISOString().slice(14, decimals ? 20 + decimals : 19);

	return hours ? hours + ":" + rest : rest.replace(/^0/, "");
}

function clockText(seconds, decimals) {
	return new Date(Math.round(seconds * 1000)).toISOString()
		.slice(11, decimals ? 20 + decimals : 19);
}

function roundStep(least) {
	const decade = 10 ** Math.floor(Math.log10(least));

	return decade * [1, 2, 5, 10].find(m => m * decade >= least);
}

function multiples(step, min, max) {
	const out = [];

	// A chart with no room, or no range, has no step.
	for (let i = Math.ceil(min / step); step > 0 && step < Infinity && i * step <= max && out.length < 1000; i++)
		out.push(i * step);
	return out;
}

// Tickers in the form that dygraphs calls: (min, max, pixels) gives [{v, label}].
const linearTicker = text => (min, max, pixels) =>
	multiples(roundStep((max - min) * 28 / pixels), min, max).map(v => ({v, label: text(v)}));

// The axis itself holds log10 of the value.
const logTicker = (text, gap) => (min, max, pixels) => {
	const decades = multiples(Math.ceil((max - min) * gap / pixels), min, max);
	const places = (max - min) * gap * 3.4 > pixels ? decades
		: multiples(1, min - 1, max).flatMap(v => [1, 2, 5].map(m => v + Math.log10(m)));

	return places.filter(v => v >= min && v <= max).map(v => ({v, label: text(10 ** v)}));
};

// Wall-clock labels when `start` (seconds since the epoch) is known, else elapsed time.
const timeTicker = start => (min, max, pixels) => {
	const least = Math.max((max - min) * 72 / Math.max(pixels, 1), 0.001);
	const step = least < 1 ? roundStep(least * 1.2)
		: [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200]
			.find(s => s >= least) || Math.ceil(least / 86400) * 86400;
	const decimals = Math.max(0, -Math.floor(Math.log10(step)));
	const text = start === null ? elapsedText : step < 86400 ? clockText
		: t => new Date(t * 1000).toISOString().slice(5, 10);

	return multiples(step, min + start, max + start)
		.map(t => ({v: t - start, label: text(t, decimals)}));
};

const theme = name => getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();

// 64 colours along the stops that the style sheet lists under `name`.
function ramp(name) {
	const stops = theme(name).split(" ")
		.map(hex => [1, 3, 5].map(i => parseInt(hex.slice(i, i + 2), 16)));

	return Array.from({length: 64}, (_, i) => {
		const at = i / 63 * (stops.length - 1), low = Math.min(Math.floor(at), stops.length - 2);
		const mix = stops[low].map((v, c) => Math.round(v + (stops[low + 1][c] - v) * (at - low)));

		return `rgb(${mix})`;
	});
}

const largest = values => values.reduce((most, v) => v > most ? v : most, 0);

const sum = values => values.reduce((total, v) => total + v, 0);

// Children that are strings become text nodes, so no name is ever parsed as markup.
function element(tag, className, ...children) {
	const node = document.createElement(tag);

	if (className)
		node.className = className;
	node.append(...children);
	return node;
}

function withAttributes(node, attributes) {
	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, value);
	return node;
}

const button = (onclick, className, ...children) =>
	Object.assign(element("button", className, ...children), {type: "button", onclick});

// A long name breaks after a slash before it breaks anywhere else.
const breakable = name => name.split(/(?<=\/)/).flatMap(part => [part, element("wbr")]);

function swatch(colour) {
	const node = element("i", "swatch");

	node.style.background = `var(--${colour})`;
	return node;
}

// For a canvas. Time with no known culprit is hatched, as the style sheet's "unknown" is.
function fillOf(ctx, colour) {
	if (colour !== "unknown")
		return theme(colour);
	const tile = Object.assign(element("canvas"), {width: 6, height: 6}), pen = tile.getContext("2d");

	pen.fillStyle = theme("muted");
	for (let i = 0; i < 6; i++) {
		pen.fillRect(i, 5 - i, 1, 1);
		pen.fillRect((i + 1) % 6, 5 - i, 1, 1);
	}
	return ctx.createPattern(tile, "repeat");
}

// Gives the culprits of one figure colours that no category has. A name keeps the colour that it
// had in an earlier figure, if that is free.
function culpritPalette() {
	const all = Array.from({length: 8}, (_, i) => "k" + i), earlier = new Map();

	return culprits => {
		const names = [...new Set(culprits.filter(c => !c.rest).map(c => c.name))], colours = new Map();
		const isFree = colour => colour && ![...colours.values()].includes(colour);

		for (const name of names.filter(known => earlier.has(known)))
			if (isFree(earlier.get(name)))
				colours.set(name, earlier.get(name));
		for (const name of names.filter(fresh => !colours.has(fresh)))
			colours.set(name, all.find(isFree) ?? all[colours.size % all.length]);
		colours.forEach((colour, name) => earlier.set(name, earlier.get(name) ?? colour));
		return ({name, rest}) => !rest ? colours.get(name) : name === "unknown" ? name : "rest";
	};
}
