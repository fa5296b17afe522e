// SPDX-License-Identifier: GPL-2.0-only
// Lays the charts out under the tables that html.c wrote, and keeps their zoom in step.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const comparing = report.sides.length > 1;
const tip = document.body.appendChild(Object.assign(element("div"), {id: "tip", hidden: true}));
const views = [];

function showTip(event, lines) {
	tip.hidden = !lines.length;
	tip.replaceChildren(...lines.map(line => element("div", "", ...line)));
	tip.style.left = Math.max(0, Math.min(event.clientX + 14,
		document.documentElement.clientWidth - tip.offsetWidth - 8)) + "px";
	tip.style.top = (event.clientY + tip.offsetHeight + 24 > innerHeight
		? event.clientY - tip.offsetHeight - 10 : event.clientY + 16) + "px";
}

const timeline = to => ({from: [0, ...to.slice(0, -1)], to, runs: [], start: null});
const readTimeline = raw => raw &&
	{...timeline(unpack(raw.to)), runs: unpack(raw.runs), start: raw.start, dated: raw.dated};
const pairs = flat => flat.flatMap((v, i) => i % 2 ? [] : [[v, flat[i + 1]]]);

const readRows = rows => rows.map(row => ({...row, cells: unpack(row.cells)}));

// One series on one side, ready for any of the charts.
function readSides(series, timelines) {
	return series.sides.flatMap((side, i) => !side ? [] : {
		side: i,
		label: comparing ? report.sides[i] : series.name,
		colour: !comparing && series.part !== null ? "c" + series.part : i ? "curr" : "base",
		time: timelines[i],
		mean: unpack(side.mean),
		peak: side.peak && unpack(side.peak),
		rows: readRows(side.rows),
		rate: side.rate,
		points: pairs(unpack(side.tail)),
		culprits: side.culprits.map(c => ({...c, mean: unpack(c.mean)})),
	});
}

// The key of a stack also says what each layer took in the time on view.
function stackKey(stack, window) {
	const layers = stack.layers()
		.map(layer => ({...layer, ns: Math.max(0, amountIn(stack.time, layer.mean, window))}));
	const total = layers.reduce((sum, layer) => sum + layer.ns, 0);
	const items = layers.map(({colour, label, ns}) => element("span", "", swatch(colour), label + " ",
		element("span", "muted", timeText(ns) + (ns ? ` (${Math.round(100 * ns / total) || "<1"}%)` : ""))));

	return stack.peak() ? [...items, element("span", "", swatch("muted"), "line: highest sample")] : items;
}

function rampKey(label, name, {least, most}) {
	const bar = element("i", "ramp");

	bar.dataset.ramp = name;
	return element("span", "", `${label}: ${countText(least)}`, bar, countText(most));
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

	return comparing ? [element("b", report.sides[side.side], side.label), ": " + text + clock]
		: [text[0].toUpperCase() + text.slice(1) + clock];
}

// The charts of one cgroup or probe.
class View {
	constructor(root, subject) {
		const timelines = subject.timelines.map(readTimeline);
		const weight = s => s.colour ? 1 + largest(s.sides.map(side => side.rate)) : 0;

		// The parts of the total come first, the largest on top.
		this.series = subject.series.map(s => ({
			...s, sides: readSides(s, timelines), shown: true, colour: s.part === null ? null : "c" + s.part,
		})).sort((a, b) => weight(b) - weight(a));
		this.categories = this.series.filter(s => s.kind === "latency" && !s.total &&
			s.sides.some(side => side.rows.length || largest(side.mean)));
		this.root = root;
		this.span = [0, largest(timelines.map(time => time ? time.to.at(-1) : 0)) || 1];
		this.window = this.span;
		this.plots = [];
		this.keys = [];
		this.hint = element("span", "muted");
		this.reset = Object.assign(element("button", "reset", "Reset zoom"),
			{onclick: () => this.zoom(this.span)});
		root.append(this.tools(), ...this.overview(),
			...this.categories.map(s => this.latencyCard(s)),
			...this.besideCard());
	}

	tools() {
		const buttons = this.categories.map(series => {
			const button = element("button", "", series.colour ? swatch(series.colour) : "", series.name);

			button.setAttribute("aria-pressed", true);
			button.onclick = () => {
				series.shown = !series.shown;
				series.card.hidden = !series.shown;
				button.setAttribute("aria-pressed", series.shown);
				this.draw();
			};
			return button;
		});

		return element("nav", "tools", ...buttons,
			this.hint, this.reset);
	}

