// SPDX-License-Identifier: GPL-2.0-only
// The kinds of chart. Each is a plain description, which plot.js hands to dygraphs:
//   y(window)      the range of the y axis for a range of x
//   paint(ctx, g)  draws the data
//   tip(x, y)      the lines to show under the pointer
// A chart with an `x` range of its own is not on the shared time axis.
"use strict";

const columnAt = (time, x) => time.to.findIndex((to, i) => x >= time.from[i] && x < to);

function highest(time, values, [from, to]) {
	return largest(values.filter((_, i) => time.to[i] > from && time.from[i] < to));
}

// What the rates add up to in a range of x.
const amountIn = (time, rates, [from, to]) => rates.reduce((sum, rate, i) =>
	sum + (rate || 0) * Math.max(0, Math.min(to, time.to[i]) - Math.max(from, time.from[i])), 0);

function whenText(time, i) {
	const decimals = time.to[i] - time.from[i] < 0.95 ? 3 : 0;
	const text = t => time.start === null ? elapsedText(t, decimals || 1)
		: clockText(time.start + t, decimals);
	const run = time.runs.findIndex(end => time.from[i] < end);

	return text(time.from[i]) + " to " + text(time.to[i]) +
		(time.runs.length > 1 && run >= 0 ? `, run ${run + 1}` : "");
}

// Each column is flat over the time that it covers; an unknown one leaves a gap.
function traceSteps(ctx, g, time, values, closed) {
	const floor = g.toDomYCoord(0);
	let right = null;
	const lift = () => {
		if (closed && right !== null)
			ctx.lineTo(right, floor);
		right = null;
	};

	ctx.beginPath();
	values.forEach((value, i) => {
		if (Number.isNaN(value) || time.from[i] > time.to[i - 1])
			lift();
		if (Number.isNaN(value))
			return;
		const left = g.toDomXCoord(time.from[i]), y = g.toDomYCoord(value);

		if (right === null)
			ctx.moveTo(left, closed ? floor : y);
		right = g.toDomXCoord(time.to[i]);
		ctx.lineTo(left, y);
		ctx.lineTo(right, y);
	});
	lift();
}

function strokeSteps(ctx, g, time, values, colour, width, alpha) {
	Object.assign(ctx, {strokeStyle: theme(colour), lineWidth: width, globalAlpha: alpha});
	traceSteps(ctx, g, time, values, false);
	ctx.stroke();
}

function fillSteps(ctx, g, time, values, colour, alpha) {
	Object.assign(ctx, {fillStyle: fillOf(ctx, colour), globalAlpha: alpha});
	traceSteps(ctx, g, time, values, true);
	ctx.fill();
}

function markRuns(ctx, g, time) {
	const area = g.getArea();

	Object.assign(ctx, {fillStyle: theme("muted"), globalAlpha: 0.45});
	if (time.runs.length < area.w / 8)
		time.runs.slice(0, -1).forEach(end => ctx.fillRect(g.toDomXCoord(end), area.y, 1, area.h));
}

// Time that was not recorded must not look like time in which nothing was lost.
function markGaps(ctx, g, {time, mean}) {
	const area = g.getArea();
	const mark = (from, to) => {
		const [left, right] = [from, to].map(t => Math.round(g.toDomXCoord(t)));

		ctx.fillRect(left, area.y, right - left, area.h);
	};

	ctx.save();
	Object.assign(ctx, {fillStyle: theme("rest"), globalAlpha: 0.35});
	mark(0, time.from[0]);
	mean.forEach((value, i) => Number.isNaN(value) && mark(time.from[i], time.to[i]));
	mark(time.to.at(-1), span[1]);
	ctx.restore();
}

