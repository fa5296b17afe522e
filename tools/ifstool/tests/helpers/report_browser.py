# SPDX-License-Identifier: GPL-2.0-only
"""Drives Chromium for cli/report_browser.sh, in the folder of its reports.

Each line of output is a check: its name, what was seen, and a regex for it.
"""
import base64
import os
import shutil
import sys

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

# The lowest contrast (WCAG 2) of any text against the cards.
CONTRAST = """
const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(v => v / 255)
    .map(v => v <= 0.03928 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
const card = light(getComputedStyle(document.querySelector(".card")).backgroundColor);
const ratios = [...document.querySelectorAll(".card *")]
    .filter(node => node.offsetWidth && [...node.childNodes].some(c => c.data?.trim()))
    .map(node => light(getComputedStyle(node).color) / card);
return [card > 0.5 ? "light" : "dark", Math.min(...ratios.map(r => Math.max(r, 1 / r))) >= 4.5];
"""

FIRST_PLOT = """
const node = [...document.querySelectorAll(arguments[0])].find(node => node.offsetWidth);
const {graph} = [...livePlots].find(plot => plot.node === node);
"""

# Where, from 0 to 1, the top third of a chart has colour. Axes and grid are grey.
PAINTED = FIRST_PLOT + """
const {x, y, w, h} = graph.getArea(), [top, share] = [Math.ceil(y), []];
const copy = new OffscreenCanvas(2000, 400).getContext("2d");
copy.drawImage(node.querySelector("canvas"), 0, 0);
const {data} = copy.getImageData(x, top, w, h / 3);
for (let i = 0; i < data.length; i += 4)
    if (data[i + 3] > 60 && Math.abs(data[i] - data[i + 2]) > 40)
        share.push(i / 4 % Math.floor(w) / w);
return [Math.min(...share), Math.max(...share)].map(v => v.toFixed(2));
"""

# Whatever is wider than the screen, or than its own box; and names that break within a word.
CRAMPED = """
const leaves = [...document.querySelectorAll("main *")].filter(node => node.offsetWidth &&
    !node.closest(".plot") && [...node.childNodes].some(child => child.data?.trim()));
const cut = leaves.filter(node => node.getBoundingClientRect().right > arguments[0] ||
    node.scrollWidth > node.clientWidth + 1 && node.clientWidth);
const broken = leaves.flatMap(node => [...node.childNodes]).filter(text => text.data).flatMap(text =>
    [...text.data.matchAll(/[a-z]{5,12}/g)].filter(word => {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        return range.getClientRects().length > 1 && !/[0-9a-f]{20}/.test(text.data);
    }).map(word => word[0]));
return [document.documentElement.scrollWidth - arguments[0], ...cut.map(node => node.textContent), ...broken];
"""

# Charts that reach out of their place, or have no picture.
MISPLACED = """
return [...livePlots].filter(({node}) => Math.abs(node.querySelector("canvas").offsetWidth - node.offsetWidth) > 1
    || !node.querySelector(".dygraph-axis-label")).length + " of " + livePlots.size;
"""


def start():
    options = webdriver.ChromeOptions()
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in ("headless=new", "disable-gpu", "disable-dev-shm-usage", "hide-scrollbars",
                 "no-proxy-server", "disable-component-update", "window-size=1366,1000",
                 "host-resolver-rules=MAP * ~NOTFOUND", f"user-data-dir={os.getcwd()}/profile"):
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def expect(name, actual, regex):
    print(name, " ".join(str(actual).split()) or "(nothing)", regex, sep="\t")


