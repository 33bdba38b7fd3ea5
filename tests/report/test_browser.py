"""The report in Chromium, on a desktop's screen and a phone's."""

import pytest

pytestmark = pytest.mark.browser
SCREENS = {"desktop": (1280, 800), "phone": (360, 740)}


@pytest.fixture(params=SCREENS)
def page(request, browser, report):
    """Open the report, and afterwards check that it requested no other file and logged no error."""
    width, height = SCREENS[request.param]
    screen = {"width": width, "height": height}
    context = browser.new_context(viewport=screen, has_touch=True, offline=True)
    page, faults = context.new_page(), []

    def on_console(message):
        if message.type == "error":
            faults.append(message.text)

    def on_request(page_request):
        if not page_request.url.startswith("data:"):
            faults.append(page_request.url)

    page.on("console", on_console)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", on_request)
    page.goto(report.path.as_uri())
    yield page
    context.close()
    assert {str(fault).partition("#")[0] for fault in faults} == {report.path.as_uri()}


def dots(page):
    page.wait_for_selector("#drawing[aria-busy=false]")
    return page.eval_on_selector_all(
        "#drawing g",
        "nodes => nodes.filter(n => n.style.display != 'none').map(n => {"
        "const m = n.transform.baseVal[0].matrix; return [m.e, m.f]})",
    )


def scores(page):
    return page.locator("#explorer tbody td").all_text_contents()


def is_in_view(page, element):
    return 0 <= element.bounding_box()["y"] < page.viewport_size["height"] - 40


def explorer_state(page):
    controls = [page.input_value(control) for control in ("#subject", "#layer", "#context")]
    return controls, page.inner_text("#layer-value"), scores(page), len(dots(page))


def test_the_page_fits_and_users_words_stay_text(page, report):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    *figures, diagram = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert figures == [1540] * 5 and diagram > 0
    assert page.locator("b").count() == 0
    assert page.locator("#drawing text").all_text_contents() == report.words
    assert page.locator("#subject option").all_text_contents() == list(report.subjects)
    assert page.locator(".words li").all_text_contents() == ["<b> → $x$", "=1+1 → NA"]
    assert "The word <b> was kept" in page.inner_text("#notices")
    assert "3 hold. Of the others, 1 fails and 2 are inconclusive" in page.inner_text(".lead")
    assert "fails for </script><b>$x$ on ring." in page.inner_text("#failures")
    assert page.locator("#omissions").count() == 0
    assert page.locator("#extended .claim").count() == 2
    assert page.locator("#graph-geometry .claim").count() == 3  # denoising has another figure


def test_every_verdict_has_its_numbers_and_leads_to_its_figure(page, report):
    verdicts = page.locator("#verdicts .claim").all()
    assert len(verdicts) == len(report.rows)
    for verdict in verdicts:
        text = " ".join(verdict.inner_text().split())
        assert "Measured 0.812 interval [0.750, ∞] no null control 0.500 3 replicates" in text
        assert "The <b> control ties" in text
        assert verdict.locator(".points").get_attribute("d").count("M") == 3
        verdict.locator("a").click()
        target, title = page.locator(".claim:target"), page.locator("figure:has(:target) .title")
        assert target.get_attribute("data-verdict") == verdict.get_attribute("data-verdict")
        subject = title.inner_text().partition(": ")[2]
        assert verdict.locator("a").inner_text().startswith(subject)
        assert is_in_view(page, target) and title.bounding_box()["y"] >= 0


def test_a_claims_name_opens_on_its_first_verdict(page, report):
    for claim, outcome in (("denoising", "fails"), ("graph-geometry", "holds")):
        page.goto("about:blank")
        page.goto(f"{report.path.as_uri()}#{claim}")
        marked = page.locator(".marked")
        assert marked.get_attribute("data-verdict") == outcome and is_in_view(page, marked)
        assert is_in_view(page, page.locator("nav"))


def test_verdicts_are_narrowed_by_outcome_and_by_name(page):
    shown = page.locator("#verdicts .claim:visible")
    page.select_option("#narrow select", "inconclusive")
    assert shown.count() == 2
    page.fill("#narrow input", "OJA tree")
    assert shown.count() == 1 and page.inner_text("#narrow output") == "1 of 6 verdicts"
    assert page.locator("#verdicts h3:visible").count() == 1


def test_the_explorers_url_opens_the_same_view(page):
    page.press("#layer", "ArrowLeft")
    page.select_option("#subject", index=1)
    chosen, url = explorer_state(page), page.url
    page.goto("about:blank")
    page.goto(url)
    assert explorer_state(page) == chosen


