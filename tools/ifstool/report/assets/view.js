// SPDX-License-Identifier: GPL-2.0-only
// What the node's charts and a cgroup's have in common: figures, keys and the bar of tools.
"use strict";

// The key of a stack also says what each layer took in the time on view.
function stackKey(stack) {
	const layers = stack.layers()
		.map(layer => ({...layer, ns: Math.max(0, amountIn(stack.time, layer.mean, zoom.window))}));
	const total = sum(layers.map(layer => layer.ns));
	const items = layers.map(({colour, label, ns}) => element("span", "", swatch(colour), ...breakable(label), " ",
		element("span", "muted", timeText(ns) + (ns ? ` (${Math.round(100 * ns / total) || "<1"}%)` : ""))));

	return stack.peak() ? [...items, element("span", "", swatch("muted"), "line: highest sample")] : items;
}

// A figure alone has its key beside it, so that all time axes line up.
function keyedRow(figures, legend) {
	if (figures.length > 1)
		return [element("div", "row", ...figures), legend];
	figures[0].classList.add("wide");
	return [element("div", "row", figures[0], legend)];
}

function caption(text, side) {
	const clock = side.time.start === null ? "" : side.time.dated ? " (UTC)" : " (time of day)";

	return comparing ? [element("b", report.sides[side.side], report.sides[side.side]), ": " + text + clock]
		: [text[0].toUpperCase() + text.slice(1) + clock];
}

const sideLegend = sides => !comparing ? [] : sides.flatMap(({side}) =>
	[" ", element("b", report.sides[side], "— " + report.sides[side])]);

const shellWord = text => /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

// The options that give the time on view, where the axis stands for one stretch of the input.
function rangeOptions(time) {
	const [from, to] = zoom.window;

	if (zoom.whole || axes.some(axis => axis.runs.length > 1))
		return [];
	if (!document.querySelector(".incidents"))
		return ["--from", Math.floor(axes[0].from + from), "--to", Math.ceil(axes[0].from + to)];
	const utc = t => new Date(t * 1000).toISOString().slice(0, 19) + "Z";

	return ["--from", utc(Math.floor(time.start + from)), "--to", utc(Math.ceil(time.start + to))];
}

class View {
	// `about` starts each chart's label.
	constructor(root, about) {
		Object.assign(this, {root, about, plots: [], keys: [], hint: element("span", "hint muted")});
	}

	tools(...own) {
		const icon = (text, label, action) =>
			withAttributes(button(action, "", text), {"aria-label": label, "title": label});

		this.zoomed = [
			icon("−", "Zoom out", () => zoom.scale(2)),
			icon("←", "Earlier", () => zoom.pan(-0.25)),
			icon("→", "Later", () => zoom.pan(0.25)),
			button(() => zoom.set(span), "reset", "Reset zoom"),
		];
		return element("div", "tools", ...own, this.hint,
			element("span", "zooms", icon("+", "Zoom in", () => zoom.scale(0.5)), ...this.zoomed));
	}

	// Where columns hold several samples, zooming in cannot show them; another report can.
	advise(sides, ...cgroup) {
		const [from, to] = zoom.window;
		const range = sides.some(({peak, time}) => peak && time.from[0] < to && time.to.at(-1) > from)
			? rangeOptions(sides[0].time) : [];

		this.hint.replaceChildren(...!range.length ? ["Drag or pinch to zoom, shift-drag to pan"]
			: ["For finer columns: ", element("code", "", ["report", ...cgroup, ...range].join(" "))]);
	}

	figure(words, chart, kind, topic = "") {
		const head = element("figcaption", "", ...words);
		const plot = new Plot(chart, kind, [this.about, topic, head.textContent].filter(Boolean).join(", "),
			this.recorded);

		this.plots.push(plot);
		return element("figure", "", head, plot.node);
	}

	stackRow(stacks, text, kind, topic) {
		const figures = stacks.map(stack => this.figure(caption(text, stack), stackChart(stack, stacks), kind, topic));
		const keys = stacks.map(stack => ({stack, node: element("div", "key")}));

		this.keys.push(...keys);
		if (figures.length === 1)
			return keyedRow(figures, keys[0].node);
		figures.forEach((figure, i) => figure.append(keys[i].node));
		return [element("div", "row", ...figures)];
	}

	draw() {
		// Not "disabled", which would drop the keyboard's focus.
		this.zoomed.forEach(control => control.setAttribute("aria-disabled", zoom.whole));
		for (const {stack, node} of this.keys)
			node.replaceChildren(...stackKey(stack));
		for (const bar of this.root.querySelectorAll(".ramp"))
			bar.style.background = `linear-gradient(to right, ${ramp(bar.dataset.ramp)})`;
		this.plots.forEach(plot => plot.draw());
		this.plots = this.plots.filter(plot => plot.node.isConnected);
	}
}
