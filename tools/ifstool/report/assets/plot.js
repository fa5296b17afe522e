// SPDX-License-Identifier: GPL-2.0-only
// A chart on the page. Dygraphs draws its axes; the mouse, touch and keys are handled here, so
// that every chart has the one zoom.
"use strict";

const LEAST_DRAG = 8; // pixels
const TOUCH_TIP_MS = 4000;
const KEY_STEPS = 50; // of the cursor, across a chart

const zoom = {
	window: span,
	get whole() {
		return this.window === span;
	},
	clamp([from, to]) {
		const width = Math.max(to - from, span[1] / 1e5), start = Math.max(0, Math.min(from, span[1] - width));

		return width < span[1] * 0.999 ? [start, start + width] : span;
	},
	set(window) {
		this.window = this.clamp(window);
		redraw();
	},
	scale(factor, centre = (this.window[0] + this.window[1]) / 2) {
		this.set(this.window.map(t => centre + (t - centre) * factor));
	},
	pan(share) {
		this.set(this.window.map(t => t + share * (this.window[1] - this.window[0])));
	},
};

const tip = {
	node: document.body.appendChild(withAttributes(element("div"), {id: "tip", role: "status", hidden: ""})),
	show(left, top, lines) {
		const {node} = this;

		clearTimeout(this.timer);
		node.hidden = !lines.length;
		node.replaceChildren(...lines.map(line => element("div", "", ...line)));
		node.style.left = "0";
		node.style.left = Math.max(0, Math.min(left + 14,
			document.documentElement.clientWidth - node.offsetWidth - 8)) + "px";
		node.style.top = (top + node.offsetHeight + 24 > innerHeight
			? top - node.offsetHeight - 10 : top + 16) + "px";
	},
	hide() {
		this.node.hidden = true;
		markMoment(NaN);
	},
};

const livePlots = new Set();

// Marks the same moment in every chart.
function markMoment(time) {
	for (const {graph, chart, cursor} of livePlots) {
		cursor.hidden = !!chart.x || !(time >= zoom.window[0] && time <= zoom.window[1]);
		cursor.style.left = graph.toDomXCoord(time) + "px";
	}
}

class Plot {
	// `recorded`, if there is one, is a side whose gaps are marked.
	constructor(chart, kind, label, recorded) {
		Object.assign(this, {chart, recorded, canvas: element("div", "canvas"), pointers: new Map()});
		this.cursor = Object.assign(element("div", "cursor"), {hidden: true});
		this.band = Object.assign(element("div", "band"), {hidden: true});
		this.node = withAttributes(element("div", "plot " + kind, this.canvas, this.cursor, this.band), {
			"tabindex": 0, "role": "application", "aria-roledescription": "chart",
			"aria-label": label, "aria-describedby": "keys",
		});
		Object.assign(this.node, {
			onpointerdown: event => this.press(event),
			onpointermove: event => this.move(event),
			onpointerup: event => this.release(event),
			onpointercancel: () => this.endGesture(),
			onpointerleave: event => event.pointerType === "touch" || tip.hide(),
			ondblclick: () => zoom.set(span),
			onkeydown: event => this.key(event),
			onblur: () => tip.hide(),
		});
	}

	get range() {
		return this.chart.x || zoom.window;
	}

	options(window) {
		return {
			dateWindow: [...this.chart.x || window], valueRange: this.chart.y(window),
			axisLineColor: theme("line"), gridLineColor: theme("grid"), gridLineWidth: 1,
		};
	}

	create() {
		const {chart} = this;

		this.graph = new Dygraph(this.canvas, (chart.x || span).map(x => [x, 0]), {
			...this.options(zoom.window),
			labels: ["x", "y"], legend: "never", highlightCircleSize: 0, interactionModel: {}, rightGap: 24,
			axes: {
				x: {ticker: chart.xTicker || timeTicker(chart.start), axisLabelWidth: 80, drawGrid: !!chart.x},
				y: {ticker: chart.ticker, axisLabelWidth: 52},
			},
			plotter: ({drawingContext: ctx, dygraph}) => {
				ctx.save();
				chart.paint(ctx, dygraph);
				ctx.restore();
				if (!chart.x && this.recorded)
					markGaps(ctx, dygraph, this.recorded);
			},
		});
		livePlots.add(this);
	}

	// One that is out of sight has no width, which dygraphs cannot lay out.
	draw() {
		if (!this.node.offsetWidth) {
			this.graph?.destroy();
			this.graph = null;
			livePlots.delete(this);
		} else if (this.graph) {
			this.graph.resize();
			this.graph.updateOptions(this.options(zoom.window));
		} else {
			this.create();
		}
	}

