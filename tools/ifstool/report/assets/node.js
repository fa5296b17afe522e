// SPDX-License-Identifier: GPL-2.0-only
// Many cgroups together: who takes from whom, and the list that html_bars.c wrote.
"use strict";

const MATRIX_ROWS = 10;
const STACKED_VICTIMS = 7;
const LISTED = 12;
const SLIGHT = 1e-3; // the weight of what hardly counts for a rank
const GRID_MAX_COLUMNS = 1200;
// Pixels for the matrix's first column and for each other one, on a narrow and a wide screen.
const MATRIX_WIDTHS = {narrow: [110, 58], wide: [220, 104]};

const ITSELF = "itself", OTHER = "other", UNKNOWN = "unknown";

// What a side's rates come to in the zoom: time, or in a comparison time per second.
function onView({side, time}, rates) {
	const [from, to] = zoom.window, ns = amountIn(time, rates, zoom.window);

	return !comparing ? ns : from < sideEnds[side] ? ns / (Math.min(to, sideEnds[side]) - from) : NaN;
}

const bothOnView = () => sideEnds.every(end => end > zoom.window[0]);
const amountText = ns => Number.isNaN(ns) ? "-" : timeText(ns) + (comparing && ns ? "/s" : "");
const changeText = ns => !comparing ? timeText(ns) : (ns > 0 ? "+" : "−") + amountText(Math.abs(ns));

// A flow is {side, time, mean}. In a comparison the base counts against the current side.
const net = flows => !bothOnView() ? 0
	: sum(flows.map(flow => onView(flow, flow.mean) * (comparing && !flow.side ? -1 : 1)));
const bySize = (a, b) => Math.abs(b.ns) - Math.abs(a.ns);

const ownFlows = subject => (subject.total?.sides ?? []).flatMap(side =>
	side.culprits.filter(culprit => culprit.name === ITSELF).map(({mean}) => ({...side, mean})));

// How much its loss to other cgroups counts for its rank, as it did over the whole span: that
// of niced threads, or to its callers, hardly does.
function heed(subject) {
	const whole = flows => sum(flows.map(flow => amountIn(flow.time, flow.mean, span)));

	return subject.heed ??= comparing ? 1 : Math.max(SLIGHT, Math.min(1,
		subject.weight / (whole(subject.total?.sides ?? []) - whole(ownFlows(subject))) || 0));
}

// Each pod, service or other cgroup that is no mere sum, with its flows by culprit.
function findVictims() {
	const members = subjects.filter(s => s.workload && s.total), victims = new Map();
	const byPath = new Map(members.map(subject => [subject.name, subject]));

	for (const subject of members) {
		const name = subject.workload;
		const victim = victims.get(name) ?? {name, at: subject.at, heed: 0, lost: [], taken: new Map()};
		const inside = subjects.filter(s => !s.sum && !s.workload && s.name.startsWith(subject.name + "/"));

		victims.set(name, victim);
		// A pod has no loss of its own to be ranked by: its containers do.
		victim.heed = Math.max(victim.heed, ...[subject, ...subject.sum && subject.grouped ? inside : []].map(heed));
		for (const side of subject.total.sides) {
			victim.lost.push(side);
			for (const culprit of side.culprits.length ? side.culprits : [{name: UNKNOWN, mean: side.mean}]) {
				const key = culprit.name === name ? ITSELF : culprit.name;

				victim.taken.set(key, [...victim.taken.get(key) ?? [], {...side, mean: culprit.mean}]);
			}
		}
	}
	// A victim that holds others keeps only the rest in `lost`, so that those add up.
	for (const subject of members.filter(s => s.name !== "/")) {
		const parts = subject.name.split("/");
		const above = parts.map((_, i) => byPath.get(parts.slice(0, i).join("/") || "/")).findLast(Boolean);

		if (above)
			Object.assign(victims.get(above.workload), {holdsOthers: true}).lost
				.push(...subject.total.sides.map(side => ({...side, mean: side.mean.map(rate => -rate)})));
	}
	return [...victims.values()];
}

