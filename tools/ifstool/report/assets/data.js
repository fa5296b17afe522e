// SPDX-License-Identifier: GPL-2.0-only
// What html_data.c wrote, unpacked and put on one axis of time, in seconds.
"use strict";

const report = JSON.parse(document.getElementById("data").textContent);
const comparing = report.sides.length > 1;
const many = report.subjects.length > 1;

// "3 z2 ? 5" is [3, 0, 0, NaN, 5].
const unpack = text => !text ? []
	: text.split(" ").flatMap(word => word[0] === "z" ? Array(+word.slice(1)).fill(0) : +word);
const pairs = flat => flat.flatMap((v, i) => i % 2 ? [] : [[v, flat[i + 1]]]);
const readRows = (rows = []) => rows.map(row => ({...row, cells: unpack(row.cells)}));

// Columns that follow one another from `from`.
const columns = (from, to) => ({from: [from, ...to.slice(0, -1)], to, runs: [], start: null});

// For each side, where its runs end; and how long after its capture's first sample it starts.
const axes = report.axes.map(({from, runs}) => ({from, runs: unpack(runs)}));

function readTimeline({origin, to, start, dated}, side) {
	const {runs} = axes[side];

	// Runs that are laid end to end have no clock.
	return {
		...columns(origin, unpack(to).map(t => t + origin)),
		runs, dated, start: start === null || runs.length > 1 ? null : start - origin,
	};
}

// Each side is ready for any of the charts.
function readSeries(series, timelines) {
	const colour = series.part === undefined ? null : "c" + series.part;
	const sides = series.sides.flatMap((side, i) => !side ? [] : {
		side: i,
		label: comparing ? report.sides[i] : series.name,
		colour: !comparing && colour || (i ? "curr" : "base"),
		time: timelines[i],
		mean: unpack(side.mean),
		peak: side.peak && unpack(side.peak),
		rows: readRows(side.rows),
		points: pairs(unpack(side.tail)),
		culprits: (side.culprits || []).map(culprit => ({...culprit, mean: unpack(culprit.mean)})),
	});

	return {...series, colour, sides};
}

const subjects = report.subjects.map((subject, at) => {
	const timelines = subject.timelines.map((raw, side) => raw && readTimeline(raw, side));
	const series = subject.series.map(s => readSeries(s, timelines));

	return {...subject, at, timelines, series, total: series.find(s => s.total)};
});

const sideEnds = report.sides.map((_, side) => largest(subjects.map(s => s.timelines[side]?.to.at(-1))));
const span = [0, largest(sideEnds) || 1];
