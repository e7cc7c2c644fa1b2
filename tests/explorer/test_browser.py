"""The explorer in JupyterLab, under a mouse and a keyboard.

HPDEV_TEST_SCREENSHOTS names a folder for a picture of each step.
"""

import re

import pytest

from support.jupyter_lab import PATIENCE_SECONDS, jupyter_lab

MARKUP = r"<img src=none class=injected> $\frac{$"
FIRST_CELL = f"""\
import numpy as np, hpdev
sweep = {{"alpha": np.linspace(0.2, 0.6, 41), "lambda": np.linspace(0.6, 1.2, 31)}}
e = hpdev.explore(hpdev.systems.shimizu_morioka, sweep, time=300, observe={{{MARKUP!r}: "x^2"}})
e"""
ROSSLER_CELL = """\
sweep = {"c": np.linspace(2, 12, 40), "a": np.linspace(0.05, 0.35, 30)}
hpdev.explore(hpdev.systems.rossler, sweep, kind="kneadings")"""
BARS = 230  # the pixels of a window that the browser and JupyterLab take
HOME = [0.2, 0.6, 0.6, 1.2]
WORKERS = "[t for t in __import__('threading').enumerate() if t.name == 'hpdev.explore']"


class User:
    def __init__(self, lab):
        from playwright.sync_api import expect

        self.lab, self.page, self.expect = lab, lab.page, expect

    def part(self, name, inner=""):
        return self.page.locator(f".hpdev-{name} {inner}")

    def sees(self, name, text):
        self.expect(self.part(name)).to_contain_text(text)

    def press(self, label):
        self.page.locator(".jp-OutputArea").get_by_role("button", name=label, exact=True).click()

    def opens(self, page):
        self.part("pages").get_by_role("tab", name=page).click()

    def sees_all_of_it(self):
        box, window = self.part("explorer").bounding_box(), self.page.viewport_size
        assert box["x"] + box["width"] <= window["width"]
        assert box["height"] <= window["height"] - BARS
        is_cut = "(e) => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1"
        assert not any(each.evaluate(is_cut) for each in self.part("pages", ".widget-vbox").all())

    def enter(self, name, text):
        self.part(name, "input").fill(text)
        self.page.keyboard.press("Enter")

    def point_at(self, across, up):
        """Takes the mouse to these shares of the chart's frame."""
        from hpdev._explorer.picture import FRAME

        left, bottom, width, height = FRAME
        self.part("map", "canvas").scroll_into_view_if_needed()
        box = self.part("map", "canvas").bounding_box()
        x, y = left + across * width, 1 - bottom - up * height
        self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)

    def drag(self, start, end):
        self.point_at(*start)
        self.page.mouse.down()
        self.point_at(*end)
        self.page.mouse.up()

    def gets_picture(self, action):
        pixels = "document.querySelector('.hpdev-map canvas').toDataURL()"
        before = self.page.evaluate(pixels)
        action()
        self.page.wait_for_function(f"(before) => {pixels} != before", arg=before, polling=100)

    def gets_window(self, ends, gesture):
        box = self.part("horizontal-from", "input")
        before = box.input_value()
        gesture()
        self.expect(box).not_to_have_value(before)
        found = self.lab.ask("[end for v in e.wait().axes.values() for end in (v[0], v[-1])]")
        assert found == pytest.approx(ends, abs=0.003)  # a pixel
        self.expect(self.part("moved")).to_have_count(0)


def moves(user):
    user.point_at(0.25, 0.5)
    user.gets_window([0.25, 0.45, 0.75, 1.05], lambda: user.page.mouse.wheel(0, -300))
    user.gets_window([0.3, 0.5, 0.6, 0.9], lambda: user.drag((0.5, 0.25), (0.25, 0.75)))
    user.page.keyboard.down("Shift")
    user.gets_window([0.35, 0.45, 0.75, 0.87], lambda: user.drag((0.75, 0.5), (0.25, 0.9)))
    user.page.keyboard.up("Shift")
    user.lab.screenshot("zoomed")
    user.gets_window([0.3, 0.5, 0.6, 0.9], lambda: user.press("Back"))
    user.gets_window(HOME, lambda: user.press("Reset"))


def scrolls_past(user):
    """The events are made in the page, as a busy machine could delay a mouse's too long."""
    keeps_scrolling = """(canvas) => {
        const { x, y, width, height } = canvas.getBoundingClientRect();
        const place = { clientX: x + width / 2, clientY: y + height / 2, cancelable: true };
        const turn = () => new WheelEvent("wheel", { deltaY: 100, ...place });
        return document.body.dispatchEvent(turn()) && canvas.dispatchEvent(turn());
    }"""
    assert user.part("map", "canvas").evaluate(keeps_scrolling)