// Cgroups have columns of their own, so their sums need columns in common.
function commonGrid(side) {
	const all = subjects.flatMap(s => s.timelines[side] || []);
	const longest = time => time.to.at(-1) - time.from[0];
	const model = all.reduce((a, b) => longest(b) > longest(a) * 1.01 ? b : a);
	const widths = model.to.map((to, i) => to - model.from[i]).sort((a, b) => a - b);
	const step = Math.max(widths[widths.length >> 1], sideEnds[side] / GRID_MAX_COLUMNS);
	const length = Math.max(1, Math.round(sideEnds[side] / step));

	return {
		...columns(0, Array.from({length}, (_, i) => i + 1 < length ? (i + 1) * step : sideEnds[side])),
		start: model.start, dated: model.dated, runs: model.runs,
	};
}

// The sum of the flows, per second in each column of the grid; NaN where none was measured.
function addFlows(grid, flows) {
	const rates = grid.to.map(() => NaN);

	for (const {time, mean} of flows) {
		for (let i = 0, at = 0; i < mean.length && at < rates.length; time.to[i] < grid.to[at] ? i++ : at++) {
			const share = (Math.min(time.to[i], grid.to[at]) - Math.max(time.from[i], grid.from[at])) /
				(grid.to[at] - grid.from[at]);

			if (share > 0 && !Number.isNaN(mean[i]))
				rates[at] = (rates[at] || 0) + mean[i] * share;
		}
	}
	return rates;
}

class NodeView extends View {
	constructor(root) {
		super(root, "All cgroups");
		this.victims = findVictims();
		this.grids = report.sides.map((_, side) => commonGrid(side));
		this.recorded = comparing ? null : this.onGrid(this.victims.flatMap(v => v.lost))[0];
		this.matrix = element("div", "matrix");
		this.pairBox = element("div", "pair-box");
		this.ranking = new Ranking(root.querySelector("#ranking"));
		root.prepend(this.tools(), element("section", "card",
			element("h2", "", comparing ? "Who takes more, or less, from whom" : "Who takes from whom"),
			this.matrix, this.pairBox, ...this.together()));
	}

	onGrid(flows) {
		return this.grids.map((time, side) => ({
			side, time, mean: addFlows(time, flows.filter(flow => flow.side === side)),
		}));
	}

	together() {
		const ranked = this.victims.map(v => ({...v, ns: net(v.lost)})).sort(bySize);
		const palette = culpritPalette()(ranked.slice(0, STACKED_VICTIMS));
		const rest = {name: OTHER, rest: true, lost: ranked.slice(STACKED_VICTIMS).flatMap(v => v.lost)};
		const shown = [...ranked.slice(0, STACKED_VICTIMS), ...rest.lost.length ? [rest] : []]
			.map(v => ({label: v.name + (v.holdsOthers ? " alone" : ""), colour: palette(v), sides: this.onGrid(v.lost)}));

		return this.stackRow(this.onGrid(ranked.flatMap(v => v.lost)).map(stack => ({
			...stack,
			peak: () => null,
			layers: () => shown.map(layer => ({...layer, mean: layer.sides[stack.side].mean})),
		})), "time lost per second, by victim", "victims");
	}

	showPair(victim, culprit, flows) {
		const lines = this.onGrid(flows).map(line => ({
			...line, label: comparing ? report.sides[line.side] : culprit, colour: line.side ? "curr" : "base",
		}));
		const words = [element("b", "", `What ${victim.name} lost to ${culprit}`), ", per second", ...sideLegend(lines)];

		this.chosen = {victim: victim.name, culprit};
		this.pairBox.replaceChildren(...keyedRow([this.figure(words, trendChart(lines, timeText, "/s"), "pair")],
			element("div", "key", withAttributes(element("a", "", "Open " + victim.name), {href: "#s" + victim.at}))));
		this.draw();
		this.plots.at(-1).node.focus();
	}