// lines: [{label, colour, time, mean, peak}]; `peak` exists where columns hold several samples.
function trendChart(lines, text, suffix) {
	const alone = lines.length === 1;

	return {
		start: alone ? lines[0].time.start : null,
		ticker: linearTicker(text),
		y: window => [0, 1.08 * largest(lines.map(l => highest(l.time, l.peak || l.mean, window))) || 1],
		paint(ctx, g) {
			for (const line of lines) {
				if (line.peak)
					strokeSteps(ctx, g, line.time, line.peak, line.colour, 1, 0.5);
				fillSteps(ctx, g, line.time, line.mean, line.colour, 0.1);
				strokeSteps(ctx, g, line.time, line.mean, line.colour, 1.5, 1);
			}
			if (alone)
				markRuns(ctx, g, lines[0].time);
		},
		tip: x => lines.flatMap(line => {
			const i = columnAt(line.time, x);

			if (i < 0)
				return [];
			const value = Number.isNaN(line.mean[i]) ? "not measured" : text(line.mean[i]) + suffix +
				(line.peak ? ", highest sample " + text(line.peak[i]) + suffix : "");

			return [[whenText(line.time, i)], [swatch(line.colour), `${line.label}: ${value}`]];
		}),
	};
}

function stackTops(time, layers) {
	let top = time.to.map(() => 0);

	return layers.map(layer => top = top.map((below, i) => below + Math.max(0, layer.mean[i] || 0)));
}

// stack: {time, layers() giving [{label, colour, mean}], peak()}; `peers` share its scale.
function stackChart(stack, peers) {
	const top = (s, window) =>
		highest(s.time, s.peak() || stackTops(s.time, s.layers()).pop() || [], window);

	return {
		start: stack.time.start,
		ticker: linearTicker(timeText),
		y: window => [0, 1.08 * largest(peers.map(peer => top(peer, window))) || 1],
		paint(ctx, g) {
			const layers = stack.layers(), tops = stackTops(stack.time, layers);

			for (let i = layers.length - 1; i >= 0; i--)
				fillSteps(ctx, g, stack.time, tops[i], layers[i].colour, 1);
			if (stack.peak())
				strokeSteps(ctx, g, stack.time, stack.peak(), "muted", 1, 0.8);
			markRuns(ctx, g, stack.time);
		},
		tip(x) {
			const i = columnAt(stack.time, x);

			if (i >= 0 && Number.isNaN(stack.mean[i]))
				return [[whenText(stack.time, i)], ["not recorded"]];
			return i < 0 ? [] : [[whenText(stack.time, i)], ...stack.layers()
				.filter(layer => layer.mean[i] > 0).sort((a, b) => b.mean[i] - a.mean[i])
				.map(layer => [swatch(layer.colour), `${layer.label}: ${timeText(layer.mean[i])}/s`])];
		},
	};
}

// The log10 of a row's edges; the first and the open-ended rows get the height of a doubling.
const rowBottom = row => Math.log10(row.lo || row.hi / 2);
const rowTop = row => Math.log10(row.hi);

// Cells narrower than a pixel are widened, and the strongest drawn last, so none is lost.
function paintCells(ctx, g, time, rows, shadeOf, colourOf) {
	const edge = t => Math.round(g.toDomXCoord(t));
	const left = time.from.map(edge), right = time.to.map(edge);
	const cells = rows.flatMap(row => {
		const y = Math.round(g.toDomYCoord(rowTop(row)));
		const height = Math.max(3, Math.round(g.toDomYCoord(rowBottom(row))) - y);

		return row.cells.flatMap((v, i) => v ? {i, y, height, shade: shadeOf(v, i)} : []);
	});

	for (const cell of cells.sort((a, b) => Math.abs(a.shade) - Math.abs(b.shade))) {
		ctx.fillStyle = colourOf(cell.shade);
		ctx.fillRect(left[cell.i], cell.y, Math.max(3, right[cell.i] - left[cell.i]), cell.height);
	}
}

function cellTip(time, rows, x, y, describe) {
	const i = columnAt(time, x), row = rows.find(r => y >= rowBottom(r) && y < rowTop(r));

	return i < 0 || !row ? [] : [[whenText(time, i)], [rowText(row) + ": " + describe(row.cells[i], i)]];
}

const cellRate = (time, count, i) => count / (time.to[i] - time.from[i] || Infinity);

