// SPDX-License-Identifier: GPL-2.0-only
// Who lost how much to whom, summed over pods and services and over the time on view.
"use strict";

const SLIGHT = 1e-3; // the weight of what hardly counts for a rank
const GRID_MAX_COLUMNS = 1200;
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
		// A pod's own weight leaves out its containers'.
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
	const all = [columns(0, [1e-9]), ...subjects.flatMap(s => s.timelines[side] || [])];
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