	// The culprits that get a column: as many as fit. "itself", "other" and "unknown" come last.
	chooseColumns(rows) {
		const [first, each] = MATRIX_WIDTHS[this.matrix.offsetWidth < 660 ? "narrow" : "wide"];
		const sizes = new Map(), leaders = new Set();

		rows.forEach((row, i) => {
			const taken = [...row.taken].map(([name, flows]) => ({name, ns: Math.abs(net(flows))}))
				.filter(({ns}) => ns >= 1);

			for (const {name, ns} of taken) {
				sizes.set(name, (sizes.get(name) ?? 0) + row.heed * ns / (1 + i));
				if (ns > sum(taken.map(each => each.ns)) / 3)
					leaders.add(name);
			}
		});
		const names = [...sizes.keys()];
		const fit = Math.floor((this.matrix.offsetWidth - first) / each);
		const apart = [ITSELF, UNKNOWN].filter(name => names.includes(name) && (names.length <= fit || leaders.has(name)));
		const named = names.filter(name => ![ITSELF, OTHER, UNKNOWN].includes(name))
			.sort((a, b) => sizes.get(b) - sizes.get(a));
		const other = names.length > fit || names.includes(OTHER);

		return [...named.slice(0, Math.max(1, fit - apart.length - other)),
			...[ITSELF, OTHER, UNKNOWN].filter(name => name === OTHER ? other : apart.includes(name))];
	}

	cell({victim, culprit, flows, ns}, most) {
		// Sampled culprits can run a little ahead of the total, which leaves "unknown" below 0.
		if ((comparing ? Math.abs(ns) : ns) < 1)
			return element("td");
		const text = changeText(ns), control = button(() => this.showPair(victim, culprit, flows), "", text);

		control.style.background = culprit === ITSELF && !comparing ? "var(--grid)"
			: `color-mix(in srgb, var(--${ns > 0 ? "worse" : "base"}) ` +
			`${Math.round(3 + 37 * Math.sqrt(Math.abs(ns) / most))}%, var(--card))`;
		return element("td", "", withAttributes(control, {
			"aria-label": `${text}: what ${victim.name} lost to ${culprit}; show it over time`,
			"aria-pressed": this.chosen?.victim === victim.name && this.chosen.culprit === culprit,
		}));
	}

	drawMatrix() {
		// What a cgroup does to itself is shown, but does not rank it.
		const size = victim => comparing && victim.holdsOthers ? Math.abs(net(victim.lost))
			: sum([...victim.taken].map(([name, flows]) =>
				Math.abs(net(flows)) * (name === ITSELF ? SLIGHT : victim.heed)));
		const all = this.victims.map(v => ({...v, ns: size(v)})).filter(v => v.ns > 0).sort(bySize);
		const rows = all.slice(0, MATRIX_ROWS), names = this.chooseColumns(rows);
		const cells = rows.map(victim => names.map(culprit => {
			const flows = [...victim.taken].flatMap(([name, own]) =>
				(names.includes(name) ? name : OTHER) === culprit ? own : []);

			return {victim, culprit, flows, ns: net(flows)};
		}));
		const most = largest(cells.flat().filter(cell => comparing || cell.culprit !== ITSELF)
			.map(cell => Math.abs(cell.ns)));
		const head = (scope, ...children) => withAttributes(element("th", "", ...children), {scope});

		if (!names.length) {
			this.matrix.replaceChildren(!bothOnView() ? "Only one side was recorded in this span."
				: comparing ? "Nothing changed in this span." : "No time was lost in this span.");
			return;
		}
		this.matrix.replaceChildren(element("table", "",
			element("thead", "", element("tr", "", head("col", "Victim ↓ Culprit →"),
				...names.map(name => head("col", element("span", "", ...breakable(name)))))),
			element("tbody", "", ...rows.map((victim, i) => element("tr", "",
				head("row", withAttributes(element("a", "", ...breakable(victim.name)), {href: "#s" + victim.at}),
					victim.holdsOthers ? " and all below" : ""),
				...cells[i].map(cell => this.cell(cell, most)))))),
		element("p", "caption", (all.length > rows.length ? `The first ${rows.length} of ${all.length} victims. ` : "") +
			"A pod or a service counts as one, and a victim's lesser culprits are in “other”. " +
			"Choose a cell to see that pair over time. " +
			(names[0] === UNKNOWN ? "No culprit was recorded for them."
				: "Short events may be blamed by sampling, so these are estimates.")));
	}