	// Where columns hold several samples, zooming in cannot show them; another report can.
	advice() {
		const sides = this.series.flatMap(s => s.sides), [from, to] = this.window.map(t => t + report.from);

		if (this.window === this.span || !this.series.some(s => s.total) ||
		    !sides.some(side => side.peak) || sides.some(side => side.time.runs.length > 1))
			return "Drag to zoom, shift-drag to pan";
		if (document.querySelector(".incidents")) {
			const [first, last] = this.window.map((t, i) =>
				new Date((Math.floor(sides[0].time.start + t) + i) * 1000).toISOString().slice(0, 19));

			return `For finer columns: report --from ${first}Z --to ${last}Z`;
		}
		return `For finer columns: report --from ${Math.floor(from)} --to ${Math.ceil(to)}`;
	}

	figure(words, chart, kind) {
		const node = element("div", "plot " + kind);

		this.plots.push({node, chart});
		return element("figure", "", element("figcaption", "", ...words), node);
	}

	stackRow(stacks, text, kind) {
		const figures = stacks.map(stack => this.figure(caption(text, stack), stackChart(stack, stacks), kind));
		const keys = stacks.map(stack => ({stack, node: element("div", "key")}));

		this.keys.push(...keys);
		if (figures.length === 1)
			return keyedRow(figures, keys[0].node);
		figures.forEach((figure, i) => figure.append(keys[i].node));
		return [element("div", "row", ...figures)];
	}

	overview() {
		const total = this.series.find(s => s.total), parts = this.series.filter(s => s.colour);

		if (!total)
			return [];
		const stacks = total.sides.map(side => ({
			...side,
			peak: () => parts.every(part => part.shown) && side.peak,
			layers: () => parts.filter(part => part.shown).flatMap(part => part.sides
				.filter(own => own.side === side.side)
				.map(own => ({label: part.name, colour: part.colour, mean: own.mean}))),
		}));

		return [element("section", "card", element("h2", "", total.name === "lost" ? "Lost time" : "Stolen time"),
			...this.stackRow(stacks, "time lost per second", "overview"))];
	}

	trend(series, words) {
		const text = series.kind === "gauge" ? digits
			: series.kind === "count" || series.sampling ? countText : timeText;
		const suffix = series.kind === "gauge" ? " " + series.unit : "/s";
		const faint = series.sides.some(side => side.peak) ? "; faint line: highest sample" : "";
		const legend = !comparing ? [] : series.sides.flatMap(side =>
			[" ", element("b", report.sides[side.side], "— " + side.label)]);

		return this.figure([words + faint, ...legend], trendChart(series.sides, text, suffix), "trend");
	}

	heatmaps(series) {
		const maps = series.sides.filter(side => side.rows.length);

		if (!maps.length)
			return [];
		const scale = heatScale(maps);
		const figures = maps.map(map =>
			this.figure(caption("events by length", map), heatChart(map, scale), "heat"));
		const keys = [rampKey("Events per second", "heat", scale)];

		if (series.difference) {
			const {columns, step, rows, approximate} = series.difference;
			const time = timeline(Array.from({length: columns}, (_, i) => (i + 1) * step));

			figures.push(this.figure([element("b", "", "difference"), approximate
				? ": approximate, as the buckets differ" : ": current less base"],
			differenceChart({time, rows: readRows(rows)}, scale), "difference"));
			keys.push(rampKey("Fewer", "fewer", scale), rampKey("More", "more", scale));
		}
		return keyedRow(figures, element("div", "key muted", ...keys));
	}

	culprits(series) {
		const blamed = series.sides.filter(side => side.culprits.length), colours = new Map();

		if (!blamed.length)
			return [];
		// A culprit has one colour on both sides.
		for (const {name, rest} of blamed.flatMap(side => side.culprits))
			if (!colours.has(name))
				colours.set(name, rest || `c${[...colours.values()].filter(c => /\d/.test(c)).length % 8}`);
		const stacks = blamed.map(side => ({
			...side,
			peak: () => null,
			layers: () => side.culprits.map(c => ({label: c.name, colour: colours.get(c.name), mean: c.mean})),
		}));

		return this.stackRow(stacks, "who took it, per second", "culprits");
	}