	// Shows what is at a place, in the chart's own units.
	point(x, y) {
		const box = this.node.getBoundingClientRect(), [left, top] = this.graph.toDomCoords(x, y);

		tip.show(box.x + left, box.y + top, this.chart.tip(x, y));
		markMoment(this.chart.x ? NaN : x);
	}

	hover(event) {
		const box = this.node.getBoundingClientRect();

		this.point(...this.graph.toDataCoords(event.clientX - box.x, event.clientY - box.y));
	}

	// How far along the axis, from 0 to 1.
	along(event) {
		const {x, w} = this.graph.getArea();

		return (event.clientX - this.node.getBoundingClientRect().x - x) / w;
	}

	// The pointer is captured, so a drag ends here wherever it is let go.
	press(event) {
		if (event.button || !this.graph)
			return;
		this.node.setPointerCapture(event.pointerId);
		this.pointers.set(event.pointerId, {first: event, last: event});
		for (const pointer of this.pointers.values())
			pointer.first = pointer.last;
	}

	// The window that the pointers ask for, and whether it is to be shown while they move.
	gesture() {
		const [one, two] = this.pointers.values(), [from, to] = zoom.window;
		const timeAt = share => from + share * (to - from);
		const [a, movedA] = [one.first, one.last].map(event => this.along(event));
		const across = Math.abs(one.last.clientX - one.first.clientX);

		if (this.chart.x)
			return {};
		if (two) {
			const [b, movedB] = [two.first, two.last].map(event => this.along(event));
			const factor = Math.max(Math.abs(b - a), 0.02) / Math.max(Math.abs(movedB - movedA), 0.02);
			const start = (a + b) / 2 - factor * (movedA + movedB) / 2;

			return {window: [start, start + factor].map(timeAt), live: true};
		}
		if (one.first.shiftKey)
			return {window: [a - movedA, 1 + a - movedA].map(timeAt), live: true};
		if (across < LEAST_DRAG || across < Math.abs(one.last.clientY - one.first.clientY) / 2)
			return {};
		return {window: [Math.max(0, Math.min(a, movedA)), Math.min(1, Math.max(a, movedA))].map(timeAt)};
	}

	move(event) {
		if (!this.pointers.has(event.pointerId)) {
			if (this.graph && event.pointerType !== "touch")
				this.hover(event);
			return;
		}
		this.pointers.get(event.pointerId).last = event;
		const {window, live} = this.gesture();

		tip.hide();
		this.band.hidden = !window || live;
		if (live) {
			this.graph.updateOptions(this.options(zoom.clamp(window)));
		} else if (window) {
			const [left, right] = window.map(t => this.graph.toDomXCoord(t));

			Object.assign(this.band.style, {left: left + "px", width: right - left + "px"});
		}
	}

	release(event) {
		if (!this.pointers.has(event.pointerId))
			return;
		this.pointers.get(event.pointerId).last = event;
		const {window} = this.gesture();

		this.endGesture();
		if (window && window[0] < window[1]) {
			zoom.set(window);
		} else if (event.pointerType === "touch") {
			// No finger ever leaves, as a mouse would.
			this.hover(event);
			tip.timer = setTimeout(() => tip.hide(), TOUCH_TIP_MS);
		}
	}

	endGesture() {
		this.pointers.clear();
		this.band.hidden = true;
		this.draw();
	}

	// Moves the keyboard's cursor, which is kept as shares of the two axes.
	step(right, up) {
		const [x, y] = this.place ??= [0.5, 0.5], within = v => Math.max(0.001, Math.min(0.999, v));

		this.place = [within(x + right / KEY_STEPS), within(y + up / KEY_STEPS)];
		this.point(...[this.range, this.graph.yAxisRange()]
			.map(([low, high], i) => low + this.place[i] * (high - low)));
	}

	key(event) {
		const [from, to] = zoom.window;
		const centre = from + (this.place && !this.chart.x ? this.place[0] : 0.5) * (to - from);
		const sideways = sign => () => event.shiftKey ? zoom.pan(sign / 4) : this.step(sign, 0);
		const tall = this.node.matches(".heat, .difference");
		const action = {
			"ArrowLeft": sideways(-1),
			"ArrowRight": sideways(1),
			"ArrowUp": tall && (() => this.step(0, 1)),
			"ArrowDown": tall && (() => this.step(0, -1)),
			"+": () => zoom.scale(0.5, centre),
			"=": () => zoom.scale(0.5, centre),
			"-": () => zoom.scale(2, centre),
			"0": () => zoom.set(span),
			"Escape": () => tip.hide(),
		}[event.key];

		if (!action || !this.graph || event.ctrlKey || event.metaKey || event.altKey)
			return;
		event.preventDefault();
		action();
	}
}
