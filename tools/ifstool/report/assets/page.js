// SPDX-License-Identifier: GPL-2.0-only
// Shows one cgroup at a time, and draws again whenever the page changes shape.
"use strict";

const articles = [...document.querySelectorAll(".subject")];
const views = [];
const nodeView = many ? new NodeView(document.getElementById("node")) : null;

function redraw() {
	tip.hide();
	document.body.classList.toggle("zoomed", !zoom.whole);
	nodeView?.draw();
	views.forEach(view => view.draw());
}

// The one that the address names; or else the one that is open, or the first.
function showSubject() {
	const named = articles.findIndex(article => "#" + article.id === location.hash);
	const at = named >= 0 ? named : articles.findIndex(article => !article.hidden);

	articles.forEach((article, i) => article.hidden = i !== at);
	views[at] ??= new CgroupView(articles[at].querySelector(".charts"), subjects[at]);
	redraw();
	if (named < 0)
		return;
	withAttributes(articles[at], {tabindex: -1}).focus({preventScroll: true});
	articles[at].scrollIntoView();
}

// Paper is laid out without running scripts, so the page takes its width and colours first.
function setPrinting(on) {
	document.documentElement.classList.toggle("printing", on);
	redraw();
}

document.querySelector("footer").append(withAttributes(element("p", "",
	"In a chart, the arrow keys read values, + and − zoom, shift and an arrow pans, and 0 resets."), {id: "keys"}));
addEventListener("hashchange", showSubject);
addEventListener("resize", redraw);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
addEventListener("pointerdown", () => tip.hide(), {capture: true});
addEventListener("touchmove", () => tip.hide(), {passive: true});
addEventListener("wheel", () => tip.hide(), {passive: true});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
showSubject();
