// SPDX-License-Identifier: GPL-2.0-only
// The charts of one cgroup or probe, under the tables that html.c wrote.
"use strict";

function rampKey(label, name, {least, most}) {
	const bar = element("i", "ramp");

	bar.dataset.ramp = name;
	return element("span", "", `${label}: ${countText(least)}`, bar, countText(most));
}

class CgroupView extends View {
	constructor(root, subject) {
		const weight = s => s.colour ? 1 + largest(s.sides.map(side => amountIn(side.time, side.mean, span))) : 0;

		super(root, subject.title);
		this.subject = subject;
		this.recorded = comparing ? null : subject.total?.sides[0];
		this.choice = shellWord(subject.renamed ? subject.title : subject.name);
		this.palette = culpritPalette();
		// The parts of the total come first, the largest on top.
		this.series = subject.series.map(s => ({...s, shown: true})).sort((a, b) => weight(b) - weight(a));
		this.categories = this.series.filter(s => !s.total && (s.kind ?? "latency") === "latency" &&
			s.sides.some(side => side.rows.length || largest(side.mean)));
		root.append(this.tools(...many ? [withAttributes(element("a", "", "All cgroups"), {href: "#node"})] : [],
			...this.categories.map(series => this.toggle(series))), ...this.overview());
		if (subject.detailed)
			root.append(...this.categories.map(s => this.latencyCard(s)), ...this.besideCard());
		else
			root.append(element("p", "card", "For its tables, tails and heatmaps: ",
				element("code", "", "report -G " + this.choice)));
	}

	toggle(series) {
		const control = button(() => {
			series.shown = !series.shown;
			if (series.card)
				series.card.hidden = !series.shown;
			control.setAttribute("aria-pressed", series.shown);
			this.draw();
		}, "", series.colour ? swatch(series.colour) : "", series.name);

		return withAttributes(control, {"aria-pressed": true});
	}

	overview() {
		const {total} = this.subject, parts = this.series.filter(s => s.colour);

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
			...this.stackRow(stacks, "time lost per second", "overview"), ...this.culprits(total))];
	}

	trend(series, words) {
		const text = series.kind === "gauge" ? digits
			: series.kind === "count" || series.sampling ? countText : timeText;
		const suffix = series.kind === "gauge" ? " " + series.unit : "/s";
		const faint = series.sides.some(side => side.peak) ? "; faint line: highest sample" : "";

		return this.figure([words + faint, ...sideLegend(series.sides)], trendChart(series.sides, text, suffix),
			"trend", series.kind === "latency" ? series.name : "");
	}

	// It is computed as if both sides began together.
	difference(series, scale) {
		const [start, other] = series.sides.map(side => side.time.from[0]);

		if (!series.difference || Math.abs(start - other) > series.difference.step)
			return [];
		const {columns: length, step, rows, approximate} = series.difference;
		const time = columns(start, Array.from({length}, (_, i) => start + (i + 1) * step));
		const words = approximate ? ": approximate, as the buckets differ" : ": current less base";

		return [this.figure([element("b", "", "difference"), words],
			differenceChart({time, rows: readRows(rows)}, scale), "difference", series.name)];
	}

	heatmaps(series) {
		const maps = series.sides.filter(side => side.rows.length);

		if (!maps.length)
			return [];
		const scale = heatScale(maps);
		const figures = maps.map(map =>
			this.figure(caption("events by length", map), heatChart(map, scale), "heat", series.name));
		const difference = this.difference(series, scale);

		return keyedRow([...figures, ...difference], element("div", "key muted",
			rampKey("Events per second", "heat", scale),
			...difference.flatMap(() => [rampKey("Fewer", "fewer", scale), rampKey("More", "more", scale)])));
	}

	culprits(series) {
		const colourOf = this.palette(series.sides.flatMap(side => side.culprits));
		const stacks = series.sides.filter(side => side.culprits.length).map(side => {
			const layers = side.culprits.map(c => ({label: c.name, colour: colourOf(c), mean: c.mean}));

			return {...side, peak: () => null, layers: () => layers};
		});

		return stacks.length ? this.stackRow(stacks, "who took it, per second", "culprits", series.name) : [];
	}

	latencyCard(series) {
		const tails = series.sides.filter(side => side.points.length);
		const title = element("h2", "", series.name, " ", element("small", "", series.about ?? ""));
		const trend = this.trend(series, series.sampling ? "Events per second" : "Time per second");
		const tail = !tails.length ? element("div", "key muted", "A total only: no event has a known length.")
			: this.figure(["Tail: share of the events on view that are at least this long"], tailChart(tails),
				"tail", series.name);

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

	draw() {
		this.advise(this.subject.total?.sides ?? [],
			...many || report.chosen ? ["-G", this.choice] : []);
		super.draw();
	}
}
