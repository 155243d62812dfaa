from playwright.sync_api import expect


def test_the_race_follows_its_controls(open_notebook):
    notebook = open_notebook("03_filters")
    race = notebook.lab()
    race.expect_text("10 of 10 folds, 4 methods")
    with race.redrawing():
        race.choose("Data", "colon_alon")
    race.tick("JMIM")
    race.tick("C4.5")
    race.expect_text("10 of 10 folds, 5 methods")
    expect(race.root.locator(".role-title-text", has_text="C4.5")).to_have_count(1)
    race.wait_until("done")

    race.root.locator(".mark-symbol.role-mark path[aria-label*='MCMI']").first.hover(force=True)
    expect(notebook.page.locator("#vg-tooltip-element")).to_contain_text("Hsa.")
    with race.redrawing():
        race.root.locator(".role-legend-label text", has_text="mRMR").click(force=True)

    for model in ("Naive Bayes", "SVM", "C4.5"):
        race.root.get_by_role("checkbox", name=model).click()
    race.expect_text("Tick at least one method and one model.")
    race.tick("Random forest (slow)")
    race.wait_until("running")
    race.press("Stop")
    race.wait_until("stopped")