	latencyCard(series) {
		const tails = series.sides.filter(side => side.points.length);
		const title = element("h2", "", series.name, element("small", "", series.about));
		const trend = this.trend(series, series.sampling ? "Events per second" : "Time per second");
		const tail = !tails.length ? element("div", "key muted", "A total only: no event has a known length.")
			: this.figure(["Tail: share of events at least this long"], tailChart(tails), "tail");

		return series.card = element("section", "card", title, ...keyedRow([trend], tail),
			...this.heatmaps(series), ...this.culprits(series));
	}

	besideCard() {
		const others = this.series.filter(s => s.kind !== "latency");

		return !others.length ? [] : [element("section", "card",
			element("h2", "", "Resources and interrupts over time"),
			element("div", "row beside", ...others.map(s =>
				this.trend(s, `${s.name}, ${s.kind === "gauge" ? s.unit : "per second"}`))))];
	}

	zoom(window) {
		this.window = window;
		this.draw();
	}

	// Dygraphs supplies the axes, the zoom and the pan; the chart paints its own data.
	create(plot) {
		const {node, chart} = plot, {mousedown, willDestroyContextMyself} = Dygraph.defaultInteractionModel;
		const follow = () => {
			const [from, to] = plot.graph.xAxisRange();

			if (!chart.x && (from !== this.window[0] || to !== this.window[1]))
				this.zoom([from, to]);
		};

		plot.graph = new Dygraph(node, (chart.x || this.span).map(x => [x, 0]), {
			...this.options(chart),
			labels: ["x", "y"], legend: "never", highlightCircleSize: 0, panEdgeFraction: 1e-9,
			axes: {
				x: {ticker: chart.xTicker || timeTicker(chart.start), axisLabelWidth: 80, drawGrid: !!chart.x},
				y: {ticker: chart.ticker, axisLabelWidth: 52},
			},
			plotter: ({drawingContext: ctx, dygraph}) => {
				ctx.save();
				chart.paint(ctx, dygraph);
				ctx.restore();
				if (!chart.x && !comparing)
					markGaps(ctx, dygraph, this.series.find(s => s.total)?.sides[0]);
			},
			// No touch handlers: they would keep the page from scrolling.
			interactionModel: {mousedown, willDestroyContextMyself,
				dblclick: () => this.zoom(chart.x ? this.window : this.span)},
			zoomCallback: follow,
		});
		node.addEventListener("mouseup", follow);
		plot.cursor = node.appendChild(Object.assign(element("div", "cursor"), {hidden: true}));
		node.onmouseleave = () => {
			tip.hidden = true;
			this.point(NaN);
		};
		node.onmousemove = event => {
			const [x, y] = plot.graph.toDataCoords(...plot.graph.eventToDomCoords(event));

			showTip(event, chart.tip(x, y));
			this.point(chart.x ? NaN : x);
		};
	}

	// Marks the same moment in every chart.
	point(time) {
		for (const {graph, chart, cursor} of this.plots.filter(plot => plot.graph)) {
			cursor.hidden = !!chart.x || !(time >= this.window[0] && time <= this.window[1]);
			cursor.style.left = graph.toDomXCoord(time) + "px";
		}
	}

	options(chart) {
		return {
			dateWindow: chart.x || this.window, valueRange: chart.y(this.window),
			axisLineColor: theme("line"), gridLineColor: theme("grid"), gridLineWidth: 1,
		};
	}

	draw() {
		this.reset.disabled = this.window === this.span;
		this.hint.textContent = this.advice();
		for (const {stack, node} of this.keys)
			node.replaceChildren(...stackKey(stack, this.window));
		for (const bar of this.root.querySelectorAll(".ramp"))
			bar.style.background = `linear-gradient(to right, ${ramp(bar.dataset.ramp)})`;
		for (const plot of this.plots.filter(p => p.node.offsetWidth)) {
			if (!plot.graph) {
				this.create(plot);
				continue;
			}
			plot.graph.resize();
			plot.graph.updateOptions(this.options(plot.chart));
		}
	}
}

// One cgroup shows at a time: the one that the address names, or the first.
function showSubject() {
	const sections = [...document.querySelectorAll(".subject")];
	const named = sections.findIndex(section => "#" + section.id === location.hash), at = Math.max(0, named);

	sections.forEach((section, i) => section.hidden = i !== at);
	views[at] ??= new View(sections[at].querySelector(".charts"), report.subjects[at]);
	views[at].draw();
	if (named >= 0)
		sections[at].scrollIntoView();
}

addEventListener("hashchange", showSubject);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => views.forEach(v => v.draw()));
showSubject();