def find(selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def script(code, *args):
    return browser.execute_script(code, *args)


def open_page(name, scheme="light"):
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                            {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
    browser.get(f"file://{os.getcwd()}/{name}.html")


def screenshot(name):
    if os.environ.get("SCREENSHOTS"):
        browser.save_screenshot(f"{os.environ['SCREENSHOTS']}/{name}.png")


def resize(width):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": width < 500})
    settle()


def settle():
    browser.execute_async_script(
        "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


def place(selector, x, y=None):
    """Where on the screen a point of a chart is, given in its own units."""
    return script(FIRST_PLOT + """
        node.scrollIntoView({block: "center"});
        const box = node.getBoundingClientRect();
        return [box.x + graph.toDomXCoord(arguments[1]),
                box.y + (arguments[2] === null ? 60 : graph.toDomYCoord(arguments[2]))];
        """, selector, x, y)


def move_to(actions, left, top):
    actions.w3c_actions.pointer_action.move_to_location(round(left), round(top))
    actions.w3c_actions.key_action.pause()
    return actions


def move(actions, selector, x, y=None):
    return move_to(actions, *place(selector, x, y))


def touch(*strokes):
    """Each stroke is a finger's first and last place."""
    def send(kind, share):
        points = [{"id": i, "x": a[0] + share * (b[0] - a[0]), "y": a[1] + share * (b[1] - a[1])}
                  for i, (a, b) in enumerate(strokes)]
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {
            "type": kind, "touchPoints": [] if kind == "touchEnd" else points})

    settle()
    send("touchStart", 0)
    for share in (0.5, 1) if strokes[0][0] != strokes[0][1] else ():
        send("touchMove", share)
    send("touchEnd", 1)
    settle()


def press(*keys):
    ActionChains(browser).send_keys(*keys).perform()


def audit(name):
    if not sys.argv[2]:
        return
    with open(sys.argv[2], encoding="utf-8") as file:
        script(file.read())
    expect(f"{name}: axe-core finds no serious violation", browser.execute_async_script("""
        axe.run({resultTypes: ["violations"]}).then(({violations, passes}) => arguments[0]([passes.length > 15,
            ...violations.filter(v => ["serious", "critical"].includes(v.impact))
                .map(v => v.id + " " + v.nodes[0].html.slice(0, 99))]))"""), r"^\[True\]$")


def hover(selector, x, y=None):
    move(ActionChains(browser, duration=0), selector, x, y).perform()
    return find("#tip").text


def drag(selector, start_x, end_x):
    actions = move(ActionChains(browser, duration=0), selector, start_x).click_and_hold()
    move(actions, selector, end_x).release().perform()


def windows():
    return script("""return [...new Set([...livePlots].filter(p => !p.chart.x)
        .map(p => p.graph.xAxisRange().map(Math.round).join(" to ")))]""")


def click(node):
    script("arguments[0].scrollIntoView({block: 'center'})", node)
    node.click()


def toggle(name):
    click(browser.find_element(By.XPATH, f"//*[@class='tools']/button[.='{name}']"))


def follow(link, article):
    click(find("#ranking").find_element(By.LINK_TEXT, link))
    WebDriverWait(browser, 60).until(
        lambda _: article in find(".subject:not([hidden]) .name").text)


def check_one(markup):
    open_page("one")
    expect("the cgroup's name stays text", find(".name b").text == markup, "True")
    expect("so does a culprit's", markup in hover(".culprits", 50.5), "True")
    expect("and a category's", "<SCRIPT SRC=X.JS>" in find(".tools").text, "True")
    expect("no element came from a name", script(
        "return document.querySelectorAll('img, script[src]').length"), "^0$")
    expect("hover on a trend", hover(".trend", 50.5), "^00:00:40 to 00:00:41 rundelay: 201 ms/s$")
    expect("hover on a heatmap", hover(".heat", 50.5, 6.59), "3.67 ms to 4.19 ms: 50 events")
    expect("hover on a tail", hover(".tail", 6.5), "9.09% last 3.67 ms or longer")
    expect("the burst is drawn when it happened", script(PAINTED, ".heat"), "0.(39|40)', '0.(59|60)")
    drag(".heat", 30, 50)
    expect("a drag zooms every chart", windows(), r"^\['30 to 50'\]$")
    expect("the heatmap follows", script(PAINTED, ".heat"), "0.(49|50|51)', '(0.99|1.00)")
    expect("the key sums what is on view", find(".overview").find_element(
        By.XPATH, "../../div").text, r"rundelay (1.9[0-9]|2.0[0-9]|2) s \(98%\)")
    expect("the tail follows", hover(".tail", 6.5), "20% last 3.67 ms or longer")
    expect("the tables say that they do not", find(".blame").find_element(By.XPATH, "../../h2").text,
           "Of the whole span, not of the zoom")
    ActionChains(browser).key_down(Keys.SHIFT).perform()
    drag(".trend", 45, 35)
    ActionChains(browser).key_up(Keys.SHIFT).perform()
    expect("a shift-drag pans every chart", windows(), r"^\['40 to 60'\]$")
    actions = move(ActionChains(browser, duration=0).key_down(Keys.SHIFT), ".trend", 55).click_and_hold()
    move_to(actions, place(".trend", 50)[0], 850).release().key_up(Keys.SHIFT).perform()
    expect("so does one that ends outside its chart", windows(), r"^\['45 to 65'\]$")
    hover(".overview", 50.5)
    screenshot("zoomed")
    click(find(".reset"))
    expect("the zoom resets", windows(), r"^\['0 to 100'\]$")
    expect("and the tables no longer say so", "whole span" in find("main").text, "False")
    ranges = "return String([...livePlots].map(p => [p.graph.xAxisRange(), p.graph.yAxisRange()]))"
    before, (left, top) = script(ranges), place(".trend", 50)
    actions = move_to(ActionChains(browser, duration=0), left, top - 40).click_and_hold()
    move_to(actions, left + 10, top + 60).release().perform()
    expect("a vertical drag changes nothing", script(ranges) == before, "True")
    toggle("rundelay")
    expect("a toggle hides a category", find(".trend").is_displayed(), "False")
    expect("and takes it out of the stack", hover(".overview", 50.5), "00:00:41 hardirq: 2 ms/s$")
    resize(900)
    toggle("rundelay")
    expect("and brings it back, after a resize", script(PAINTED, ".heat"), "0.(39|40)', '0.(59|60)")
    expect("all charts fit their places", script(MISPLACED), "^0 of [1-9]")
    resize(1366)
    expect("no culprit has a category's colour", script("""
        const colours = (letter) => [0, 1, 2, 3, 4, 5, 6, 7].map(i => theme(letter + i));
        return [colours("k").filter(k => colours("c").includes(k)), ...[...document.querySelector(".culprits")
            .closest(".row").querySelectorAll(".swatch")].map(node => node.style.background)]"""),
           r"^\[\[\], 'var\(--k0\)', 'var\(--k1\)'\]$")


def check_keyboard():
    open_page("one")
    for _ in range(30):
        press(Keys.TAB)
        if script("return document.activeElement.matches('.overview')"):
            break
    expect("Tab reaches a chart, which has a label", browser.switch_to.active_element.accessible_name,
           "Time lost per second")
    press(Keys.ARROW_RIGHT)
    expect("an arrow reads a value", find("#tip").text, "00:00:4[12] to .* rundelay: 201 ms/s")
    press(Keys.ARROW_LEFT, "+")
    expect("+ zooms in", windows(), r"^\['25 to 75'\]$")
    ActionChains(browser).key_down(Keys.SHIFT).send_keys(Keys.ARROW_RIGHT * 2).key_up(Keys.SHIFT).perform()
    expect("shift and an arrow pans", windows(), r"^\['50 to 100'\]$")
    press("0")
    expect("0 resets", windows(), r"^\['0 to 100'\]$")
    audit("one cgroup")


def check_touch():
    resize(390)
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})
    for name in "runs", "change", "past", "node":
        open_page(name, "dark")
        expect(f"{name}: on a phone nothing is cut off, and no word broken", script(CRAMPED, 390), r"^\[0\]$")
        screenshot("narrow-" + name)
    audit("a node on a phone, in the dark")
    touch([place(".victims", 20), place(".victims", 70)])
    expect("a finger's drag zooms", windows(), r"^\['20 to 70'\]$")
    touch([place(".victims", 40), place(".victims", 35)], [place(".victims", 50), place(".victims", 55)])
    expect("so does a pinch", windows(), r"^\['3[23] to 5[78]'\]$")
    touch([place(".victims", 45)] * 2)
    expect("a tap shows values", find("#tip").text, "shop/web-1: 500 ms/s")
    touch([[5, 5]] * 2)
    expect("until the next touch", find("#tip").is_displayed(), "False")
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})
    resize(1366)