def hovers_and_clicks(user):
    user.point_at(0.5, 0.5)
    user.sees("reading", "alpha = 0.4, lambda = 0.9\nchaotic")
    user.sees("reading", MARKUP)
    user.page.mouse.down()
    user.page.mouse.up()
    user.expect(user.part("caption")).to_have_text("alpha = 0.4, lambda = 0.9")
    user.expect(user.part("portrait")).to_have_js_property("naturalWidth", 810)
    user.part("point-sampling", "select").select_option(label="section")
    user.enter("point-section", "z - 1/")
    user.sees("caption", "section, column")
    user.enter("point-section", "z - 3/2")
    user.expect(user.part("caption")).to_have_text("alpha = 0.4, lambda = 0.9")
    user.sees_all_of_it()
    user.lab.screenshot("clicked")


def keeps_names_as_text(user):
    user.gets_picture(lambda: user.part("show", "select").select_option(label=f"{MARKUP}.max"))
    user.opens("Python")
    user.expect(user.part("program", "textarea")).to_have_value(re.compile(r"\$\.max"))
    user.lab.screenshot("names")
    assert user.page.locator(".injected, .jp-OutputArea mjx-container").count() == 0


def changes_the_kind(user):
    user.part("kind", "select").select_option(label="kneadings")
    user.opens("Options")
    user.enter("option-length", "12/2")
    user.expect(user.part("option-skip", "input")).to_have_attribute("placeholder", "0")
    user.expect(user.part("program", "textarea")).to_have_value(re.compile("length=6"))
    assert user.lab.ask("e.wait().symbols.shape") == [41, 31, 6]
    user.point_at(0.6, 0.6)
    user.sees("reading", "word 1")
    user.gets_picture(lambda: user.part("curves", "select").select_option(label="all"))
    user.sees_all_of_it()
    user.lab.screenshot("kneadings")


def loses_the_saddle(user):
    """The words then start where Values says, on a rule that the form shows."""
    user.lab.run(2)
    user.expect(user.part("option-section", "input").last).to_have_value("-x'")
    user.expect(user.part("status").last).to_contain_text("Done: 40 × 30")
    user.expect(user.part("warning").last).to_be_hidden()
    user.part("explorer").last.scroll_into_view_if_needed()
    user.lab.screenshot("rossler")


def types_a_wrong_equation(user):
    user.opens("Equations")
    box = user.part("equations", "textarea")
    text = box.input_value()
    box.fill(text.replace("x*z", "x*zz") + f" # {MARKUP}")
    user.press("Apply")
    user.sees("equation-error", "line 2, column 23")
    user.lab.screenshot("mistake")
    assert user.lab.ask("e.chart.system.text") == text
    box.fill(text + f" # {MARKUP}")
    user.press("Apply")
    user.expect(user.part("equation-error")).to_be_hidden()
    assert user.lab.ask("e.wait().system.text").endswith(MARKUP)


def works_beside_an_endless_chart(user):
    user.opens("Options")
    user.part("kind", "select").select_option(label="lyapunov")
    user.expect(user.part("option-time", "input")).to_have_value("300")  # which the kind restores
    user.part("option-time", "input").fill("1e9")
    user.drag((0.5, 0.5), (0.25, 0.5))  # which leaves the box, and so applies it
    user.sees("status", "Computing 4 × 4")
    user.expect(user.lab.run(1).locator(".jp-OutputArea")).to_contain_text("42")
    assert user.lab.ask(f"len({WORKERS})") >= 1
    user.lab.screenshot("endless")
    user.lab.run(0)
    user.sees("status", "Done")
    user.lab.ask(f"[thread.join({PATIENCE_SECONDS}) for thread in {WORKERS}]")
    assert user.lab.ask(f"len({WORKERS})") == 0


@pytest.mark.slow
def test_a_tour(tmp_path):
    """One test, since a browser, a server and a kernel are slow to start."""
    with jupyter_lab(tmp_path) as lab:
        errors, user = [], User(lab)
        lab.open("explore", FIRST_CELL, "6 * 7", ROSSLER_CELL)
        lab.page.on("pageerror", errors.append)
        lab.run(0)
        user.sees("status", "Done: 41 × 31 on cpu")
        moves(user)
        scrolls_past(user)
        hovers_and_clicks(user)
        keeps_names_as_text(user)
        changes_the_kind(user)
        types_a_wrong_equation(user)
        works_beside_an_endless_chart(user)
        loses_the_saddle(user)
        assert not errors