def test_the_explorer_follows_keyboard_and_touch(page, report):
    formed = dots(page)
    assert scores(page) == ["0.75", "0.40", "0.70", "0.15", "0.30", "0.60"]
    page.press("#layer", "ArrowLeft")
    assert dots(page) != formed
    assert scores(page)[0] == "0.50"
    page.press("#layer", "End")
    assert dots(page) == formed

    page.tap("#context", position={"x": 5, "y": 20})
    assert len(dots(page)) == 5
    assert page.get_attribute("#drawing path", "d").count("M") == 4
    assert "1 of 6 words" in page.inner_text("#remarks")
    assert "opening list" in page.inner_text("#remarks")
    page.press("#context", "End")
    assert page.inner_text("#remarks") == ""

    page.check("[value=own]")
    assert dots(page) != formed

    for index, count in enumerate(report.subjects.values()):
        page.select_option("#subject", index=index)
        page.press("#layer", "Home")
        assert len(dots(page)) == count
        assert all(abs(x) < 300 and abs(y) < 240 for x, y in dots(page))
        assert page.locator("#drawing text").first.is_visible() == (count < 200)


def test_the_explorer_keeps_its_place_across_subjects_and_after_back(page, report):
    page.press("#layer", "ArrowLeft")
    page.check("[value=own]")
    page.select_option("#subject", index=1)
    chosen = explorer_state(page)
    assert chosen[:2] == (["=1+1 on a triangle", "1", "1"], "1 of 2")
    assert chosen[2:] == (["0.49", "0.40", "0.70", "–", "–", "–"], 3)
    assert page.is_disabled("[value=own]") and page.is_checked("[value=whole]")
    for _ in range(2):  # the second time, from a link within the page
        page.goto("about:blank")
        page.go_back()
        assert explorer_state(page) == chosen
        page.click("nav a[href='#errata']")
    page.select_option("#subject", index=0)
    assert page.is_checked("[value=own]")


def test_dark_mode_is_for_the_screen_alone(page):
    def lightness(style):
        return int(page.evaluate(f"getComputedStyle(document.body).{style}")[4:].split(",")[0])

    page.emulate_media(color_scheme="dark")
    assert lightness("backgroundColor") < 50 and lightness("color") > 200
    page.emulate_media(media="print")
    assert lightness("backgroundColor") > 200 and lightness("color") < 50


@pytest.mark.parametrize("page", ["desktop"], indirect=True)
def test_print_has_everything_whole(page):
    page.evaluate("addEventListener('beforeprint', () => window.seen = document.body.innerText)")
    assert page.pdf(format="A4").startswith(b"%PDF")
    assert "graphs: [<b>.csv]" in page.evaluate("seen")
    assert "graphs: [<b>.csv]" not in page.inner_text("body")

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4, less its margins
    assert page.locator(".dag").bounding_box()["width"] <= 688
    assert page.locator("#drawing").bounding_box()["width"] == 688
    assert "on ring" in page.inner_text("#explorer")
    # CSS columns break by the same rules as pages, and unlike pages they can be measured.
    for height in range(700, 1020, 40):
        page.evaluate(
            f"document.body.style = 'columns: 688px; column-fill: auto; height: {height}px'"
        )
        for article in page.locator("article").all():
            parts = [article.locator(part).first for part in ("h3", "img", ".claim")]
            assert len({round(part.bounding_box()["x"] / 688) for part in parts}) == 1


def test_a_page_that_left_things_out_still_works(browser, large_run, tmp_path):
    page = browser.new_page()
    page.goto(large_run(4, 1, max_bytes=1_000_000).as_uri())
    assert "4 of 9 downloads" in page.inner_text("#omissions")
    assert len(dots(page)) == 1000
    assert "20,000 edges are too many" in page.inner_text("#remarks")
    link = page.locator("a.file-link").first.evaluate("link => link.href")
    assert link == (tmp_path / "figures/graph/s0/geometry.pdf").as_uri()
    page.close()


def test_downloads_equal_the_files_and_figures_enlarge(page, report):
    files = {
        "claims.tsv": "claims.tsv",
        "graph_s1_geometry.tsv": "figures/s1/geometry.tsv",
        "graph_s2_geometry.pdf": "figures/s2/geometry.pdf",
        "graph_s0_words.tsv": "figures/s0/words.tsv",
    }
    for name, file in files.items():
        with page.expect_download() as download:
            page.click(f"a[download='{name}']")
        assert download.value.path().read_bytes() == (report.cache / file).read_bytes()
    page.locator(".enlarge").first.click()
    assert page.is_visible("dialog img")
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog img")


def test_an_enlarged_figure_opens_at_its_top_and_back_closes_it(page):
    page.locator(".enlarge").first.click()
    page.evaluate("document.querySelector('dialog').scrollTo(200, 200)")
    page.go_back()
    page.wait_for_selector("dialog", state="hidden")
    page.locator(".enlarge").first.click()
    assert page.evaluate("document.querySelector('dialog').scrollTop") == 0