// The latency axis and the range of colours that the heatmaps of one series share.
function heatScale(maps) {
	const rows = maps.flatMap(map => map.rows);
	const rates = maps.flatMap(map => map.rows.flatMap(row =>
		row.cells.map((count, i) => cellRate(map.time, count, i)).filter(Boolean)));

	return {
		y: [Math.min(...rows.map(rowBottom)) - 0.05, Math.max(...rows.map(rowTop)) + 0.05],
		least: rates.reduce((a, b) => Math.min(a, b), Infinity),
		most: largest(rates),
	};
}

const logShade = (value, {least, most}) =>
	Math.max(0, Math.round(63 * Math.log(value / least) / Math.log(most / least)) || 0);

function heatChart({time, rows}, scale) {
	return {
		start: time.start,
		ticker: logTicker(timeText, 20),
		y: () => scale.y,
		paint(ctx, g) {
			const colours = ramp("heat");

			paintCells(ctx, g, time, rows, (count, i) => logShade(cellRate(time, count, i), scale),
				shade => colours[shade]);
			markRuns(ctx, g, time);
		},
		tip: (x, y) => cellTip(time, rows, x, y, (count, i) =>
			`${count.toLocaleString("en")} events, ${countText(cellRate(time, count, i))}/s`),
	};
}

// Cells hold the change in events per second. The colours span the same range as the heatmaps'.
function differenceChart({time, rows}, scale) {
	return {
		start: null,
		ticker: logTicker(timeText, 20),
		y: () => scale.y,
		paint(ctx, g) {
			const more = ramp("more"), fewer = ramp("fewer");

			paintCells(ctx, g, time, rows,
				v => Math.sign(v) * (1 + Math.min(63, logShade(Math.abs(v), scale))),
				shade => shade > 0 ? more[shade - 1] : fewer[-shade - 1]);
		},
		tip: (x, y) => cellTip(time, rows, x, y, v =>
			v ? `${countText(Math.abs(v))} ${v > 0 ? "more" : "fewer"} events/s` : "no change"),
	};
}

const shareText = share => share >= 1e-4 ? digits(share * 100) + "%" : "1/" + countText(1 / share);

// [ns, share of events at least that long], in the columns that a range of x touches.
function tailIn({time, rows}, [from, to]) {
	const counts = rows.map(row => sum(row.cells.filter((_, i) => time.to[i] > from && time.from[i] < to)));
	const all = sum(counts);

	return rows.flatMap((row, r) => row.lo && counts[r] ? [[row.lo, sum(counts.slice(r)) / all]] : []);
}

// lines: [{label, colour, time, rows, points}]; `points` is the tail of the whole, exact at each.
function tailChart(lines) {
	const pointsOf = line => zoom.whole ? line.points : tailIn(line, zoom.window);
	const logsOf = line => pointsOf(line).map(point => point.map(Math.log10));
	const xs = lines.flatMap(line => line.points.map(point => Math.log10(point[0])));

	return {
		x: [Math.min(...xs) - 0.15, Math.max(...xs) + 0.15],
		xTicker: logTicker(timeText, 52),
		ticker: logTicker(shareText, 22),
		y: () => [Math.min(-1, ...lines.flatMap(logsOf).map(point => point[1])) - 0.3, 0.2],
		paint: (ctx, g) => lines.forEach(line => {
			const dots = logsOf(line).map(([x, y]) => g.toDomCoords(x, y)), colour = theme(line.colour);

			Object.assign(ctx, {strokeStyle: colour, fillStyle: colour, lineWidth: 1.5});
			ctx.beginPath();
			dots.forEach(([x, y]) => ctx.lineTo(x, y));
			ctx.stroke();
			dots.forEach(([x, y]) => ctx.fillRect(x - 1.5, y - 1.5, 3, 3));
		}),
		tip: x => [["Share of events on view"], ...lines.map(line => {
			const point = pointsOf(line).find(([ns]) => Math.log10(ns) >= x - 0.05);

			return [swatch(line.colour), line.label + ": " + (point
				? `${shareText(point[1])} last ${timeText(point[0])} or longer`
				: "none in a longer bucket")];
		})],
	};
}