def check_runs():
    for scheme in "light", "dark":
        open_page("runs", scheme)
        expect(f"{scheme}: all text has enough contrast", script(CONTRAST), f"'{scheme}', True")
        screenshot(scheme)
    expect("the verdict comes first", find("header").text, "Gate: pass Stolen time fell by 7")
    expect("the table fits a laptop's screen", script(
        "const box = document.querySelector('.scroll'); return box.scrollWidth - box.clientWidth"), "^0$")
    expect("the sides share their scales", script("""return [".overview", ".heat", ".culprits"].map(kind =>
        new Set(views[0].plots.filter(p => p.node.matches(kind)).slice(0, 2)
            .map(p => String(p.graph.yAxisRange()))).size)"""), r"^\[1, 1, 1\]$")
    expect("hover names the run", hover(".overview", 9.5), "run 3")
    expect("hover on the difference", hover(".difference", 9.5, 3.7), "more events/s")
    audit("runs")


def matrix():
    return script("""return [...document.querySelectorAll(".matrix tr")].slice(0, 3)
        .map(row => [...row.children].map(cell => cell.textContent).join("|")).join(" ; ")""")


def check_node():
    open_page("node")
    expect("the matrix has pods and services", matrix(),
           r"\|jobs/etl-7\|system.slice/backup.service\|system.slice/cron.service\|.* ; "
           r"shop/web-1\|10 s\|4 s\|+ ; late\|+2 s\|+400 ms$")
    expect("the victims add up", hover(".victims", 45.5), "jobs/etl-7: 2 s/s shop/web-1: 500 ms/s")
    click(find(".matrix tbody td:nth-child(3) button"))
    expect("a cell leads to its pair over time", script(PAINTED, ".pair"), "0.(39|40)', '0.(49|50)")
    expect("with its height", hover(".pair", 45.5), "backup.service: 400 ms/s")
    screenshot("node")
    audit("a node")
    drag(".victims", 45, 70)
    expect("the matrix follows the zoom", matrix(), r"shop/web-1\|2.(5|4.|5.) s\|(2|1.9.|2.0.) s")
    expect("so does the list", find("#ranking li").text, r"^shop/web-1/app (4|3.9.|4.0.) s$")
    find("#ranking input").send_keys("MISC/1 ")
    expect("a search finds cgroups that were not listed", find("#ranking .search").text, "^4 of 4 that match")
    follow("misc/1", "misc/1")
    expect("and each opens, with its verdict and culprits", find(".subject:not([hidden])").text,
           "quiet: misc/1 lost .* system.slice/cron.service 2[45]. us .* report -G misc/1")
    expect("in the same zoom", windows(), r"^\['45 to 70'\]$")
    resize(800)
    find("#ranking input").send_keys(Keys.CONTROL, "a", Keys.NULL, "late")
    follow("late", "late")
    expect("a late cgroup is drawn when it lived", script(PAINTED, ".heat"), "0.(59|60|61)', '(0.99|1.00)")
    browser.back()
    settle()
    resize(1366)
    expect("no chart suffers from switching and resizing", script(MISPLACED), "^0 of [1-9]")

    open_page("change")
    expect("a comparison's matrix has the changes", matrix(), r"old\|+−250 ms/s ; new\|+.240 ms/s")
    expect("and its list what came and went", find("#ranking ol").text, "^web 100x .* old gone .* new new")
    script("zoom.set([5, 7])")
    expect("past the end of one side, nothing has changed", find("#node").text,
           "Only one side was recorded .* web base - current 100 ms/s")
    open_page("past")
    expect("a history has its incidents, and then the matrix", find("main").text,
           "^1 incident was .* Who takes from whom .* shop/db-0 3.2 s")
    audit("a history")
    screenshot("history")
    open_page("tags")
    click(find(".matrix button"))
    expect("names stay text among many", script(
        "return document.querySelectorAll('img, script[src]').length"), "^0$")


