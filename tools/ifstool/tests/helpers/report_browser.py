# SPDX-License-Identifier: GPL-2.0-only
"""Drives Chromium for cli/report_browser.sh, in the folder of its reports.

Each line of output is a check: its name, what was seen, and a regex for it.
"""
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

# Where, from 0 to 1, the top third of a chart has colour. Axes and grid are grey.
PAINTED = """
const {graph, node} = views[0].plots.find(plot => plot.node.matches(arguments[0]));
const {x, y, w, h} = graph.getArea(), [top, share] = [Math.ceil(y), []];
const copy = new OffscreenCanvas(2000, 400).getContext("2d");
copy.drawImage(node.querySelector("canvas"), 0, 0);
const {data} = copy.getImageData(x, top, w, h / 3);
for (let i = 0; i < data.length; i += 4)
    if (data[i + 3] > 60 && Math.abs(data[i] - data[i + 2]) > 40)
        share.push(i / 4 % Math.floor(w) / w);
return [Math.min(...share), Math.max(...share)].map(v => v.toFixed(2));
"""


def start():
    options = webdriver.ChromeOptions()
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage",
                 "no-proxy-server", "disable-component-update", "window-size=1366,1000",
                 "host-resolver-rules=MAP * ~NOTFOUND", f"user-data-dir={os.getcwd()}/profile"):
        options.add_argument("--" + flag)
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


def move(actions, selector, x, y=None):
    """Moves the pointer to a place on a chart, given in its own units."""
    left, top = script("""
        const {graph, node} = views[0].plots.find(plot => plot.node.matches(arguments[0]));
        node.scrollIntoView({block: "center"});
        const box = node.getBoundingClientRect();
        return [box.x + graph.toDomXCoord(arguments[1]),
                box.y + (arguments[2] === null ? 60 : graph.toDomYCoord(arguments[2]))];
        """, selector, x, y)
    actions.w3c_actions.pointer_action.move_to_location(round(left), round(top))
    actions.w3c_actions.key_action.pause()
    return actions


def hover(selector, x, y=None):
    move(ActionChains(browser, duration=0), selector, x, y).perform()
    return find("#tip").text


def drag(selector, start_x, end_x):
    actions = move(ActionChains(browser, duration=0), selector, start_x).click_and_hold()
    move(actions, selector, end_x).release().perform()


def windows():
    return script("""return [...new Set(views[0].plots.filter(p => !p.chart.x)
        .map(p => p.graph.xAxisRange().map(Math.round).join(" to ")))]""")


def toggle(name):
    browser.find_element(By.XPATH, f"//nav/button[.='{name}']").click()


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
    ActionChains(browser).key_down(Keys.SHIFT).perform()
    drag(".trend", 45, 35)
    ActionChains(browser).key_up(Keys.SHIFT).perform()
    expect("a shift-drag pans every chart", windows(), r"^\['40 to 60'\]$")
    hover(".overview", 50.5)
    screenshot("zoomed")
    find(".reset").click()
    expect("the zoom resets", windows(), r"^\['0 to 100'\]$")
    toggle("rundelay")
    expect("a toggle hides a category", find(".trend").is_displayed(), "False")
    expect("and takes it out of the stack", hover(".overview", 50.5), "00:00:41 hardirq: 2 ms/s$")
    toggle("rundelay")
    expect("and brings it back", hover(".trend", 50.5), "rundelay: 201 ms/s")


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
    browser.set_window_size(420, 900)
    open_page("runs")
    expect("a phone needs no sideways scrolling", script(
        "return document.documentElement.scrollWidth <= innerWidth"), "True")
    screenshot("narrow")
    browser.set_window_size(1366, 1000)


def check_many():
    open_page("many")
    browser.find_element(By.LINK_TEXT, "shop/checkout/10").click()
    WebDriverWait(browser, 60).until(lambda _: find("#s2").is_displayed())
    expect("a link opens another cgroup", find("#s2").text, "40.0 ms stolen.*Events by length")
    expect("and closes the first", find("#s0").is_displayed(), "False")


def check_long():
    open_page("long")
    for chart in ".trend", ".heat":
        expect(f"one sample in 5,000 shows in the {chart[1:]}", script(PAINTED, chart),
               "0.6[67]', '0.6[67]")
    drag(".trend", 3200, 3500)
    expect("zooming says how to see more", find(".tools").text, "--from 3[12].. --to 3[45]..")


with start() as browser:
    browser.set_network_conditions(offline=True, latency=0, throughput=0)
    check_one(sys.argv[1])
    check_runs()
    check_many()
    check_long()
    expect("the console stayed empty", browser.get_log("browser"), r"^\[\]$")
