// SPDX-License-Identifier: GPL-2.0-only
// Searches the list of cgroups that html_bars.c wrote, and makes it follow the zoom.
"use strict";

const LISTED = 12;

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