def check_print():
    open_page("node", "dark")
    script("addEventListener('beforeprint', () => window.printed = (() => {" + MISPLACED + "})())")
    with open("node.pdf", "wb") as file:
        file.write(base64.b64decode(browser.execute_cdp_cmd("Page.printToPDF", {})["data"]))
    expect("for paper, the charts are laid out anew", script("return printed"), "^0 of [1-9]")
    settle()
    expect("and then for the screen again", script(MISPLACED), "^0 of [1-9]")


def check_long():
    open_page("long")
    for chart in ".trend", ".heat":
        expect(f"one sample in 5,000 shows in the {chart[1:]}", script(PAINTED, chart),
               "0.6[67]', '0.6[67]")
    drag(".trend", 3200, 3500)
    expect("zooming says how to see more", find(".tools").text, "report --from 3[12].. --to 3[45]..")
    open_page("late")
    script("zoom.set([100, 500])")
    expect("no options are offered for a time before the cgroup", find(".subject .hint").text, "^Drag")
    script("zoom.set([1990, 2025])")
    offered = find(".subject .hint code").text
    expect("and names the cgroup, among many", offered, "^report -G late --from 1990 --to 2025$")
    with open("offered", "w", encoding="utf-8") as file:
        print(offered, file=file)


with start() as browser:
    browser.set_network_conditions(offline=True, latency=0, throughput=0)
    resize(1366)
    check_one(sys.argv[1])
    check_keyboard()
    check_runs()
    check_node()
    check_print()
    check_touch()
    check_long()
    expect("the console stayed empty", browser.get_log("browser"), r"^\[\]$")
