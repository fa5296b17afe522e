// SPDX-License-Identifier: GPL-2.0-only
// Many cgroups together: the matrix of who takes from whom, and its charts.
"use strict";

const MATRIX_ROWS = 10;
const STACKED_VICTIMS = 7;
// Pixels for the matrix's first column and for each other one, on a narrow and a wide screen.
const MATRIX_WIDTHS = {narrow: [110, 58], wide: [220, 104]};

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