	draw() {
		this.advise(subjects.flatMap(s => s.total?.sides ?? []));
		this.drawMatrix();
		this.ranking.draw();
		super.draw();
	}
}

// The list is exact as written. In a zoom, copies of its rows get the figures of the columns.
class Ranking {
	constructor(card) {
		this.list = card.querySelector("ol");
		this.rows = [...this.list.children];
		this.search = withAttributes(Object.assign(element("input"), {type: "search", oninput: () => this.draw()}),
			{"aria-label": "Find a cgroup", "placeholder": "Find a cgroup, pod or container"});
		this.search.addEventListener("keydown", event => event.key === "Enter" && this.list.querySelector("a")?.click());
		this.more = button(() => {
			this.showAll = !this.showAll;
			this.draw();
		}, "more");
		this.count = withAttributes(element("span", "muted"), {role: "status"});
		this.list.before(element("div", "search", this.search, this.count));
		this.list.after(this.more);
	}

	static measure(subject) {
		const sides = subject.total?.sides ?? [];

		return {
			subject,
			ns: subject.sum ? 0 : heed(subject) * (net(sides) - (comparing ? 0 : net(ownFlows(subject)))),
			most: subject.sum ? 0 : largest(sides.map(side => onView(side, side.mean))),
		};
	}

	zoomedRow({subject, ns}, most) {
		const row = this.rows[subject.at].cloneNode(true), note = row.querySelector(".note");

		for (const total of subject.total?.sides ?? []) {
			row.querySelectorAll(".amount")[total.side].textContent = amountText(onView(total, total.mean));
			row.querySelectorAll(".bar")[total.side].replaceChildren(...subject.series
				.filter(part => part.colour && !subject.sum)
				.flatMap(part => part.sides.filter(own => own.side === total.side).map(own => {
					const piece = Object.assign(element("i"), {title: part.name});

					piece.style.cssText =
						`width:${100 * onView(own, own.mean) / most}%;background:var(--${part.colour})`;
					return piece;
				})));
		}
		// The verdict and the proof were of the whole span.
		if (!subject.sum && (!comparing || subject.timelines.every(Boolean)))
			note.replaceWith(element("span", "note", comparing && ns ? changeText(ns) : ""));
		return row;
	}

	draw() {
		const words = this.search.value.toLowerCase().split(/\s+/);
		const all = zoom.whole ? subjects.map(subject => ({subject})) : subjects.map(Ranking.measure).sort(bySize);
		const found = all.filter(({subject}) =>
			words.every(word => `${subject.title} ${subject.name}`.toLowerCase().includes(word)));
		// What came or went has a few places of its own.
		const shown = [false, true].flatMap(apart => found
			.filter(({subject}) => apart === (comparing && !subject.timelines.every(Boolean)))
			.slice(0, this.showAll ? Infinity : apart ? LISTED / 2 : LISTED));
		const most = largest(all.map(entry => entry.most)) || 1;

		this.list.replaceChildren(...shown.map(entry =>
			zoom.whole ? this.rows[entry.subject.at] : this.zoomedRow(entry, most)));
		this.count.textContent = `${shown.length} of ${found.length}` +
			(found.length < all.length ? " that match" : "") + (zoom.whole ? "" : ", in the zoom");
		this.more.hidden = !this.showAll && shown.length === found.length;
		this.more.textContent = this.showAll ? "Show fewer" : `Show all ${found.length}`;
	}
}
